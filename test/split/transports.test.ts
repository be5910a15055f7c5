// A call from before a split, through each way in, with a rule on the tool that it is sent on to.
import { AIMessage } from "@langchain/core/messages";
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { Server } from "@modelcontextprotocol/server";
import { beforeAll, expect, test } from "vitest";
import { createHandler } from "../../dist/runtime/integrations/http.js";
import { respond } from "../../dist/runtime/integrations/langchain.js";
import { serve } from "../../dist/runtime/integrations/mcp.js";
import { upgradeConversation } from "../../dist/runtime/operations/replay/upgrade-conversation.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { splitProject } from "./project.js";

let generated;
beforeAll(async () => {
  const project = splitProject();
  await generate(project.root);
  generated = await project.load();
}, 120_000);

/** Each gives the text that the caller reads. */
const transports = {
  async MCP(toolbox, args, options = {}) {
    const server = new Server({ name: "server", version: "1" });
    serve(server, toolbox, options);
    const client = new Client({ name: "client", version: "1" });
    const [near, far] = InMemoryTransport.createLinkedPair();
    await Promise.all([server.connect(far), client.connect(near)]);
    const { content } = await client.callTool({ name: "issues", arguments: args });
    await client.close();
    return content[0].text;
  },
  async HTTP(toolbox, args) {
    const request = new Request("http://127.0.0.1/tools", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ name: "issues", arguments: args }),
    });
    return (await createHandler(toolbox)(request)).text();
  },
  async LangChain(toolbox, args) {
    const run = await toolbox.start({ format: "anthropic", pins: { issues: 1 } });
    const message = new AIMessage({ content: "", tool_calls: [{ id: "1", name: "issues", args }] });
    return (await respond(run, message))[0].content;
  },
};

test.each(Object.entries(transports))("over %s", async (_, send) => {
  const ran = [];
  const toolbox = generated.createToolbox({
    handlers: {
      issues: (args) => (ran.push(["issues", args]), { id: 1 }),
      add_comment: (args) => (ran.push(["add_comment", args]), { comment: 2 }),
    },
    authorize: (call) =>
      call.tool === "add_comment" && call.arguments.markdown === "Spam" ? "No spam." : true,
  });
  expect(await send(toolbox, { method: "comment", text: "Hi" })).toContain('{"id":2}');
  expect(await send(toolbox, { method: "comment", text: "Spam" })).toContain("No spam.");
  expect(await send(toolbox, { method: "create", text: "Spam" })).toContain('{"id":1}');
  expect(ran).toEqual([
    ["add_comment", { markdown: "Hi" }],
    ["issues", { title: "Spam" }],
  ]);
});

test("over MCP, a filter closes a branch, and does not name its tool", async () => {
  const ran = [];
  const handler = (args) => (ran.push(args), { id: 1 });
  const toolbox = generated.createToolbox({ handlers: { issues: handler, add_comment: handler } });
  const options = { filter: (tool) => tool === "issues" };
  const refusal = await transports.MCP(toolbox, { method: "comment", text: "Hi" }, options);
  expect(refusal).toContain("not_authorized");
  expect(refusal).not.toContain("add_comment");
  await transports.MCP(toolbox, { method: "create", text: "Hi" }, options);
  expect(ran).toEqual([{ title: "Hi" }]);
});

test("a stored result with no way up names the export that its branch needs", () => {
  const stored = [
    { name: "issues", arguments: { method: "comment", text: "Hi" }, result: { id: 2 } },
  ];
  expect(upgradeConversation(generated.catalog, stored).left).toMatchObject([
    { reason: "result", message: expect.stringContaining("upgradeResultFor") },
  ]);
});
