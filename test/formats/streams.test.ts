import { once } from "node:events";
import * as http from "node:http";
import * as http2 from "node:http2";
import { json } from "node:stream/consumers";
import { ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { assembleResponse } from "../../runtime/index.js";
import { anthropicClient, bedrockClient, geminiClient, hideCredentials } from "./clients.js";
import { responses } from "./responses.js";
import { claude, converse, google } from "./stream-events.js";
import * as loops from "./stream-loops.js";
import { toolboxWith } from "./toolbox.js";

hideCredentials();

const first = { ids: ["a", "b😀"], limit: 25 };
const second = { sku: "A1" };
const call = (id, input) => ({ type: "tool_use", id, name: "stock_v1", input });
const toolUse = (toolUseId, input) => ({ toolUse: { toolUseId, name: "stock_v1", input } });
const citation = { type: "char_location", cited_text: "A1" };

const anthropic = {
  format: "anthropic",
  client: anthropicClient,
  loop: loops.anthropic,
  wire: claude,
  question: { role: "user", content: "How many?" },
  isEnd: (event) => event.type === "message_stop",
  events: claude.message([
    claude.thinking(0),
    claude.block(1, { type: "redacted_thinking", data: "AQI=" }),
    claude.block(2, { type: "text", text: "" }, [
      { type: "citations_delta", citation },
      { type: "text_delta", text: "Look" },
      { type: "text_delta", text: "ing." },
    ]),
    claude.call(3, "c1", JSON.stringify(first)),
    claude.call(4, "c2", JSON.stringify(second)),
    claude.call(5, "c3", ""),
  ]),
  turn: {
    role: "assistant",
    content: [
      { type: "thinking", thinking: "Count them.", signature: "c2ln" },
      { type: "redacted_thinking", data: "AQI=" },
      { type: "text", text: "Looking.", citations: [citation] },
      call("c1", first),
      call("c2", second),
      call("c3", {}),
    ],
  },
  usage: { usage: { input_tokens: 9, output_tokens: 40 } },
};

const bedrock = {
  format: "bedrock",
  client: bedrockClient,
  loop: loops.bedrock,
  wire: converse,
  question: { role: "user", content: [{ text: "How many?" }] },
  isEnd: (event) => event.messageStop,
  events: converse.message([
    converse.block(
      0,
      undefined,
      [{ text: "Count " }, { text: "them." }, { signature: "c2ln" }].map((reasoningContent) => ({
        reasoningContent,
      })),
    ),
    converse.block(1, undefined, [{ reasoningContent: { redactedContent: "AQI=" } }]),
    converse.block(2, undefined, [{ text: "Look" }, { text: "ing." }]),
    converse.block(3, undefined, [{ citation: { title: "List" } }, { text: "A1" }]),
    converse.block(
      4,
      { image: { format: "png" } },
      ["AQ==", "Ag=="].map((bytes) => ({ image: { source: { bytes } } })),
    ),
    converse.block(5, { toolResult: { toolUseId: "s1" } }, [{ toolResult: [{ json: { n: 1 } }] }]),
    converse.call(6, "c1", JSON.stringify(first)),
    converse.call(7, "c2", JSON.stringify(second)),
    converse.call(8, "c3", ""),
  ]),
  turn: {
    role: "assistant",
    content: [
      { reasoningContent: { reasoningText: { text: "Count them.", signature: "c2ln" } } },
      { reasoningContent: { redactedContent: "AQI=" } },
      { text: "Looking." },
      { citationsContent: { content: [{ text: "A1" }], citations: [{ title: "List" }] } },
      { image: { format: "png", source: { bytes: "AQI=" } } },
      { toolResult: { toolUseId: "s1", content: [{ json: { n: 1 } }] } },
      toolUse("c1", first),
      toolUse("c2", second),
      toolUse("c3", {}),
    ],
  },
  usage: { usage: { totalTokens: 49 } },
};

const geminiCalls = [
  { functionCall: { name: "stock_v1", args: first }, thoughtSignature: "c2ln" },
  { functionCall: { name: "stock_v1", args: second } },
  { functionCall: { name: "stock_v1" } },
];
const signedText = { text: "", thoughtSignature: "dGV4dA==" };

const gemini = {
  format: "gemini",
  client: geminiClient,
  loop: loops.gemini,
  wire: google,
  question: { role: "user", parts: [{ text: "How many?" }] },
  isEnd: (chunk) => chunk.candidates[0].finishReason,
  events: google.message([
    { text: "Count.", thought: true },
    { text: "Look" },
    { text: "ing." },
    signedText,
    geminiCalls,
  ]),
  turn: {
    role: "model",
    parts: [{ text: "Count.", thought: true }, { text: "Looking." }, signedText, ...geminiCalls],
  },
  usage: { usageMetadata: { totalTokenCount: 49 } },
};

const vertex = {
  ...gemini,
  events: google.message([
    google.spreadCall([
      { jsonPath: "$.ids[0]", stringValue: "a" },
      { jsonPath: "$.ids[1]", stringValue: "b", willContinue: true },
      { jsonPath: "$.ids[1]", stringValue: "😀", willContinue: true },
      { jsonPath: "$.ids[1]", stringValue: "" },
      { jsonPath: "$.limit", numberValue: 25 },
    ]),
    geminiCalls.slice(1),
  ]),
  turn: { role: "model", parts: geminiCalls },
};

const betaHelper = { ...anthropic, loop: loops.anthropicBetaHelper };

/** An SDK's client and its server, and a tool that would run on any part of its arguments. */
async function setUp({ format, client: connect, loop, wire, question }) {
  const requests = [];
  let body;
  const server = (format === "bedrock" ? http2 : http).createServer(async (request, response) => {
    requests.push(await json(request));
    const type = format === "bedrock" ? "application/vnd.amazon.eventstream" : "text/event-stream";
    response.writeHead(200, { "content-type": type }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const client = connect(`http://127.0.0.1:${server.address().port}`);
  const ran = [];
  const toolbox = toolboxWith(
    { type: "object", additionalProperties: true },
    { handler: (args) => ran.push(args) },
  );
  const encode = (events) => Buffer.concat(events.map((event) => Buffer.from(wire.encode(event))));
  const serve = (bytes) => void (body = bytes);
  async function turn(events, { history = [question], bytes = Infinity } = {}) {
    serve(encode(events).subarray(0, bytes));
    return { response: await loop(client, toolbox, history), history };
  }
  return { client, toolbox, ran, requests, encode, serve, turn };
}

const count = (value, pattern) => JSON.stringify(value ?? []).match(pattern)?.length ?? 0;

describe.each(Object.entries({ anthropic, betaHelper, bedrock, gemini, vertex }))(
  "%s",
  (_, sdk) => {
    test("a whole stream runs its calls, and the next request holds the model's turn", async () => {
      const { turn, ran, requests } = await setUp(sdk);
      const { history, response } = await turn(sdk.events);
      expect(ran).toEqual([first, second, {}]);
      expect(response).toMatchObject(sdk.usage);
      await turn(sdk.events, { history });
      const [, sent, results] = requests[1].messages ?? requests[1].contents;
      expect(sent).toEqual(sdk.turn);
      expect(results.content ?? results.parts).toHaveLength(3);
    });

    test("cut off after any event, it runs nothing and answers each call in the turn", async () => {
      const { turn, ran } = await setUp(sdk);
      let most = 0;
      for (let length = 1; length <= sdk.events.findIndex(sdk.isEnd); length += 1) {
        const history = [sdk.question];
        const cut = turn(sdk.events.slice(0, length), { history });
        // The helper may throw of its own accord.
        await (sdk === betaHelper ? cut.catch(() => {}) : cut);
        const [, made, results] = history;
        expect(count(results, /arguments_truncated/g)).toBe(count(made, /stock_v1/g));
        expect(count(made, /"signature":""|"text":""}|"willContinue"/g)).toBe(0);
        most = Math.max(most, count(made, /stock_v1/g));
      }
      expect(ran).toEqual([]);
      expect(most).toBe(3);
    });

    test("cut off inside any event, it runs nothing", async () => {
      const { turn, ran, encode, requests } = await setUp(sdk);
      const ends = sdk.events.slice(0, sdk.events.findIndex(sdk.isEnd) + 1);
      for (let length = 1; length <= ends.length; length += 1) {
        const bytes = encode(ends.slice(0, length)).length - 7;
        await turn(sdk.events, { bytes }).catch(() => {});
      }
      expect(requests).toHaveLength(ends.length);
      expect(ran).toEqual([]);
    });
  },
);

describe.each([anthropic, bedrock])("$format", (sdk) => {
  const text = JSON.stringify(first);

  test("arguments that are not whole JSON are never repaired, whatever the stop reason", async () => {
    const { turn, ran, toolbox } = await setUp(sdk);
    const run = await toolbox.start({ format: sdk.format });
    const prefixes = Array.from({ length: text.length - 1 }, (_, end) => text.slice(0, end + 1));
    for (const broken of [
      ...prefixes,
      '{"a":1,"a":2}',
      '{"id":12345678901234567891}',
      "[1]",
      '"{}"',
    ]) {
      const { history, response } = await turn(sdk.wire.message([sdk.wire.call(0, "c1", broken)]));
      expect(JSON.stringify(history[1])).toContain(JSON.stringify({ INVALID_JSON: broken }));
      expect(count(history[2], /invalid_json/g)).toBe(1);
      expect(await run.respond(JSON.parse(JSON.stringify(response)))).toEqual([history[2]]);
    }
    expect(ran).toEqual([]);
  });

  test("a broken call does not stop the others", async () => {
    const { turn, ran } = await setUp(sdk);
    await turn(sdk.wire.message([sdk.wire.call(0, "c1", '{"a'), sdk.wire.call(1, "c2", text)]));
    expect(ran).toEqual([first]);
  });

  test.each([
    ["a token limit", (block) => block, "max_tokens"],
    ["a call with no stop event", (block) => block.slice(0, -1), "tool_use"],
    ["arguments with no start event", (block) => block.slice(1), "tool_use"],
  ])("nothing runs after %s", async (_, damage, reason) => {
    const { turn, ran } = await setUp(sdk);
    const blocks = [sdk.wire.call(0, "c1", text), damage(sdk.wire.call(1, "c2", text))];
    const { history } = await turn(sdk.wire.message(blocks, reason));
    expect(count(history[2], /arguments_truncated/g)).toBeGreaterThan(0);
    expect(ran).toEqual([]);
  });

  test("a stream that lacks its start, or two streams in one, is refused", async () => {
    for (const events of [[], sdk.events.slice(1), [...sdk.events, ...sdk.events], gemini.events]) {
      await expect(assembleResponse(sdk.format, events)).rejects.toThrow("holds no events");
    }
  });
});

describe("Anthropic", () => {
  const request = { model: "scripted", max_tokens: 1, messages: [] };

  test("finalMessage() drops the end of broken JSON, as the manual says", async () => {
    const { client, serve, encode } = await setUp(anthropic);
    serve(encode(claude.message([claude.call(0, "c1", '{"ids":["a","b')])));
    const { content } = await client.messages.stream(request).finalMessage();
    expect(content[0].input).toEqual({ ids: ["a"] });
  });

  test("respond takes the helper's stream, and refuses one that has ended", async () => {
    const { client, serve, encode, toolbox, ran } = await setUp(anthropic);
    const run = await toolbox.start({ format: "anthropic" });
    serve(encode(anthropic.events));
    const stream = client.messages.stream(request);
    await run.respond(stream);
    await expect(run.respond(stream)).rejects.toThrow("can be read only once");
    expect(ran).toEqual([first, second, {}]);
  });

  test("a call that comes whole in the first event, or in its own first event, runs", async () => {
    const { turn, ran } = await setUp(anthropic);
    const events = claude.message([claude.block(1, call("c2", second))]);
    events[0].message.content = [call("c1", first)];
    await turn(events);
    expect(ran).toEqual([first, second]);
  });

  test.each([anthropic, betaHelper])("declined blocks neither run nor go back", async (sdk) => {
    const { turn, ran } = await setUp(sdk);
    const fallback = { type: "fallback", from: { model: "first" }, to: { model: "second" } };
    const search = (id) => ({ type: "server_tool_use", id, name: "web_search", input: {} });
    const found = { type: "web_search_tool_result", tool_use_id: "s1", content: [] };
    const kept = [{ type: "text", text: "Looking." }, search("s1"), found];
    const { history, response } = await turn(
      claude.message([
        claude.thinking(0),
        ...[...kept, search("s2")].map((block, index) => claude.block(index + 1, block)),
        claude.call(5, "c1", JSON.stringify(first)),
        claude.call(6, "c2", '{"sku":"A', { incomplete: true }),
        claude.block(6, fallback),
        claude.call(7, "c3", JSON.stringify(second)),
      ]),
    );
    expect(ran).toEqual([second]);
    expect(response.model).toBe("second");
    expect(history[1].content).toEqual([...kept, fallback, call("c3", second)]);
    expect(history[2].content.map((result) => result.tool_use_id)).toEqual(["c3"]);
  });

  test("in a whole response, only calls after the last fallback run or are answered", async () => {
    const handler = vi.fn();
    const run = await toolboxWith({ type: "object" }, { handler }).start({ format: "anthropic" });
    const fallback = { type: "fallback" };
    const content = [call("c1", {}), fallback, call("c2", {}), fallback, call("c3", {})];
    const [results] = await run.respond({ stop_reason: "tool_use", content });
    expect(results.content.map((result) => result.tool_use_id)).toEqual(["c3"]);
    expect(handler).toHaveBeenCalledTimes(1);
  });
});

describe("Gemini", () => {
  const piece = (jsonPath, value = {}) => ({ jsonPath, ...value });

  test("values are put where their paths say", async () => {
    const { turn, ran } = await setUp(gemini);
    const pieces = [
      piece("$.rows[0].on", { boolValue: false }),
      piece("$.rows[1].note", { nullValue: null }),
      piece("$['a.b']['it\\'s']", { nullValue: "NULL_VALUE" }),
      piece("$.__proto__.n", { numberValue: 0 }),
      piece("$.tags[]"),
      piece("$.sku", { stringValue: "A1", willContinue: true }),
      piece("$.sku"),
    ];
    const { history } = await turn(google.message([google.spreadCall(pieces)]));
    expect(JSON.stringify(history[1].parts[0].functionCall.args)).toBe(
      `{"rows":[{"on":false},{"note":null}],"a.b":{"it's":null},"__proto__":{"n":0},"tags":[],"sku":"A1"}`,
    );
    expect(ran).toHaveLength(1);
  });

  test.each([
    ["a string that never ends", [piece("$.a", { stringValue: "x", willContinue: true })]],
    ["a value given twice", [piece("$.a", { numberValue: 1 }), piece("$.a", { numberValue: 2 })]],
    ["a field of a number", [piece("$.a", { numberValue: 1 }), piece("$.a.b", { numberValue: 2 })]],
    ["a gap in a list", [piece("$.a[999999999]", { numberValue: 1 })]],
    ["a value for the root", [piece("$", { numberValue: 1 })]],
    ["a path that cannot be read", [piece("$..a", { numberValue: 1 })]],
  ])("a call with %s is refused", async (_, pieces) => {
    const { turn, ran } = await setUp(gemini);
    const { history } = await turn(google.message([google.spreadCall(pieces)]));
    expect(count(history[2], /invalid_json/g)).toBe(1);
    expect(ran).toEqual([]);
  });

  const spread = google.spreadCall([piece("$.sku", { stringValue: "A1" })]);
  const [whole, stop] = google.message([geminiCalls[0]]);
  test.each([
    ["a token limit", google.message(geminiCalls, "MAX_TOKENS")],
    ["an early end and then STOP", [...google.message(geminiCalls, "SAFETY"), stop]],
    ["a call that follows STOP", [stop, whole]],
    ["a call that is never closed", google.message([spread.slice(0, -1), geminiCalls])],
    ["pieces with no start", google.message([geminiCalls, spread.slice(1)])],
  ])("nothing runs after %s", async (_, chunks) => {
    const { turn, ran } = await setUp(gemini);
    const { history } = await turn(chunks);
    expect(count(history[2], /arguments_truncated/g)).toBeGreaterThan(0);
    expect(ran).toEqual([]);
  });

  test("other candidates, and a last chunk of usage alone, change nothing", async () => {
    const { turn, ran } = await setUp(gemini);
    const other = { candidates: [{ index: 1, content: { parts: [geminiCalls[1]] } }] };
    await turn([other, whole, stop, { usageMetadata: { totalTokenCount: 50 } }]);
    expect(ran).toEqual([first]);
  });
});

describe("arguments in the wrong place", () => {
  const name = "stock_v1";
  const shapes = {
    anthropic: (fields) => ({ content: [{ type: "tool_use", id: "c1", name, ...fields }] }),
    bedrock: (fields) => ({ output: { message: { content: [{ toolUse: { name, ...fields } }] } } }),
    gemini: (fields) => responses.gemini([{ name, ...fields }]),
  };

  test.each([
    ["anthropic", { sku: "A1" }, false],
    ["anthropic", { input: {}, sku: "A1" }, false],
    ["anthropic", { input: null, arguments: second }, false],
    ["anthropic", { input: {}, caller: { type: "direct" }, toolset_name: null }, true],
    ["anthropic", { input: second, a_future_field: 1 }, true],
    ["bedrock", { input: {}, sku: "A1" }, false],
    ["bedrock", { input: {} }, true],
    ["gemini", { sku: "A1" }, false],
    ["gemini", { args: {}, parameters: second }, false],
    ["gemini", { id: "c1" }, true],
  ])("%s: %j runs: %s", async (format, fields, runs) => {
    const handler = vi.fn();
    const input = { type: "object", additionalProperties: true };
    const run = await toolboxWith(input, { handler }).start({ format });
    const messages = await run.respond(shapes[format](fields));
    expect(count(messages, /invalid_json/g)).toBe(runs ? 0 : 1);
    expect(handler).toHaveBeenCalledTimes(runs ? 1 : 0);
  });

  test("Bedrock's SDK drops fields beside the name, and the call is still refused", async () => {
    const { client, serve, toolbox, ran } = await setUp(bedrock);
    serve(JSON.stringify(shapes.bedrock(second)));
    const response = await client.send(new ConverseCommand({ modelId: "scripted" }));
    expect(response.output.message.content).toEqual([{ toolUse: { name } }]);
    const run = await toolbox.start({ format: "bedrock" });
    expect(count(await run.respond(response), /invalid_json/g)).toBe(1);
    expect(ran).toEqual([]);
  });
});
