// A call and its result change together or not at all, and no part of either is lost.
import { beforeAll, expect, test } from "vitest";
import { upgradeConversation } from "../../dist/runtime/operations/replay/upgrade-conversation.js";
import { Scratch } from "../support/scratch.js";
import { CONVERSATIONS, jsonLines } from "./project.js";

let project;
let catalog;
beforeAll(async () => {
  project = new Scratch({
    "definitions/retyped/adapters/v1-to-v2.ts": `export const upgrade = (args) => args;
export const downgrade = ({ id }) => ({ id: String(id) });`,
  });
  const tool = (name, ...versions) =>
    project.tool(
      name,
      `versions: { ${versions.map((rest, index) => `${index + 1}: { input: Type.Object({ n: Type.Optional(Type.Number()) }), ${rest} }`).join(", ")} },`,
    );
  const output = (fields) => `output: Type.Object({ ${fields} })`;
  const renames = (from, to) => `changes: [renamed("${from}", "${to}", { side: "output" })]`;
  const [a, b] = [
    output("a: Type.String()"),
    `${output("b: Type.String()")}, ${renames("a", "b")}`,
  ];
  const orNull = (fields) => output(`row: Type.Union([Type.Object({ ${fields} }), Type.Null()])`);
  tool("get", a, b);
  tool("late", "", a, b);
  tool("retyped", output("id: Type.String()"), output("id: Type.Integer()"));
  tool("grown", orNull("a: Type.String()"), orNull("a: Type.String(), z: Type.String()"));
  tool(
    "wrapped",
    output("result: Type.Object({ a: Type.String() })"),
    `${output("result: Type.Object({ b: Type.String() })")}, ${renames("result.a", "result.b")}`,
  );
  tool(
    "loosened",
    output("queue: Type.String()"),
    `${output("queue: Type.Optional(Type.String())")}, changes: [backfilled("queue", "main", { side: "output" })]`,
  );
  await project.must("gen");
  ({ catalog } = await project.load());
});

const upgrade = (conversation) => upgradeConversation(catalog, conversation);
const exchange = (name, result) => CONVERSATIONS.anthropic([{ id: "a", name, args: {}, result }]);

test.each([
  ["a field that became optional", "loosened_v1", { queue: "eu" }, "loosened_v2", { queue: "eu" }],
  ["an output declared later", "late_v1", { a: "x" }, "late_v3", { b: "x" }],
  ["a new field in a union", "grown_v1", { row: { a: "x" } }, "grown_v2", { row: { a: "x" } }],
  ["a type that the downgrade coerces", "retyped_v1", { id: "7" }, "retyped_v1", { id: "7" }],
])("%s", (_, name, result, newName, newResult) => {
  expect(upgrade(exchange(name, result)).conversation).toEqual(exchange(newName, newResult));
});

const [older, newer] = [
  { name: "get_v1", result: { a: "x" }, text: '{"a":"x"}' },
  { name: "get_v2", result: { b: "x" }, text: '{"b":"x"}' },
];
const asks = (name, id?) => ({
  role: "assistant",
  tool_calls: [{ id, function: { name, arguments: "{}" } }],
});

const SHAPES = {
  "LangChain's, with only OpenAI's copy of the call": ({ name, text }) => [
    { additional_kwargs: asks(name, "a") },
    { type: "tool", tool_call_id: "a", content: text },
  ],
  "the Agents SDK's": ({ name, text }) => [
    { type: "function_call", id: "fc", callId: "a", name, arguments: "{}" },
    { type: "function_call_result", callId: "a", output: { type: "text", text } },
  ],
  "MCP's": ({ name, result }) => [
    { jsonrpc: "2.0", id: 7, method: "tools/call", params: { name, arguments: {} } },
    { jsonrpc: "2.0", id: 7, result: { content: [], structuredContent: result } },
  ],
  "a result with no id and no name": ({ name, text }) => [
    asks(name),
    { role: "tool", content: text },
  ],
  "a result with a tool_name": ({ name, text }) => [
    asks(name),
    { role: "tool", tool_name: name, content: text },
  ],
  "a call with no arguments": ({ name, text }) => [
    { role: "assistant", tool_calls: [{ id: "a", type: "function", function: { name } }] },
    { role: "tool", tool_call_id: "a", content: text },
  ],
  "a call with no function around it": ({ name, text }) => [
    { role: "assistant", tool_calls: [{ name, arguments: {} }] },
    { role: "tool", content: text },
    { role: "assistant", tool_calls: [{ id: "a", name, arguments: {} }] },
    { role: "tool", tool_call_id: "a", content: text },
  ],
  "a call that holds its result": ({ name, result }) => [{ name, arguments: {}, result }],
  "Gemini's interactions": ({ name, result }) => [
    { type: "function_call", id: "a", name, arguments: {} },
    { type: "function_result", call_id: "a", name, result },
  ],
  "a Gemini interaction and the next request, with an image and Google's own steps": (version) => [
    {
      status: "requires_action",
      steps: [
        { type: "mcp_server_tool_call", id: "m", name: "get_v1", server_name: "s", arguments: {} },
        { type: "mcp_server_tool_result", call_id: "m", name: "get_v1", result: { a: "x" } },
        { type: "function_call", id: "a", name: version.name, arguments: {} },
        { type: "function_call", id: "b", name: "get_v1", arguments: {} },
      ],
    },
    {
      input: [
        { type: "function_result", call_id: "b", result: '{"a":"x"}', is_error: true },
        {
          type: "function_result",
          call_id: "a",
          name: version.name,
          result: [
            { type: "text", text: version.text },
            { type: "image", mime_type: "image/png", data: "AQI=" },
          ],
        },
      ],
    },
  ],
  "OpenAI's Python dumps": ({ name, text }) => [
    { choices: [{ message: { content: null, function_call: null, ...asks(name, "a") } }] },
    { role: "tool", tool_call_id: "a", name: null, content: text },
    {
      output: [
        { type: "function_call", id: null, call_id: "b", name, arguments: "{}", namespace: null },
      ],
    },
    {
      input: [
        { type: "function_call_output", call_id: "b", output: [{ type: "input_text", text }] },
      ],
    },
  ],
  "Google's Python dumps": ({ name, result }) => [
    {
      role: "model",
      parts: [{ function_call: { id: null, args: null, name }, function_response: null }],
    },
    {
      role: "tool",
      parts: [{ function_call: null, function_response: { id: null, name, response: { result } } }],
    },
  ],
  "a streamed turn, stored as a message for each call": ({ name, result }) => [
    { role: "model", parts: [{ functionCall: { name, args: { n: 0 } } }] },
    { role: "user", parts: [{ text: "Never mind." }] },
    { role: "model", parts: [{ functionCall: { name: "get_v1", args: { n: 1 } } }] },
    { role: "model", parts: [{ functionCall: { name, args: { n: 2 } } }] },
    {
      role: "user",
      parts: [
        { functionResponse: { name: "get_v1", response: { error: "Busy." } } },
        { functionResponse: { name, response: result } },
      ],
    },
  ],
};

