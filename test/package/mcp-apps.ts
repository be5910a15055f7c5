// Programs that have one MCP SDK. Each serves init's tool beside one of its own, and calls it.

const program = (setUp, idOf, wrong) => `import { serve } from "toolpin/mcp";
import { createToolbox } from "./generated/index.js";
${setUp}

const ticket = { title: "Printer", details: "Jammed.", priority: "low" };
const own = async () => ({ content: [] });
const ids: (string | number | undefined)[] = [];
const toolbox = createToolbox({
  handlers: {
    create_ticket(_args, call) {
      ids.push(call.mcp?.${idOf});
      // @ts-expect-error it is the other SDK's
      void call.mcp?.${wrong};
      return { id: "T1" };
    },
  },
});
const server = make();
serve(server, toolbox, { filter: (_tool, request) => request.${idOf} !== undefined });

const [near, far] = InMemoryTransport.createLinkedPair();
await server.connect(far);
const ask = (method: string, params: Record<string, unknown>) =>
  new Promise<any>((resolve) => {
    near.onmessage = resolve;
    void near.send({ jsonrpc: "2.0", id: 1, method, params });
  });
const { tools } = (await ask("tools/list", {})).result;
await ask("tools/call", { name: "create_ticket", arguments: ticket });
console.log("listed", tools.map(({ name }: { name: string }) => name).join(" ") + ", called", ...ids);
await server.close();
`;

const withOwnTool = `function make() {
  const mcp = new McpServer({ name: "desk", version: "1" });
  mcp.registerTool("own", {}, own);
  return mcp;
}`;
const transportV1 = 'import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";';
const onV1 = (setUp) => program(`${transportV1}\n${setUp}`, "requestId", "mcpReq");
const v1 = onV1(`import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
${withOwnTool}`);

export const MCP_APPS = {
  v2: {
    packages: ["@modelcontextprotocol/server@2"],
    code: program(
      `import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";\n${withOwnTool}`,
      "mcpReq.id",
      "requestId",
    ),
  },
  v1: { packages: ["@modelcontextprotocol/sdk@1"], code: v1 },
  "oldest-v1": { packages: ["@modelcontextprotocol/sdk@1.12"], code: v1 },
  "claude-agent-sdk": {
    packages: ["@anthropic-ai/claude-agent-sdk"],
    code: onV1(`import { createSdkMcpServer, tool } from "@anthropic-ai/claude-agent-sdk";
const make = () => createSdkMcpServer({ name: "desk", tools: [tool("own", "Own.", {}, own)] }).instance;`),
  },
};
