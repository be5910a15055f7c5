import { describe, expect, test } from "vitest";
import { assembleResponse } from "../../runtime/index.js";
import { object } from "./support.js";
import * as loops from "./openai-loops.js";
import { name, outcomes, scriptedOpenAI, sse, watchedRun } from "./openai-wire.js";

const server = scriptedOpenAI();
const format = "openai-chat";

const chunk = (delta, finish_reason: string | null = null, index = 0) => ({
  id: "chatcmpl-1",
  object: "chat.completion.chunk",
  choices: [{ index, delta, finish_reason }],
});
const call = (fields, called, reason?) =>
  chunk({ tool_calls: [{ ...fields, function: called }] }, reason);
const head = (fields, args: unknown = "") =>
  call({ ...fields, type: "function" }, { name, arguments: args });
const more = (fields, args, reason?) => call(fields, { arguments: args }, reason);
const end = (reason = "tool_calls") => chunk({}, reason);
const usage = { prompt_tokens: 9, completion_tokens: 7, total_tokens: 16 };

const wanted = [{ filter: {}, sku: 'A"}1' }, { sku: "B2" }];
// One piece is `{}`, which would pass for a whole call.
const pieces = [
  ['{"filter":', "{}", ',"sku":"A\\', '"}', '1"}'],
  ['{"sku"', ':"B2"}'],
];
const [first, second] = pieces.map((texts) => texts.join(""));
const each = (spell) => pieces.flatMap((texts, index) => spell(texts, index, `call_${index}`));
const inPieces = (opening, following) =>
  each((texts, index, id) => [
    head(opening(index, id)),
    ...texts.map((text) => more(following(index, id), text)),
  ]);
const openai = inPieces(
  (index, id) => ({ index, id }),
  (index) => ({ index }),
);

/** Each is a way to stream the two calls in `wanted`. */
const spellings = {
  OpenAI: [chunk({ role: "assistant", content: null }), ...openai, end()],
  "a first chunk with no choices": [{ choices: [], prompt_filter_results: [] }, ...openai, end()],
  "stop after calls": [...openai, end("stop")],
  "interleaved calls": [
    head({ index: 0, id: "a" }),
    head({ index: 1, id: "b" }),
    ...pieces[0].flatMap((text, at) => [
      more({ index: 0 }, text),
      more({ index: 1 }, pieces[1][at]),
    ]),
    end(),
  ],
  "Ollama: whole calls, all at index 0": [
    head({ index: 0, id: "a" }, first),
    head({ index: 0, id: "b" }, second),
    end(),
  ],
  "Ollama: whole calls with no index": [
    head({ id: "a" }, first),
    head({ id: "b" }, second),
    end("stop"),
  ],
  "whole calls with no index or id": [head({ id: "" }, first), head({}, second), end()],
  "pieces with no index": [
    ...inPieces(
      (_, id) => ({ id }),
      () => ({}),
    ),
    end(),
  ],
  "pieces all at index 0": [
    ...inPieces(
      (_, id) => ({ index: 0, id }),
      () => ({ index: 0, id: "" }),
    ),
    end(),
  ],
  "one id for every call": [
    ...inPieces(
      (index) => ({ index, id: "0" }),
      (index) => ({ index, id: "0" }),
    ),
    end(),
  ],
  "LiteLLM: indexes from 1, and the id on every delta": [
    ...inPieces(
      (index, id) => ({ index: index + 1, id }),
      (index, id) => ({ index: index + 1, id }),
    ),
    end(),
  ],
  "LiteLLM: the arguments once more at the end": [
    ...openai,
    head({ index: 0, id: "call_0" }, first),
    head({ index: 1, id: "call_1" }, JSON.stringify(second)),
    end(),
  ],
  "arguments as objects": [
    ...wanted.map((args, index) => head({ index, id: `c${index}` }, args)),
    end(),
  ],
  "the id and name on every delta": [
    ...each((texts, index, id) => texts.map((text) => head({ index, id }, text))),
    end(),
  ],
  "the name and a new id on every delta": [
    ...each((texts, index) =>
      [...texts, ""].map((text, at) => head({ index, id: `c${index}${at}` }, text)),
    ),
    end("stop"),
  ],
  "a name in pieces": [
    ...each((texts, index, id) => [
      call({ index, id }, { name: "stock" }),
      call({ index }, { name: "_v1", arguments: texts.join("") }),
    ]),
    end(),
  ],
  "{} before the arguments": [
    ...each((texts, index, id) => [
      head({ index, id }, "{}"),
      ...texts.map((text) => more({ index }, text)),
    ]),
    end(),
  ],
  "vLLM: the last piece with the finish reason": [
    ...openai.slice(0, -1),
    call({ index: 1, id: "call_1" }, { name, arguments: pieces[1][1] }, "tool_calls"),
  ],
  "TGI: a call with no list around it": [
    ...openai.map(({ choices: [{ delta }] }) => chunk({ tool_calls: delta.tool_calls[0] })),
    end("eos_token"),
  ],
};

