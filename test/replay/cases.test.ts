import { existsSync } from "node:fs";
import { AIMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { beforeAll, expect, test } from "vitest";
import { readCases } from "../../dist/generator/commands/eval/cases/index.js";
import { replay } from "../../dist/generator/commands/replay/replay.js";
import {
  CallReader,
  checkCall,
  findInRecording,
} from "../../dist/runtime/operations/replay/index.js";
import { Scratch } from "../support/scratch.js";
import { CONVERSATIONS, jsonLines } from "./project.js";

const project = new Scratch({ "toolpin.config.json": '{ "scheme": "suffix" }' });
let files = 0;

async function cut(text, options = {}, where = project) {
  const out = `cases-${(files += 1)}.jsonl`;
  where.write("log.jsonl", text);
  const all = { maxFailures: 10, cases: where.path(out), ...options };
  const { cases: report } = await replay(where.root, [where.path("log.jsonl")], all);
  const written = existsSync(all.cases) ? where.read(out) : "";
  const lines = written.split("\n").slice(0, -1);
  const cases = lines.map((line) => JSON.parse(line));
  if (cases.length > 0) expect(await readCases(all.cases)).toHaveLength(cases.length);
  const skipped = Object.fromEntries(Object.entries(report.skipped).filter(([, count]) => count));
  return { report, skipped, cases, written, file: all.cases };
}

const user = (content) => ({ role: "user", content });
const said = (content) => ({ role: "assistant", content });
const turn = (...calls) => CONVERSATIONS["openai-chat"](calls).slice(1);
const find = (q, result: unknown = { n: 1 }) => ({ id: "a", name: "find_v1", args: { q }, result });
const key = (q) => ({ name: "find_v1", schema_version: 1, arguments: { q } });

beforeAll(() => {
  project.tool("find", "input: Type.Object({ q: Type.String() })");
  project.tool(
    "login",
    `input: Type.Object({ user: Type.String(), pass: Type.String({ format: "password" }),
      pin: Type.Optional(Type.String({ writeOnly: true })) }),
    output: Type.Object({ was: Type.String(), token: Type.String({ format: "password" }) })`,
  );
});

test("every format gives the same cases", async () => {
  const [system, name, args, result] = ["Be brief.", "find_v1", { q: "x" }, '{"n":1}'];
  const middle = (format) => CONVERSATIONS[format]([find("x")]);
  const text = (text) => [{ type: "text", text }];
  const chat = [{ role: "system", content: system }, user("Go"), ...turn(find("x")), said("One.")];
  const langChain = [
    new SystemMessage(system),
    new HumanMessage("Go"),
    new AIMessage({
      content: [{ type: "tool_use", id: "a", name, input: args }],
      tool_calls: [{ id: "a", name, args }],
    }),
    new ToolMessage({ content: result, tool_call_id: "a" }),
    new AIMessage("One."),
  ];
  const part = { toolCallId: "a", toolName: name };
  const otel = (role, content) => ({ role, parts: [{ type: "text", content }] });
  const records = [
    chat,
    {
      request: { messages: chat.slice(0, -1) },
      response: { choices: [{ message: said("One.") }, { message: turn(find("y"))[0] }] },
    },
    { messages: [user("Go"), ...middle("anthropic"), said(text("One."))], system: text(system) },
    {
      system: [{ text: system }, { cachePoint: { type: "default" } }],
      messages: [user([{ text: "Go" }]), ...middle("bedrock"), said([{ text: "One." }])],
    },
    {
      systemInstruction: { parts: [{ text: system }] },
      contents: [
        { parts: [{ text: "Go" }] },
        ...middle("gemini"),
        { role: "model", parts: [{ text: "Hm", thought: true }, { text: "One." }] },
      ],
    },
    {
      instructions: system,
      input: [
        user("Go"),
        ...middle("openai-responses"),
        said([{ type: "output_text", text: "One." }]),
      ],
    },
    {
      system_instruction: system,
      input: [
        { type: "user_input", content: text("Go") },
        { type: "function_call", id: "a", name, arguments: args },
        { type: "function_result", call_id: "a", result: text(result) },
        { type: "model_output", content: text("One.") },
      ],
    },
    [
      ...chat.slice(0, 2),
      { type: "function_call", callId: "a", name, arguments: JSON.stringify(args) },
      { type: "function_call_result", callId: "a", name, output: text(result)[0] },
      said("One."),
    ],
    [
      ...chat.slice(0, 2),
      said([{ type: "tool-call", ...part, input: args }]),
      {
        role: "tool",
        content: [{ type: "tool-result", ...part, output: { type: "json", value: { n: 1 } } }],
      },
      said("One."),
    ],
    [
      { role: "system", parts: text(system) },
      { role: "user", parts: text("Go") },
      {
        role: "assistant",
        parts: [
          { type: "step-start" },
          {
            type: `tool-${name}`,
            toolCallId: "a",
            state: "output-available",
            input: args,
            output: { n: 1 },
          },
          { type: "step-start" },
          ...text("One."),
        ],
      },
    ],
    langChain,
    langChain.map((message) => message.toDict()),
    [
      otel("system", system),
      otel("user", "Go"),
      { role: "assistant", parts: [{ type: "tool_call", id: "a", name, arguments: args }] },
      { role: "tool", parts: [{ type: "tool_call_response", id: "a", response: { n: 1 } }] },
      otel("assistant", "One."),
    ],
  ];
  const { cases, skipped, report } = await cut(jsonLines(...records, ...chat, ...chat));
  const call = { name, schema_version: 1, arguments: '{"q":"x"}' };
  expect(cases).toEqual([
    { id: "log.jsonl:1, conversation 1, turn 1", messages: chat.slice(0, 2), expect: key("x") },
    {
      id: "log.jsonl:1, conversation 1, turn 2",
      messages: [
        ...chat.slice(0, 2),
        { ...said(null), tool_calls: [{ id: "call00001", type: "function", function: call }] },
        { role: "tool", tool_call_id: "call00001", content: result },
      ],
      expect: null,
    },
  ]);
  expect(skipped).toEqual({ repeated: 2 * (records.length + 1) });
  expect(report.left_out.reasoning).toBe(3);
});

test("a correction is the key of the question, and the invalid call is left out", async () => {
  const { cases, skipped, report } = await cut(
    jsonLines(
      [user("a"), ...turn(find(1, "Error: q")), ...turn(find("1"))],
      [user("b"), ...turn(find(1, "Error: q")), said("Sorry.")],
    ),
  );
  expect(cases).toMatchObject([{ messages: [user("a")], expect: key("1") }]);
  expect([skipped, report.left_out.invalid_calls]).toEqual([{ invalid: 3 }, 2]);
});

test("a turn that makes no sound key is counted", async () => {
  const image = { type: "image_url", image_url: { url: "data:," } };
  const { cases, skipped } = await cut(
    jsonLines(
      [user("a"), ...turn(find("1"), { ...find("2"), id: "b" }), said("Two.")],
      [user("b"), ...turn({ ...find("1"), failed: true })],
      [user("c"), ...turn({ ...find("1"), name: "other" })],
      [user("d"), ...turn({ ...find("1"), name: "find" }), said("One.")],
      [user("e"), said("Show me."), user([image]), ...turn(find("1"))],
      [user("f"), turn(find("1"))[0], user("Well?"), said("No.")],
      [user("g"), ...turn(find("1"))],
      [user("g"), ...turn(find("2"))],
      { input: [user("h"), said("Yes.")], previous_response_id: "resp_1" },
      { input: [user("i"), { type: "web_search_call" }, said("Yes.")] },
      { name: "find_v1", arguments: { q: "1" } },
    ),
  );
  expect(
    cases.map(({ messages, expect }) => [messages[0].content, messages.length, expect]),
  ).toEqual([
    ["a", 4, null],
    ["e", 1, null],
    ["f", 1, key("1")],
  ]);
  expect(skipped).toEqual({
    parallel: 1,
    failed: 1,
    other_tool: 1,
    unknown_version: 2,
    not_text: 2,
    incomplete: 2,
    conflicting: 2,
    no_prompt: 1,
  });
});

test.each([
  ["length", "stop", (finish_reason) => ({ choices: [{ message: said("Let"), finish_reason }] })],
  ["max_tokens", "end_turn", (stop_reason) => ({ ...said("Let"), stop_reason })],
  [
    "max_tokens",
    "end_turn",
    (stopReason) => ({ output: { message: said([{ text: "Let" }]) }, stopReason }),
  ],
  [
    "MAX_TOKENS",
    "STOP",
    (finishReason) => ({
      candidates: [{ content: { role: "model", parts: [{ text: "Let" }] }, finishReason }],
    }),
  ],
  [
    "incomplete",
    "completed",
    (status) => ({ output: [{ type: "message", ...said("Let"), status }] }),
  ],
])("an answer that ended with %s is no key, and one with %s is", async (early, normal, respond) => {
  const record = (reason) => ({ request: { messages: [user(reason)] }, response: respond(reason) });
  const { cases, skipped } = await cut(
    jsonLines(record(early), record(normal), [user("Go"), ...turn(find("x"))]),
  );
  expect(cases).toMatchObject([{ expect: null, messages: [user(normal)] }, { expect: key("x") }]);
  expect(skipped).toEqual({ incomplete: 1 });
});

test("a result keeps all of its text, and says that it failed", async () => {
  const [call, answer] = CONVERSATIONS.anthropic([{ ...find("1", "No seats."), failed: true }]);
  answer.content[0].content.push({ type: "text", text: "Try later." });
  const { cases } = await cut(jsonLines([user("a"), call, answer, said("None.")]));
  expect(cases[0].messages[2].content).toBe("Error: No seats.\n\nTry later.");
});

test("a secret is replaced wherever it is repeated, and is no part of a key", async () => {
  const pass = 'S3CR"é';
  const login = (args) => ({
    id: "a",
    name: "login_v1",
    args,
    result: '{"was":"S3CR\\"\\u00e9","token":"S3CR-t"}',
  });
  const { cases, written } = await cut(
    jsonLines(
      [user(`Look up ${pass}`), ...turn(find(`my ${pass}`)), said("No.")],
      [user(`ada, ${pass}, 737`), ...turn(login({ user: "ada", pass, pin: "737" })), said("In.")],
      [user("Use S3CR-2"), ...turn(login({ pass: "S3CR-2" })), user("Stop."), said("Yes.")],
    ),
  );
  expect(written).not.toMatch(/S3CR|737/);
  expect(cases).toHaveLength(5);
  expect(cases[2].messages).toEqual([user("ada, redacted, redacted")]);
  expect(cases[2].expect.arguments).toEqual({ user: "ada" });
  expect(cases[3].messages[2].content).toBe('{"was":"redacted","token":"redacted"}');
});

test.each(["suffix", "major", "tagged", "stable", "plain"])(
  "under %s, a case names its version after later ones are published",
  async (scheme) => {
    const own = new Scratch({ "toolpin.config.json": JSON.stringify({ scheme }) });
    const v1 = "1: { input: Type.Object({ q: Type.String() }) }";
    own.tool("find", `versions: { ${v1} }`);
    const name = ["suffix", "major"].includes(scheme) ? "find_v1" : "find";
    const log = jsonLines([user("a"), ...turn({ ...find("1"), name }), said("One.")]);
    const { file } = await cut(log, { pins: { find: 1 } }, own);
    const more = "n: Type.Optional(Type.Integer())";
    own.tool(
      "find",
      `versions: { ${v1}, 2: { input: Type.Object({ q: Type.String(), ${more} }) },
        3: { input: Type.Object({ query: Type.String(), ${more} }), changes: [renamed("q", "query")] } }`,
    );
    await own.must("publish");
    const reader = new CallReader((await own.load()).catalog, {});
    const [first, second] = await readCases(file);
    const earlier = findInRecording(second.messages, reader.isTool).find(
      ({ kind }) => kind === "call",
    );
    for (const call of [first.expect, earlier]) {
      const { accepted, upgraded } = checkCall(reader, call);
      expect([accepted.from.version, upgraded.args]).toEqual([1, { query: "1" }]);
    }
  },
);

test("the command says what it wrote, and replaces no file", async () => {
  const log = jsonLines([user("a"), ...turn(find(1)), ...turn(find("1"))]);
  project.write("log.jsonl", log);
  const run = (out) => project.cli("replay", "log.jsonl", "--cases", out);
  const { code, stdout } = await run("new.jsonl");
  expect(code).toBe(0);
  expect(stdout).toContain("Wrote new.jsonl, with 1 case: 1 with a call, and 0 with none.");
  project.write("new.jsonl", "edited");
  expect([(await run("new.jsonl")).code, (await run("./log.jsonl")).code]).toEqual([2, 2]);
  expect([project.read("new.jsonl"), project.read("log.jsonl")]).toEqual(["edited", log]);
});
