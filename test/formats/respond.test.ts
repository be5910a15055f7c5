import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { failure } from "../../runtime/call/result.js";
import { FORMATS } from "../../runtime/core/catalog.js";
import { respond, withContent } from "../../runtime/providers/index.js";
import { ToolError } from "../../runtime/core/signals.js";
import { PROVIDERS, responses } from "./responses.js";
import { answer, portGiving } from "./support.js";
import { toolboxWith } from "./toolbox.js";

const call = (id, name = "stock") => ({ id, name, args: { id } });
const chat = responses["openai-chat"];

test.each([
  ["openai-chat", ["length", "content_filter", null]],
  ["openai-responses", ["incomplete", "failed", "in_progress"]],
  [
    "anthropic",
    ["max_tokens", "schema_enforcement_failed", "model_context_window_exceeded", "refusal", null],
  ],
  ["gemini", ["MAX_TOKENS", "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "SAFETY"]],
  ["bedrock", ["max_tokens", "malformed_tool_use", "guardrail_intervened"]],
])("%s: no call of a cut-off response runs, and each is answered", async (format, reasons) => {
  for (const reason of reasons) {
    const port = portGiving({ result: 1 });
    const otherTools = vi.fn();
    const response = responses[format]([call("a"), call("b", "theirs")], reason);
    const messages = await respond(format, response, port, { otherTools });
    expect(JSON.stringify(messages).match(/arguments_truncated/g)).toHaveLength(2);
    expect(port.dispatch).not.toHaveBeenCalled();
    expect(otherTools).not.toHaveBeenCalled();
    expect(port.report).toHaveBeenCalledTimes(2);
  }
});

test("a call that is itself marked unfinished does not run", async () => {
  const port = portGiving({ result: 1 });
  const item = { type: "function_call", name: "stock", arguments: "", status: "incomplete" };
  await respond("openai-responses", { output: [item] }, port);
  await respond("gemini", responses.gemini([{ ...call("a"), willContinue: true }]), port);
  expect(port.dispatch).not.toHaveBeenCalled();
  expect(port.report).toHaveBeenCalledTimes(2);
});

describe.each(PROVIDERS)("%s", (format) => {
  test("a response with no calls needs no messages", async () => {
    expect(await respond(format, responses[format]([]), portGiving({}))).toEqual([]);
  });

  test("calls with repeated or missing ids each run, and are answered in order", async () => {
    const port = portGiving({});
    port.dispatch.mockImplementation(async () => ({
      ok: true,
      result: `n${port.dispatch.mock.calls.length}`,
    }));
    const messages = await respond(
      format,
      responses[format]([call("x"), { ...call("x"), args: {} }, call(undefined)]),
      port,
    );
    expect(JSON.stringify(messages).match(/n\d/g)).toEqual(["n1", "n2", "n3"]);
    expect(port.dispatch.mock.calls.map(([sent]) => sent.id)).toEqual(["x", "x", undefined]);
  });
});

test.each([1, 3])("runs %i calls at once, and answers in call order", async (concurrency) => {
  let [running, most] = [0, 0];
  const port = portGiving({});
  port.dispatch.mockImplementation(async ({ id }) => {
    most = Math.max(most, (running += 1));
    for (let turn = Number(id); turn > 0; turn -= 1) await nextTurn();
    running -= 1;
    return { ok: true, result: id };
  });
  const ids = ["5", "4", "3", "2", "1"];
  const messages = await respond("openai-chat", chat(ids.map((id) => call(id))), port, {
    concurrency,
  });
  expect(messages.map((message) => [message.tool_call_id, message.content])).toEqual(
    ids.map((id) => [id, id]),
  );
  expect(most).toBe(concurrency);
});

test.each([
  ["openai-chat", chat([]).choices[0].message, {}],
  ["openai-chat", responses.anthropic([]), {}],
  ["anthropic", responses.anthropic([]).content, {}],
  ["gemini", responses.gemini([call("a")]).candidates[0].content, {}],
  ["gemini", Promise.resolve(responses.gemini([call("a")])), {}],
  ["bedrock", undefined, {}],
  ["openai-chat", { choices: [{ delta: {}, finish_reason: null }] }, {}],
  ["openai-responses", responses.bedrock([call("a")]), {}],
  ["anthropic", chat([call("a")]).choices[0].message, {}],
  ["mcp", { type: "tool_use", name: "stock", input: { sku: "A1" } }, {}],
  ["mcp", { name: "stock", args: { sku: "A1" } }, {}],
  ["openai-chat", chat([]), { concurrency: 0 }],
])("%s: a mistake of the application's throws", async (format, response, options) => {
  await expect(respond(format, response, portGiving({}), options)).rejects.toMatchObject({
    code: "invalid_options",
  });
});

test("a prompt that Gemini blocked has no calls", async () => {
  expect(
    await respond("gemini", { promptFeedback: { blockReason: "SAFETY" } }, portGiving({})),
  ).toEqual([]);
});

describe("the application's other tools", () => {
  const mixed = chat([call("a", "theirs"), call("b")]);

  test("can be left alone", async () => {
    const messages = await respond("openai-chat", mixed, portGiving({ result: 1 }), {
      otherTools: "skip",
    });
    expect(messages).toEqual([{ role: "tool", tool_call_id: "b", content: "1" }]);
  });

  test.each([
    [() => ({ fine: true }), '{"fine":true}'],
    [() => withContent(undefined, [{ type: "text", text: "Fine." }]), "Fine."],
    [() => Promise.reject(new ToolError("Sold out.")), expect.stringContaining("Sold out.")],
    [
      () => Promise.reject(new Error("secret")),
      expect.stringMatching(/^(?!.*secret).*handler_error/),
    ],
  ])("can be answered in their turn", async (otherTools, content) => {
    const messages = await respond("openai-chat", mixed, portGiving({ result: 1 }), { otherTools });
    expect(messages.map((message) => message.content)).toEqual([content, "1"]);
  });

  test("do not start once the signal has aborted", async () => {
    const controller = new AbortController();
    const otherTools = vi.fn(() => controller.abort());
    const options = { otherTools, signal: controller.signal, concurrency: 1 };
    const both = chat([call("a", "theirs"), call("b", "theirs")]);
    const messages = await respond("openai-chat", both, portGiving({}), options);
    expect(otherTools).toHaveBeenCalledTimes(1);
    expect(messages[1].content).toContain("cancelled before it started");
  });

  test("keep their namespace, and their failures are not counted as ours", async () => {
    const onEvent = vi.fn();
    const run = await toolboxWith({ type: "object" }, { onEvent }).start({ format: "anthropic" });
    const block = { type: "tool_use", id: "a", name: "stock_v1", input: {}, toolset_name: "crm" };
    const otherTools = vi.fn(() => Promise.reject(new Error("down")));
    const [{ content }] = await run.respond({ content: [block] }, { otherTools });
    expect(otherTools.mock.calls[0][0]).toMatchObject({ name: "stock_v1", namespace: "crm" });
    expect(content).toMatchObject([{ is_error: true, toolset_name: "crm" }]);
    expect(onEvent.mock.calls).toMatchObject([[{ error: "handler_error", tool: undefined }]]);
  });

  test("are never taken for ours because they share a name, nor are the provider's own", async () => {
    const port = portGiving({});
    const item = {
      type: "function_call",
      call_id: "a",
      name: "stock",
      namespace: "crm",
      arguments: "{}",
    };
    const [{ output }] = await respond("openai-responses", { output: [item] }, port);
    expect(output).toContain("unknown_tool");
    const content = [{ toolUse: { name: "stock", type: "server_tool_use" } }];
    expect(await respond("bedrock", { output: { message: { content } } }, port)).toEqual([]);
    expect(
      await respond("anthropic", { content: [{ type: "server_tool_use", name: "stock" }] }, port),
    ).toEqual([]);
    expect(port.dispatch).not.toHaveBeenCalled();
  });
});

test("a failure is told compactly", async () => {
  const details = [{ path: "a", message: "a is missing." }];
  const refused = failure("schema_mismatch", {
    tool: "stock",
    message: "a is missing.",
    details,
    hint: "Send a.",
  });
  const [{ content }] = await answer("openai-chat", refused);
  expect(content).toBe('{"error":"schema_mismatch","message":"a is missing.","hint":"Send a."}');
});

const cyclic: Record<string, unknown> = {};
cyclic.self = cyclic;

test.each([
  { result: 1n },
  { result: cyclic },
  { result: () => 1 },
  { result: new Map([["a", 1]]) },
  { result: new Response("unread") },
  { result: new Error("returned") },
  {
    result: (async function* () {
      yield 1;
    })(),
  },
  { result: 1, content: [{ type: "image", mimeType: "image/png", data: "not base64!" }] },
  { result: 1, content: [{ type: "image_url", url: "a.png" }] },
  { result: 1, content: [{ type: "resource_link", uri: "file:///a" }] },
  { result: 1, content: [{ type: "resource", resource: { uri: "file:///a" } }] },
])("a result that cannot be sent becomes result_invalid", async (outcome) => {
  for (const format of FORMATS) {
    expect(JSON.stringify(await answer(format, outcome))).toContain("result_invalid");
  }
  const port = portGiving(outcome);
  await respond("openai-chat", chat([call("a")]), port);
  expect(port.report.mock.calls[0][1].cause).toBeInstanceOf(Error);
});

test.each([
  [undefined, "Done."],
  ["", '""'],
  [null, "null"],
  ["plain", "plain"],
])("the result %j is never blank", async (result, text) => {
  const [{ content }] = await answer("bedrock", { result });
  expect(content[0].toolResult.content).toEqual([{ text }]);
});

test.each(FORMATS)("%s: half of a surrogate pair is never sent", async (format) => {
  const withEnding = (end) => [
    { result: `a${end}` },
    { result: { [end]: [end, `\\${end}`] } },
    { content: [{ type: "text", text: end }] },
    failure("tool_error", { message: end, hint: "Stop." }),
  ];
  const sent = (end) => Promise.all(withEnding(end).map((outcome) => answer(format, outcome)));
  expect(await sent("😀".slice(0, 1))).toEqual(await sent("\ufffd"));
});

test("whole pairs, and text that only looks like an escape, are kept", async () => {
  const [{ content }] = await answer("openai-chat", { result: "😀 \\ud83d" });
  expect(content).toBe("😀 \\ud83d");
});

test("base64 is sent padded and on one line", async () => {
  const content = [{ type: "image", mimeType: "image/png", data: "iVBO\r\nRw0KGgo\n" }];
  const [{ output }] = await answer("openai-responses", { content });
  expect(output[0].image_url).toBe("data:image/png;base64,iVBORw0KGgo=");
});
