// The upstream of the proxy's benchmark: one tool with an output schema, which does no work.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { createRequire } from "node:module";

// The SDK needs Zod 4, and this folder's own is 3.
const { z } = createRequire(new URL("../../package.json", import.meta.url))("zod");

const inputSchema = z.object({
  summary: z.string().min(1).max(200),
  body: z.string(),
  priority: z.enum(["low", "medium", "high"]),
  tags: z.array(z.string()).max(10).optional(),
  owner: z.object({ id: z.int().min(1), team: z.string() }).optional(),
  due_in_hours_0: z.int().min(1).max(720).optional(),
  notify: z.boolean().optional(),
});
const outputSchema = z.object({ id: z.int(), summary: z.string() });

serveStdio(() => {
  const server = new McpServer({ name: "tickets", version: "1.0.0" });
  const definition = { description: "Open a ticket.", inputSchema, outputSchema };
  server.registerTool("open_ticket", definition, ({ summary }) => {
    const structuredContent = { id: 1, summary };
    return {
      structuredContent,
      content: [{ type: "text", text: JSON.stringify(structuredContent) }],
    };
  });
  return server;
});
