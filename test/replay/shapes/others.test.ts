// The Agents SDK's items, logs and traces, and whatever else names a tool.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  GetPromptRequestSchema,
  JSONRPCMessageSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { Agent, protocol, Runner, setTracingDisabled, tool, Usage } from "@openai/agents";
import { describe, expect, test } from "vitest";
import { upgradeConversation } from "../../../dist/runtime/operations/replay/upgrade-conversation.js";
import { mcpResult, toReply } from "../../../dist/runtime/providers/index.js";
import { CONVERSATIONS, jsonLines } from "../project.js";
import { payProject, REFUSED, throughJson, V1, V2, V3 } from "./project.js";

setTracingDisabled(true);
const { project, catalog, runAt, migrate } = await payProject();

async function agentsHistory({ name, args, result }) {
  const content = [{ type: "output_text", text: "Done." }];
  const turns = [
    { type: "function_call", callId: "a", name, arguments: JSON.stringify(args) },
    { type: "message", role: "assistant", status: "completed", content },
  ];
  const model = { getResponse: async () => ({ usage: new Usage(), output: [turns.shift()] }) };
  const parameters = { type: "object", properties: {}, required: [], additionalProperties: true };
  const tools = [tool({ name, description: "", parameters, strict: false, execute: () => result })];
  const runner = new Runner({ tracingDisabled: true });
  return throughJson((await runner.run(new Agent({ name: "a", model, tools }), "Go.")).history);
}

async function mcpLog({ name, args, result }) {
  const info = { name: "desk", version: "1" };
  const server = new Server(info, { capabilities: { tools: {}, prompts: {} } });
  server.setRequestHandler(CallToolRequestSchema, () => mcpResult(toReply({ ok: true, result })));
  server.setRequestHandler(GetPromptRequestSchema, () => ({ messages: [] }));
  const log = [];
  const ends = InMemoryTransport.createLinkedPair();
  for (const end of ends) {
    const send = end.send.bind(end);
    end.send = (message) => (log.push(message), send(message));
  }
  const client = new Client(info);
  await Promise.all([server.connect(ends[0]), client.connect(ends[1])]);
  await client.getPrompt({ name: "pay_v1", arguments: { dollars: "2" } });
  await client.callTool({ name, arguments: args });
  await client.close();
  return throughJson(log);
}

const openTelemetry = ({ name, args, result }) => [
  { role: "assistant", parts: [{ type: "tool_call", id: "a", name, arguments: args }] },
  { role: "tool", parts: [{ type: "tool_call_response", id: "a", response: result }] },
];
const chat = (turn) => CONVERSATIONS["openai-chat"]([{ ...turn, id: "a" }]);

const SHAPES = {
  "the Agents SDK's history": agentsHistory,
  "an MCP log with a prompt of the same name": mcpLog,
  "OpenTelemetry's parts": openTelemetry,
  "{ name, args }": ({ name, args }) => [
    { name, args },
    { name: "weather", args: { city: "Oslo" } },
  ],
};

describe.each(Object.entries(SHAPES))("%s", (_, shape) => {
  test("goes to the new pin, or to the newest version", async () => {
    const before = await shape(V1);
    expect(migrate(before)).toEqual({ messages: await shape(V2), upgraded: 1, left: [] });
    expect(upgradeConversation(catalog, before).conversation).toEqual(await shape(V3));
  });
});

test("the command reads them all, and names that have a prefix", async () => {
  const prefixed = (turn) => chat({ ...turn, name: `mcp__desk__${turn.name}` });
  const file = async (turn) => {
    const shapes = await Promise.all(
      [...Object.values(SHAPES), prefixed].map(async (shape) => shape(turn)),
    );
    return jsonLines(...shapes.flat());
  };
  project.write("in", await file(V1));
  await project.must("replay", "in", "--upgrade", "--out", "out", "--strip-prefix", "mcp__desk__");
  expect(project.read("out")).toBe(await file(V3));
  expect(migrate(prefixed(V1)).messages).toEqual(prefixed(V1));
  expect(migrate(prefixed(V1), { stripPrefix: "mcp__desk__" }).messages).toEqual(prefixed(V2));
});

test("the libraries take back what was rewritten or added", async () => {
  for (const message of migrate(await mcpLog(V1)).messages) JSONRPCMessageSchema.parse(message);
  const pending = (await agentsHistory({ ...REFUSED, result: "" })).slice(0, 2);
  const items = migrate(pending).messages.map((item) => protocol.ModelItem.parse(item));
  expect(items[2]).toMatchObject({ type: "function_call_result", callId: "a" });
});

test.each(Object.entries({ ...SHAPES, "{ name, args }": chat }))(
  "call and result change both or neither: %s",
  async (_, shape) => {
    const messages = await shape({ ...V1, result: { truncated: true } });
    expect(migrate(messages)).toMatchObject({
      messages,
      upgraded: 0,
      left: [{ reason: "result" }],
    });
  },
);