const withFields = await watchedRun(format);

async function streamed(body: string, { watched = withFields, drop = false } = {}) {
  const { run, ran } = watched;
  const client = server.replying([body], { drop });
  const answered = client.chat.completions
    .create({ model: "scripted", messages: [], stream: true })
    .then((stream) => run.respond(stream));
  const answers = await answered.then(outcomes, (error) => error);
  return { ran: ran.splice(0), answers };
}

describe.each(Object.entries(spellings))("%s", (_, chunks) => {
  test("is served", async () => {
    const body = `${sse([...chunks, { choices: [], usage }])}data: [DONE]\n\n`;
    expect(await streamed(body)).toEqual({ ran: wanted, answers: ["ok", "ok"] });
  });

  test("runs nothing when it stops after any chunk, or ends in length", async () => {
    for (let count = 1; count < chunks.length; count += 1) {
      for (const ending of [[], [end("length")], [end("length"), end("stop")]]) {
        const { ran, answers } = await streamed(sse([...chunks.slice(0, count), ...ending]));
        expect(ran).toEqual([]);
        expect(answers.filter((code) => code !== "arguments_truncated")).toEqual([]);
      }
    }
  });
});

test("runs nothing when the stream stops at any byte before its end", async () => {
  const body = sse([head({ index: 0, id: "a" }), more({ index: 0 }, second), end()]);
  for (let length = 0; length < body.trimEnd().length; length += 1) {
    expect((await streamed(body.slice(0, length))).ran).toEqual([]);
  }
  expect((await streamed(body)).ran).toEqual([wanted[1]]);
});

test("a dropped connection or an error event is thrown, and nothing runs", async () => {
  const failed = { ran: [], answers: expect.any(Error) };
  expect(await streamed(sse(openai), { drop: true })).toEqual(failed);
  expect(await streamed(sse([...openai, { error: { message: "overloaded" } }]))).toEqual(failed);
});

describe("a server that reports a cut-off as a normal end", () => {
  const begun = head({ index: 0, id: "a" });
  const refused = { ran: [], answers: ["arguments_truncated"] };

  test("runs no call with less than its arguments, wherever the cut is", async () => {
    for (let length = 0; length < first.length; length += 1) {
      const chunks = [begun, more({ index: 0 }, first.slice(0, length)), end()];
      expect(await streamed(sse(chunks))).toEqual(refused);
    }
  });

  test("is not believed when it fills in {} with the finish reason", async () => {
    expect(await streamed(sse([begun, more({ index: 0 }, "{}", "tool_calls")]))).toEqual(refused);
  });

  test("serves a {} that the model wrote, and no arguments for a tool with no fields", async () => {
    const served = { ran: [{}], answers: ["ok"] };
    expect(await streamed(sse([begun, more({ index: 0 }, "{}"), end()]))).toEqual(served);
    const watched = await watchedRun(format, object({}));
    expect(await streamed(sse([begun, end()]), { watched })).toEqual(served);
  });
});

describe("calls with no ids, all at index 0", () => {
  const at = { index: 0, id: "" };
  const split = [head(at, pieces[1][0]), more(at, pieces[1][1])];
  test.each([
    ["pieces, then the whole", [...split, head(at, second)], [wanted[1]], ["ok", "tool_error"]],
    ["the whole twice", [head(at, second), head(at, second)], [wanted[1]], ["ok", "tool_error"]],
    [
      "two calls, then the first again",
      [head(at, first), ...split, head(at, first)],
      wanted,
      ["ok", "ok", "tool_error"],
    ],
    [
      "a second call cut after its name",
      [...split, head(at)],
      [wanted[1]],
      ["ok", "arguments_truncated"],
    ],
    [
      "a second call with its name first",
      [head(at, first), head(at), more(at, second)],
      wanted,
      ["ok", "ok"],
    ],
    ["{}, then a name", [head(at, "{}"), head(at)], [], ["arguments_truncated"]],
    [
      "{}, a name, then arguments",
      [head(at, "{}"), head(at), more(at, second)],
      [],
      ["invalid_json"],
    ],
  ])("%s", async (_, chunks, ran, answers) => {
    expect(await streamed(sse([...chunks, end()]))).toEqual({ ran, answers });
  });
});