test.each(Object.entries(SHAPES))("pairs %s", (_, shape) => {
  expect(upgrade(shape(older)).conversation).toEqual(shape(newer));
});

test("pairs them all where each message has its own line", async () => {
  const file = (version) => jsonLines(...Object.values(SHAPES).flatMap((shape) => shape(version)));
  project.write("in", file(older));
  await project.must("replay", "in", "--upgrade", "--out", "out");
  expect(project.read("out")).toBe(file(newer));
});

test("Gemini's { result } may be a wrapper or the result itself", () => {
  const stored = (name, response) => [
    { functionCall: { name, args: {} } },
    { functionResponse: { name, response } },
  ];
  for (const wrap of [(result) => result, (result) => ({ result })]) {
    expect(upgrade(stored("wrapped_v1", wrap({ result: { a: "x" } }))).conversation).toEqual(
      stored("wrapped_v2", wrap({ result: { b: "x" } })),
    );
  }
});

test.each([
  [
    "newest first",
    CONVERSATIONS["openai-responses"]([{ ...older, id: "a", args: {} }]).toReversed(),
  ],
  [
    "a bare call's",
    [
      { content: [{ id: "a", name: "get_v1", arguments: "{}" }] },
      { content: [{ call_id: "a", name: "get_v1", content: older.text }] },
    ],
  ],
])("a call stays with a result that cannot be paired: %s", async (_, conversation) => {
  expect(upgrade(conversation)).toMatchObject({ conversation, left: [{ reason: "result" }] });
  project.write("in", jsonLines(...conversation));
  const { code } = await project.cli("replay", "in", "--upgrade", "--out", "out");
  expect([code, project.read("out")]).toEqual([1, project.read("in")]);
});

const chatter = Array(1001).fill({ role: "user", content: "Hm." });
const answers = (id?) => ({ role: "tool", tool_call_id: id, content: older.text });

test.each([
  ["by id", asks("get_v1", "a"), answers("a"), []],
  ["with no id", asks("get_v1"), answers(), []],
  ["in a framework's shape", asks("get_v1", "a"), { type: "tool", tool_call_id: "a" }, []],
  ["whose call stays the same", asks("get", "a"), answers("a"), ["--scheme=plain", "--pin=get@1"]],
])("a result too far below its call stops the upgrade: %s", async (_, call, result, flags) => {
  project.write("far", jsonLines(call, ...chatter, result));
  project.write("out", "As before.");
  const args = ["replay", "far", "--upgrade", "--out", "out", "--json", ...flags];
  const { code, stdout } = await project.cli(...args);
  expect([code, JSON.parse(stdout).problems]).toMatchObject([
    2,
    [{ code: "result-too-far", line: 1003, message: expect.stringContaining("on line 1,") }],
  ]);
  expect(project.read("out")).toBe("As before.");
});

test("another call's result, far below a call that has none, stops nothing", async () => {
  const file = (name) => jsonLines(asks(name, "a"), ...chatter, answers("b"));
  project.write("far", file("get_v1"));
  await project.must("replay", "far", "--upgrade", "--out", "out");
  expect(project.read("out")).toBe(file("get_v2"));
});

test("the arguments of a tool that the provider ran are data", () => {
  const input = { name: "get_v1", arguments: {} };
  const conversation = [{ type: "mcp_tool_use", id: "a", name: "proxy", input }];
  expect(upgrade(conversation)).toEqual({ conversation, upgraded: 0, left: [] });
});

test("an integer is never rounded", async () => {
  const text = `{"name":"get_v1","arguments":{"n":10000000000000000001}}
{"name":"late_v1","arguments":{},"result":{"a":"x","n":10000000000000000001}}
{"name":"get_v1","arguments":{"n":1.0000000000000000001e19}}\n`;
  project.write("big", text);
  await project.cli("replay", "big", "--upgrade", "--out", "out");
  expect(project.read("out")).toBe(text);
});