test("a call that is logged twice changes in both places or in neither", () => {
  const log = (turn) => [{ response: chat(turn).slice(1, 2) }, { request: chat(turn) }];
  expect(migrate(log(V1)).messages).toEqual(log(V2));
  const unfit = log({ ...V1, result: { truncated: true } });
  expect(migrate(unfit).messages).toEqual(unfit);
});

test.each(Object.entries(CONVERSATIONS))(
  "%s: a pending call with no newer form fails",
  (_, shape) => {
    const turns = [
      { ...REFUSED, id: "a", result: "" },
      { ...REFUSED, id: "b", result: "" },
    ];
    const whole = shape(turns);
    const isResult = (message) =>
      /"tool"|_output|_result|Response|Result/.test(JSON.stringify(message));
    const { messages, left } = migrate(whole.filter((message) => !isResult(message)));
    expect(left).toMatchObject([{ reason: "refused" }, { reason: "refused" }]);
    expect(messages.map(isResult)).toEqual(whole.map(isResult));
    expect(migrate(messages)).toMatchObject({
      messages,
      left: [{ reason: "failed" }, { reason: "failed" }],
    });
  },
);

test("its answer joins the results that its turn already has", () => {
  const done = { ...V1, id: "a" };
  const [asked] = CONVERSATIONS.anthropic([done, { ...REFUSED, id: "b" }]);
  const [, answered] = CONVERSATIONS.anthropic([done]);
  expect(migrate([asked, answered]).messages.slice(1)).toMatchObject([
    { content: [{ tool_use_id: "b", is_error: true }, { tool_use_id: "a" }] },
  ]);
});

test("a reference follows its tool, unless the request still lists the old one", async () => {
  const messages = (tool_name) => {
    const references = [{ type: "tool_reference", tool_name }];
    const content = [
      { type: "tool_result", tool_use_id: "s", content: references },
      { type: "tool_search_tool_result", content: { tool_references: references } },
    ];
    return [{ role: "user", content }];
  };
  expect(migrate(messages(V1.name))).toMatchObject({ messages: messages(V2.name), left: [] });
  const request = {
    tools: (await runAt(1, { format: "anthropic" })).tools,
    tool_choice: { type: "tool", name: V1.name },
    messages: messages(V1.name),
  };
  const { messages: after, left } = migrate(request);
  expect(after).toEqual(request);
  expect(left.map(({ path }) => path)).toEqual([
    "tools[0]",
    "tool_choice.name",
    "messages[0].content[0].content[0].tool_name",
    "messages[0].content[1].content.tool_references[0].tool_name",
  ]);
});

test.each(["suffix", "major", "plain", "tagged", "stable"])(
  "under %s, a request's tools are in left only if they are old",
  async (scheme) => {
    for (const format of Object.keys(CONVERSATIONS)) {
      const leftOf = async (version) => {
        const { tools } = await runAt(version, { format, scheme });
        return upgradeConversation(catalog, { tools, messages: [] }, { scheme }).left;
      };
      expect([await leftOf(1), await leftOf(3)]).toMatchObject([[{ reason: "unreadable" }], []]);
    }
  },
);

test.each([
  ({ name, args }) => ({ tool: name, toolInput: args }),
  ({ name, args }) => ({ name, parameters: args }),
  ({ name, args }) => ({ toolInvocation: { toolName: name, args } }),
  ({ name, args }) => ({
    "gen_ai.tool.name": name,
    "gen_ai.tool.call.arguments": JSON.stringify(args),
  }),
  (turn) => ({ "gen_ai.input.messages": JSON.stringify(openTelemetry(turn)) }),
])("what only looks like a call is in left, unless it is up to date: %#", (shape) => {
  const messages = [shape(V1), shape(V2), shape({ ...V1, name: "weather" })];
  const left = [{ name: V1.name, reason: "unreadable" }];
  expect(migrate(messages)).toMatchObject({ messages, upgraded: 0, left });
});

test("calls to a tool whose pin stays are not touched", () => {
  const messages = chat(V1);
  expect(migrate(messages, { to: {} })).toEqual({ messages, upgraded: 0, left: [] });
});

test.each([
  ["suffix", (version) => ({ ...V3, name: `pay_v${version}` })],
  ["tagged", (schema_version) => ({ ...V3, name: "pay", args: { schema_version, ...V3.args } })],
])("under %s, a pin that this deploy lacks is read as its rewording", (scheme, turn) => {
  const back = { from: { pay: 4 }, readAs: { pay: 3 }, to: { pay: { tool: "pay", version: 3 } } };
  expect(migrate(chat(turn(4)), { ...back, scheme })).toMatchObject({
    messages: chat(turn(3)),
    left: [],
  });
});