test("a null finish reason is served in a whole response, and not in the SDK's snapshot", async () => {
  const { run, ran } = await watchedRun(format);
  const request = { model: "scripted", messages: [] };
  const stream = server
    .replying([sse([head({ index: 0, id: "a" }, second)])])
    .chat.completions.stream(request);
  const snapshots = [];
  stream.on("chunk", (_, snapshot) => snapshots.push(snapshot));
  await expect(stream.done()).rejects.toThrow();
  expect(outcomes(await run.respond(snapshots[0]))).toEqual(["arguments_truncated"]);

  const tool_calls = [second, "", '{"sku":"B'].map((text, id) => ({
    id: `c${id}`,
    function: { name, arguments: text },
  }));
  const whole = {
    object: "chat.completion",
    choices: [{ finish_reason: null, message: { tool_calls } }],
  };
  const response = await server.replying([whole]).chat.completions.create(request);
  expect(outcomes(await run.respond(response))).toEqual([
    "ok",
    "arguments_truncated",
    "arguments_truncated",
  ]);
  expect(ran).toEqual([wanted[1]]);
});

test("a call that follows a finish reason needs an end of its own", async () => {
  const chunks = [head({ index: 0, id: "a" }, first), end(), head({ index: 1, id: "b" }, second)];
  expect((await streamed(sse(chunks))).ran).toEqual([]);
  expect((await streamed(sse([...chunks, end()]))).ran).toEqual(wanted);
});

test.each([
  [
    "arguments that grow",
    [
      head({ index: 0, id: "a" }, { sku: "B2" }),
      head({ index: 0, id: "a" }, { sku: "B2", count: 1 }),
    ],
  ],
  ["{} and arguments with no id", [head({}, "{}"), head({}, second)]],
  ["parameters", [call({ index: 0, id: "a" }, { name, parameters: { sku: "B2" } })]],
  ["an integer that the SDK rounded", [head({ index: 0, id: "a" }, { count: 2 ** 60 })]],
])("%s: the call is refused", async (_, chunks) => {
  expect(await streamed(sse([...chunks, end()]))).toEqual({ ran: [], answers: ["invalid_json"] });
});

test("a whole loop sends back the message that the chunks add up to", async () => {
  const extra_content = { google: { thought_signature: "c2ln" } };
  const chunks = [
    chunk({ role: "assistant", reasoning_content: "Look ", reasoning_details: [{ n: 1 }] }),
    chunk({ role: "assistant", reasoning_content: "it up.", reasoning_details: [{ n: 2 }] }),
    head({ index: 0, id: "a", extra_content }),
    ...pieces[1].map((text) => more({ index: 0, id: null }, text)),
    end(),
  ];
  const last = [chunk({ content: "Sev" }), chunk({ content: "en." }), end("stop")];
  const { toolbox } = await watchedRun(format);
  expect(await loops.chat(server.replying([sse(chunks), sse(last)]), toolbox)).toBe("Seven.");
  expect(server.requests[1].messages.slice(1)).toEqual([
    {
      role: "assistant",
      content: null,
      reasoning_content: "Look it up.",
      reasoning_details: [{ n: 1 }, { n: 2 }],
      tool_calls: [
        { id: "a", type: "function", function: { name, arguments: second }, extra_content },
      ],
    },
    { role: "tool", tool_call_id: "a", content: "Done." },
  ]);
});

test("the SDK's stream helper is a stream too", async () => {
  const { run, ran } = await watchedRun(format);
  const client = server.replying([sse(spellings.OpenAI)]);
  await run.respond(client.chat.completions.stream({ model: "scripted", messages: [] }));
  expect(ran).toEqual(wanted);
});

test("choices stay apart, usage is kept, and a custom tool's input is joined", async () => {
  const custom = (fields) => chunk({ tool_calls: [{ index: 0, ...fields }] });
  const response = await assembleResponse(format, [
    chunk({ content: "Other." }, "stop", 1),
    custom({ id: "a", type: "custom", custom: { name: "shell", input: "{}" } }),
    custom({ custom: { input: "{}" } }),
    end(),
    { choices: [], usage },
  ]);
  expect(response).toMatchObject({
    usage,
    choices: [
      { message: { tool_calls: [{ id: "a", type: "custom", custom: { input: "{}{}" } }] } },
      { message: { content: "Other." } },
    ],
  });
});

test.each([[[{ type: "message_start" }]], [[{ choices: [{ message: {} }] }]]])(
  "%j is not a Chat stream",
  async (events) => {
    await expect(assembleResponse(format, events)).rejects.toMatchObject({
      code: "invalid_options",
    });
  },
);
