import { describe, expect, test } from "vitest";
import * as loops from "./openai-loops.js";
import { name, outcomes, scriptedOpenAI, sse, watchedRun } from "./openai-wire.js";

const server = scriptedOpenAI();
const format = "openai-responses";

const wanted = [{ filter: {}, sku: "A1" }, { sku: "B2" }];
const pieces = [
  ['{"filter":', "{}", ',"sku":"A1"}'],
  ['{"sku"', ':"B2"}'],
];
const reasoning = { type: "reasoning", id: "rs_1", summary: [] };
const items = pieces.map((texts, at) => ({
  type: "function_call",
  id: `fc_${at}`,
  call_id: `call_${at}`,
  name,
  arguments: texts.join(""),
  status: "completed",
}));

const state = (type, status, fields = {}) => ({
  type: `response.${type}`,
  response: { id: "resp_1", object: "response", status, ...fields },
});
const created = state("created", "in_progress", { output: [] });
const completed = (output) => state("completed", "completed", { output });
const incomplete = state("incomplete", "incomplete", {
  incomplete_details: { reason: "max_output_tokens" },
});

const body = [
  created,
  { type: "response.output_item.added", output_index: 0, item: reasoning },
  { type: "response.output_item.done", output_index: 0, item: reasoning },
  ...items.flatMap((item, at) => {
    const [output_index, item_id] = [at + 1, item.id];
    return [
      {
        type: "response.output_item.added",
        output_index,
        item: { ...item, arguments: "", status: "in_progress" },
      },
      ...pieces[at].map((delta) => ({
        type: "response.function_call_arguments.delta",
        output_index,
        item_id,
        delta,
      })),
      {
        type: "response.function_call_arguments.done",
        output_index,
        item_id,
        arguments: item.arguments,
      },
      { type: "response.output_item.done", output_index, item },
    ];
  }),
];
const whole = [...body, completed([reasoning, ...items])];

/** Each is a way to stream the two calls in `wanted`. */
const spellings = {
  OpenAI: whole,
  "an empty output at the end": [...body, completed([])],
  "no output at the end": [...body, completed(undefined)],
  "a call left out at the end": [...body, completed([items[1]])],
  "arguments left out at the end": [
    ...body,
    completed(items.map((item) => ({ ...item, arguments: "{}" }))),
  ],
  "only the end": [created, completed(items)],
  "only done items": [
    created,
    ...body.filter(({ type }) => type === "response.output_item.done"),
    completed([]),
  ],
  "every item at index 0": [...body.map((event) => ({ ...event, output_index: 0 })), completed([])],
  "a new item id in every event": [
    ...body.map((event, at) => ({
      ...event,
      item_id: `i${at}`,
      item: event.item && { ...event.item, id: `i${at}` },
    })),
    completed([]),
  ],
};

const watched = await watchedRun(format);

async function streamed(text: string, { drop = false } = {}) {
  const { run, ran } = watched;
  const answered = server
    .replying([text], { drop })
    .responses.create({ model: "scripted", input: "", stream: true })
    .then((stream) => run.respond(stream));
  const answers = await answered.then(outcomes, (error) => error);
  return { ran: ran.splice(0), answers };
}

describe.each(Object.entries(spellings))("%s", (_, events) => {
  test("is served", async () => {
    expect(await streamed(sse(events))).toEqual({ ran: wanted, answers: ["ok", "ok"] });
  });

  test("runs nothing when it stops or fails after any event, and answers each call begun", async () => {
    const error = { type: "error", code: "server_error", message: "Overloaded." };
    for (let count = 1; count < events.length; count += 1) {
      const sent = events.slice(0, count);
      const begun = new Set(sent.flatMap(({ item }) => item?.call_id ?? []));
      const answers = [...begun].map(() => "arguments_truncated");
      for (const ending of [
        [],
        [incomplete],
        [state("failed", "failed")],
        [error, completed([])],
      ]) {
        expect(await streamed(sse([...sent, ...ending]))).toEqual({ ran: [], answers });
      }
    }
  });
});

test("a call that was never done does not run, though the response is called complete", async () => {
  const { ran, answers } = await streamed(sse([...body.slice(0, 4), completed([])]));
  expect({ ran, answers }).toEqual({ ran: [], answers: ["arguments_truncated"] });
});

test("a call that is done with no arguments does not run, if its tool has fields", async () => {
  const events = [created, completed([{ ...items[0], arguments: "" }])];
  expect(await streamed(sse(events))).toEqual({ ran: [], answers: ["arguments_truncated"] });
});

test("runs nothing when the stream stops at any byte of its last event, or is dropped", async () => {
  const text = sse([...body, completed([])]);
  for (let length = sse(body).length; length < text.trimEnd().length; length += 1) {
    expect((await streamed(text.slice(0, length))).ran).toEqual([]);
  }
  expect(await streamed(sse(body), { drop: true })).toEqual({
    ran: [],
    answers: expect.any(Error),
  });
});

test("the SDK's stream helper is a stream too", async () => {
  const { run, ran } = await watchedRun(format);
  await run.respond(
    server.replying([sse(whole)]).responses.stream({ model: "scripted", input: "" }),
  );
  expect(ran).toEqual(wanted);
});

test("a whole loop answers the streamed response by its id", async () => {
  const { toolbox } = await watchedRun(format);
  const client = server.replying([sse(whole), sse([created, completed([])])]);
  expect(await loops.responses(client, toolbox)).toBe("completed");
  expect(server.requests[1]).toMatchObject({
    previous_response_id: "resp_1",
    input: items.map(({ call_id }) => ({ type: "function_call_output", call_id, output: "Done." })),
  });
});
