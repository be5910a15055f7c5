// <root> <tool> <call|request>: microseconds a call to a Zod tool, by contestant and round.
import { join } from "node:path";
import { executeTool, safeParseJSON } from "@ai-sdk/provider-utils";
import { McpServer } from "@modelcontextprotocol/server";
import { asSchema, tool } from "ai";
import { callText } from "../project.js";
import { timeCalls } from "./time-calls.js";

const [root, name, scope] = process.argv.slice(2);
const app = await import(join(root, "app.js"));
const inputSchema = app[name].input;
const toolboxOf = (handler) =>
  app.createToolbox({ handlers: { plain: handler, refined: handler } });
const newServer = () => new McpServer({ name: "bench", version: "1.0.0" });

/** From the arguments' text to the handler's result. Each SDK takes only the steps that it must. */
async function parseAndCall() {
  const handler = async (args) => args.priority;
  const run = await toolboxOf(handler).start();

  // What `generateText` does with a call, without its telemetry, callbacks and messages. These two
  // functions come from the copy of provider-utils that `ai` installs.
  const aiTool = tool({ inputSchema, execute: handler });
  async function ai({ arguments: text }) {
    const { value: input } = await safeParseJSON({ text, schema: asSchema(aiTool.inputSchema) });
    let result;
    for await (const part of executeTool({ execute: aiTool.execute, input, options: {} }))
      result = part.output;
    return { result };
  }

  // The SDK's methods for these two steps are private, so its own layers around them are left out.
  const mcpTool = newServer().registerTool(name, { inputSchema }, handler);
  async function mcp({ arguments: text }) {
    const { value } = await mcpTool.inputSchema["~standard"].validate(JSON.parse(text));
    return { result: await mcpTool.handler(value, {}) };
  }

  await timeCalls({ toolpin: run.dispatch, ai, mcp }, [{ name, arguments: callText(0, 5) }], {
    isRight: ({ result }) => result === "high",
    repeats: 4000,
    warmUps: 15,
    rounds: 51,
  });
}

/** Connects `server` to a transport that does no work. Gives the function that sends it a request's text. */
async function connect(server) {
  let answer;
  const transport = { async start() {}, async close() {}, send: async (reply) => answer(reply) };
  await server.connect(transport);
  const send = (text) =>
    new Promise((resolve) => {
      answer = resolve;
      transport.onmessage(JSON.parse(text));
    });
  const clientInfo = { name: "bench", version: "1.0.0" };
  await send(
    request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo }),
  );
  return send;
}

function request(method, params) {
  return JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
}

/** From a `tools/call` request's text to its response, on two servers of the same SDK. */
async function wholeRequest() {
  const handler = async (args) => ({ content: [{ type: "text", text: args.priority }] });
  const [ours, theirs] = [newServer(), newServer()];
  app.serve(ours, toolboxOf(handler));
  theirs.registerTool(name, { inputSchema }, handler);
  const call = request("tools/call", { name, arguments: JSON.parse(callText(0, 5)) });
  await timeCalls({ toolpin: await connect(ours), mcp: await connect(theirs) }, [call], {
    isRight: ({ result }) => result?.content[0].text === "high",
    repeats: 1000,
    warmUps: 20,
    rounds: 41,
  });
}

await (scope === "request" ? wholeRequest() : parseAndCall());
