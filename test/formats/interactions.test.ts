import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { GoogleGenAI } from "@google/genai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { assembleResponse, withContent } from "../../runtime/providers/index.js";
import * as loops from "./interactions-loops.js";
import { responses } from "./responses.js";
import { object, text, whole } from "./support.js";
import { toolboxWith } from "./toolbox.js";

const format = "gemini-interactions";
const interaction = responses[format];
const call = (id, args) => ({ id, name: "stock_v1", args });

// Every field is optional, so a call that lost its arguments would still run.
const input = object({ sku: { ...text, minLength: 2 }, limit: { ...whole, default: 10 } });

function stock(result: unknown = { count: 731 }) {
  const ran = [];
  const handler = (args) => (ran.push(args), result);
  return { toolbox: toolboxWith(input, { handler }), ran };
}

async function respondTo(response) {
  const { toolbox, ran } = stock();
  const results = await (await toolbox.start({ format })).respond(response);
  return { ran, results, errors: results.map(({ result }) => JSON.parse(result).error) };
}

/** Answers each request with the next of `script`: an interaction, or the text of a stream. */
async function scriptedClient(script: (object | string)[]) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const reply = script[requests.push(await json(request)) - 1];
    const isStream = typeof reply === "string";
    const type = isStream ? "text/event-stream" : "application/json";
    response.writeHead(reply === undefined ? 400 : 200, { "content-type": type });
    response.end(isStream ? reply : JSON.stringify(reply ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const httpOptions = { baseUrl: `http://127.0.0.1:${server.address().port}` };
  return {
    client: new GoogleGenAI({ apiKey: "not-a-key", vertexai: false, httpOptions }),
    requests,
  };
}

const created = {
  event_type: "interaction.created",
  interaction: { id: "v1_scripted", status: "in_progress" },
};
const completed = (status, more = {}) => ({
  event_type: "interaction.completed",
  interaction: { id: "v1_scripted", status, ...more },
});
const start = (index, step) => ({ event_type: "step.start", index, step });
const delta = (index, delta) => ({ event_type: "step.delta", index, delta });
const stop = (index) => ({ event_type: "step.stop", index });
const startCall = (index, id, args = {}) =>
  start(index, { type: "function_call", id, name: "stock_v1", arguments: args });
const piece = (index, text) => delta(index, { type: "arguments_delta", arguments: text });
const pieces = (text) => text.match(/.{1,5}/gu);
const streamOf = (...events) => [created, ...events, completed("requires_action")];

/** The events that add up to `interaction(calls)`. */
const eventsOf = (calls) => [
  created,
  { event_type: "interaction.status_update", interaction_id: "v1_scripted", status: "in_progress" },
  start(0, { type: "thought" }),
  ...pieces("Count them.").map((text) =>
    delta(0, { type: "thought_summary", content: { type: "text", text } }),
  ),
  delta(0, { type: "thought_signature", signature: "c2lnbmVk" }),
  stop(0),
  start(1, { type: "model_output" }),
  ...pieces("Noted.").map((text) => delta(1, { type: "text", text })),
  stop(1),
  ...calls.flatMap(({ id, args }, n) => [
    startCall(n + 2, id),
    ...pieces(JSON.stringify(args)).map((text) => piece(n + 2, text)),
    stop(n + 2),
  ]),
  completed(interaction(calls).status),
];

const onWire = (events) =>
  events.map((event) => `event: ${event.event_type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
const DONE = "event: done\ndata: [DONE]\n\n";

describe("through the SDK", () => {
  const turns = [[call("c1", { sku: "A" })], [call("c2", { sku: "A1" })], []];
  const image = { type: "image", mimeType: "image/png", data: "AQI=" } as const;
  const answer = (call_id, more) => ({
    type: "function_result",
    call_id,
    name: "stock_v1",
    ...more,
  });
  const mismatch = answer("c1", {
    is_error: true,
    result: expect.stringContaining("schema_mismatch"),
  });
  const result = answer("c2", {
    result: [
      { type: "text", text: '{"count":731}' },
      { type: "image", mime_type: "image/png", data: "AQI=" },
    ],
  });
  const tools = [
    { type: "function", name: "stock_v1", description: "Count stock.", parameters: input },
  ];

  test("call, mismatch, correction, result", async () => {
    const { client, requests } = await scriptedClient(turns.map((calls) => interaction(calls)));
    const { toolbox, ran } = stock(withContent({ count: 731 }, [image]));
    expect(await loops.whole(client, toolbox)).toBe("Noted.");
    expect(ran).toEqual([{ sku: "A1", limit: 10 }]);
    expect(requests.map((body) => body.tools)).toEqual([tools, tools, tools]);
    expect(requests.slice(1).map((body) => [body.previous_interaction_id, body.input])).toEqual([
      ["v1_scripted", [mismatch]],
      ["v1_scripted", [result]],
    ]);
  });

  test("the same, streamed, and the model gets its signed thoughts back", async () => {
    const script = turns.map((calls) => onWire(eventsOf(calls)) + DONE);
    const { client, requests } = await scriptedClient(script);
    const { toolbox, ran } = stock(withContent({ count: 731 }, [image]));
    expect(await loops.streamed(client, toolbox)).toBe("Noted.");
    expect(ran).toEqual([{ sku: "A1", limit: 10 }]);
    const [first, second] = turns.map((calls) => interaction(calls).steps);
    expect(requests[2].input.slice(1)).toEqual([...first, mismatch, ...second, result]);
  });

  const two = eventsOf([call("c1", { sku: "A1", limit: 25 }), call("c2", { sku: "B2" })]);

  test("a stream that is cut off after any event runs nothing, and each call is told so", async () => {
    const cuts = two.slice(1).map((_, index) => two.slice(0, index + 1));
    const { client } = await scriptedClient([...cuts, two].map(onWire));
    const { toolbox, ran } = stock();
    for (const cut of cuts) {
      const results = await loops.oneStream(client, toolbox);
      expect(results.map(({ call_id, result }) => [call_id, JSON.parse(result).error])).toEqual(
        cut.flatMap(({ step }) => (step?.id ? [[step.id, "arguments_truncated"]] : [])),
      );
    }
    expect(ran).toEqual([]);
    await loops.oneStream(client, toolbox);
    expect(ran).toEqual([
      { sku: "A1", limit: 25 },
      { sku: "B2", limit: 10 },
    ]);
  });

  test("a stream that is cut off at any byte runs nothing", async () => {
    const wire = onWire(streamOf(startCall(0, "c1"), piece(0, '{"sku":"A1"}'), stop(0))).trimEnd();
    const cuts = Array.from(wire, (_, length) => wire.slice(0, length));
    const { client, requests } = await scriptedClient([...cuts, `${wire}\n\n`]);
    const { toolbox, ran } = stock();
    // The SDK throws for half an event.
    for (const _ of cuts) await loops.oneStream(client, toolbox).catch(vi.fn());
    expect([requests.length, ran]).toEqual([cuts.length, []]);
    await loops.oneStream(client, toolbox);
    expect(ran).toHaveLength(1);
  });

  test("a long answer that the SDK continues in a second request is one response", async () => {
    const hop = (sku) => [created, startCall(0, sku), piece(0, `{"sku":"${sku}"}`), stop(0)];
    const first = [...hop("A1"), completed("requires_continuation", { continuation_token: "t" })];
    const script = [first, hop("B2"), first, [...hop("B2"), completed("requires_action")]];
    const { toolbox, ran } = stock();
    const cut = await scriptedClient(script.slice(0, 2).map(onWire));
    await loops.oneStream(cut.client, toolbox).catch(vi.fn());
    expect([cut.requests[1].continuation_token, ran]).toEqual(["t", []]);
    await loops.oneStream((await scriptedClient(script.slice(2).map(onWire))).client, toolbox);
    expect(ran.map(({ sku }) => sku)).toEqual(["A1", "B2"]);
  });
});

test.each([
  ...["requires_action", "completed"].map((status) => [status, undefined]),
  ..."in_progress queued incomplete failed cancelled budget_exceeded requires_continuation new"
    .split(" ")
    .map((status) => [status, "arguments_truncated"]),
])("the status %s gives the error %s", async (status, error) => {
  const calls = [call("c1", { sku: "A1" })];
  for (const response of [
    interaction(calls, status),
    eventsOf(calls).with(-1, completed(status)),
  ]) {
    const { ran, errors } = await respondTo(response);
    expect([ran.length, errors]).toEqual([error ? 0 : 1, [error]]);
  }
});

test("calls that have run, those of an earlier turn and Google's own are left alone", async () => {
  const step = (id, type = "function_call") => ({
    type,
    id,
    name: "stock_v1",
    arguments: { sku: id },
  });
  const steps = [
    step("earlier"),
    { type: "user_input" },
    step("answered"),
    { type: "function_result", call_id: "answered", result: "3" },
    step("remote", "mcp_server_tool_call"),
    step("waiting"),
  ];
  const { ran } = await respondTo({ id: "i", status: "requires_action", steps });
  expect(ran).toEqual([{ sku: "waiting", limit: 10 }]);
});

test("a queued interaction has no calls, and another format's response is refused", async () => {
  expect((await respondTo({ id: "i", status: "queued" })).results).toEqual([]);
  const others = [
    responses.gemini([]),
    { id: "r", ...responses["openai-responses"]([]) },
    [responses.gemini([])],
  ];
  for (const other of others)
    await expect(respondTo(other)).rejects.toMatchObject({ code: "invalid_options" });
});

describe("a stream", () => {
  const sku = piece(0, '{"sku":"A1"}');
  const begun = startCall(0, "c1");

  test.each([
    ["an error", streamOf(begun, sku, stop(0), { event_type: "error" }), "arguments_truncated"],
    ["no first event", streamOf(begun, sku, stop(0)).slice(1), "arguments_truncated"],
    ["a call that never stops", streamOf(begun), "arguments_truncated"],
    ["a piece of no step", streamOf(begun, piece(1, "{}"), stop(0)), "arguments_truncated"],
    [
      "an unknown piece",
      streamOf(begun, delta(0, { type: "new" }), stop(0)),
      "arguments_truncated",
    ],
    ["half its arguments", streamOf(begun, piece(0, '{"sku":"A'), stop(0)), "arguments_truncated"],
    [
      "a repeated key",
      streamOf(begun, piece(0, '{"sku":"A1","sku":"B2"}'), stop(0)),
      "invalid_json",
    ],
    [
      "too long a number",
      streamOf(begun, piece(0, '{"limit":9007199254740993}'), stop(0)),
      "invalid_json",
    ],
    [
      "two sets of arguments",
      streamOf(startCall(0, "c1", { limit: 1 }), sku, stop(0)),
      "invalid_json",
    ],
  ])("with %s runs nothing, also once it is assembled and stored", async (_, events, error) => {
    const stored = JSON.parse(JSON.stringify(await assembleResponse(format, events)));
    expect(stored.steps[0].arguments).toBeTypeOf("object");
    for (const response of [events, stored])
      expect(await respondTo(response)).toMatchObject({ ran: [], errors: [error] });
  });

  test("may interleave its calls, or send one whole", async () => {
    const { ran } = await respondTo(
      streamOf(
        begun,
        startCall(1, "c2"),
        piece(0, '{"sku":'),
        piece(1, '{"sku":"B2"}'),
        piece(0, '"A1"}'),
        startCall(2, "c3", { sku: "C3" }),
        ...[0, 1, 2].map(stop),
      ),
    );
    expect(ran.map(({ sku }) => sku)).toEqual(["A1", "B2", "C3"]);
  });

  test("keeps media, citations and Google's own steps, and its events are not changed", async () => {
    const search = { type: "google_search_call", signature: "c2ln", arguments: { queries: ["a"] } };
    const image = { type: "image", mime_type: "image/png", data: "AQI=" };
    const annotations = [{ type: "url_citation", end_index: 2 }];
    const events = streamOf(
      start(0, { type: search.type, id: "s" }),
      delta(0, search),
      start(1, { type: "model_output", content: [{ type: "text", text: "A" }] }),
      delta(1, { type: "text", text: "1" }),
      delta(1, { type: "text_annotation_delta", annotations }),
      delta(1, image),
    );
    const before = structuredClone(events);
    expect((await assembleResponse(format, events)).steps).toEqual([
      { ...search, id: "s" },
      { type: "model_output", content: [{ type: "text", text: "A1", annotations }, image] },
    ]);
    expect(events).toEqual(before);
  });
});
