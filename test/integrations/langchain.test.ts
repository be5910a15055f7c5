import { AIMessage, AIMessageChunk, HumanMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { beforeEach, expect, test, vi } from "vitest";
import { respond, toMiddleware, toTools } from "../../dist/runtime/integrations/langchain.js";
import { generateProject, newTicket, oldTicket, PIXEL } from "./project.js";

const { createToolbox, handlers, seen } = await (await generateProject()).load("app.js");
const events = [];
const toolbox = createToolbox({ handlers, onEvent: (event) => void events.push(event) });
const run = await toolbox.start({ agent: "desk", pins: { ticket: 2, issue_read: 1, act: 1 } });
const [act, , ticket] = toTools(run, { context: "ann", neverStreamed: true });
beforeEach(() => [seen, events].forEach((list) => list.splice(0)));

const call = (name, args, id = "c1") => ({ type: "tool_call", name, args, id });
const saying = (tool_calls, more = {}) => new AIMessage({ content: "", tool_calls, ...more });
const errorOf = (message) => message.status === "error" && JSON.parse(message.content).error;

/** As the tool nodes of LangGraph and `createAgent` do it. */
const [, , wary] = toTools(run);
const likeToolNode = (message) =>
  Promise.all(
    message.tool_calls.map((each) => wary.invoke(each, { state: { messages: [message] } })),
  );

const WAYS = [
  ["tools", likeToolNode],
  ["respond", (message) => respond(run, message)],
];

test.each(WAYS)("%s completes a loop: call, mismatch, correction, result", async (_way, answer) => {
  const model = fakeModel()
    .respondWithTools([call("ticket_v2", oldTicket, "c1")])
    .respondWithTools([call("ticket_v2", newTicket, "c2")])
    .respond((history) => new AIMessage(`Opened ${history.at(-1).text}`));
  const bound = model.bindTools(toTools(run));
  const messages = [new HumanMessage("Go.")];
  do {
    const message = await bound.invoke(messages);
    messages.push(message, ...(await answer(message)));
  } while (messages.at(-1).type === "tool");

  const [mismatch, result] = messages.filter(({ type }) => type === "tool");
  expect(mismatch).toMatchObject({ tool_call_id: "c1", artifact: { http_status: 400 } });
  expect(errorOf(mismatch)).toBe("schema_mismatch");
  expect(JSON.parse(mismatch.content).hint).toContain("details");
  expect(result).toMatchObject({ status: "success", name: "ticket_v2", tool_call_id: "c2" });
  expect(messages.at(-1).text).toBe('Opened {"id":"T1","queue":"it"}');
  expect(seen).toEqual([{ tool: "ticket", args: newTicket, version: 2 }]);
});

test("shows the model what the run was drawn with", async () => {
  const strict = await toolbox.start({ format: "openai-chat", strict: true });
  const shown = toTools(strict)[2];
  await shown.invoke({ ...newTicket, tag: null });
  expect(seen[0].args).toEqual(newTicket);
  expect(convertToOpenAITool(shown, { strict: true })).toEqual(strict.tools[2]);
});

const whole = [call("ticket_v2", newTicket)];
const streamed = (...pieces) =>
  pieces
    .map((args, at) => ({ index: 0, args, ...(at === 0 && { id: "c1", name: "ticket_v2" }) }))
    .map((chunk) => new AIMessageChunk({ content: "", tool_call_chunks: [chunk] }))
    .reduce((all, chunk) => all.concat(chunk));
const rawCall = (text) => ({ id: "c1", function: { name: "ticket_v2", arguments: text } });
const cutOff = [
  ...[
    { finish_reason: "length" },
    { finish_reason: "a_word_of_its_own" },
    { finish_reason: "stop", normalized_finish_reason: "refusal" },
    { normalized_finish_reason: "other" },
    { status: "incomplete" },
    { stop_reason: "max_tokens" },
    { finishReason: "MAX_TOKENS" },
    { stopReason: "malformed_tool_use" },
    { messageStop: { stopReason: "max_tokens" } },
    { done_reason: "length" },
  ].map((response_metadata) => saying(whole, { response_metadata })),
  saying(whole, { additional_kwargs: { stop_reason: "max_tokens" } }),
  streamed('{"title":"VPN",', '"details":"Do not sh'),
  // As createAgent leaves them, with no reason: from OpenAI's Chat and Responses, and Anthropic.
  saying(whole, { additional_kwargs: { tool_calls: [rawCall('{"title":"VP')] } }),
  saying(whole, {
    additional_kwargs: { __openai_function_call_ids__: { c1: "fc" } },
    response_metadata: { model_provider: "openai" },
  }),
  saying(whole, { content: [{ type: "tool_use", id: "c1", input: '{"title":"VP' }] }),
];

test.each(WAYS)("%s never runs a call that was cut off, and counts it", async (_way, answer) => {
  for (const message of cutOff) {
    expect((await answer(message)).map(errorOf)).toEqual(["arguments_truncated"]);
  }
  expect(seen).toEqual([]);
  const counted = { error: "arguments_truncated", tool: "ticket", schema_version: 2 };
  expect(events).toMatchObject(cutOff.map(() => counted));
});

test.each(WAYS)("%s runs a call that ended well", async (_way, answer) => {
  const reasons = ["tool_calls", "tool_use", "STOP", "eos_token", "COMPLETE", "stopstop"];
  for (const finish_reason of reasons) {
    await answer(saying(whole, { response_metadata: { finish_reason } }));
  }
  await answer(streamed('{"title":"VPN",', '"details":"Down."}'));
  expect(seen).toHaveLength(reasons.length + 1);
});

test("respond answers unparsed calls, and can leave other tools alone", async () => {
  const invalid_tool_calls = [
    { name: "ticket_v2", args: "{title: 1}", id: "c2" },
    { name: "ticket_v2", id: "c3" },
  ];
  const message = saying([call("mine", {})], { invalid_tool_calls });
  const errors = ["unknown_tool", "invalid_json", "arguments_truncated"];
  expect((await respond(run, message)).map(errorOf)).toEqual(errors);
  expect((await respond(run, message, { otherTools: "skip" })).map(errorOf)).toEqual(
    errors.slice(1),
  );
});

test("respond serves older names only when asked to, and as routing allows", async () => {
  const message = saying([call("ticket_v1", oldTicket), call("get_issue", { number: 7 })]);
  const refused = await respond(run, message, { otherTools: "skip" });
  expect(refused.map(errorOf)).toEqual(["unknown_schema_version", "unknown_tool"]);
  const [old, merged] = await respond(run, message, { olderNames: toolbox });
  expect(old.artifact.result).toEqual({ id: "T1" });
  expect(merged.artifact.result).toEqual({ method: "get", number: 7 });
  expect(events.at(-1)).toMatchObject({ agent: "desk", tool: "get_issue", ok: true });

  toolbox.setRouting({ ticket: { 1: { killed: "permanent" } } });
  const [killed] = await respond(run, message, { olderNames: toolbox });
  toolbox.setRouting({});
  expect(errorOf(killed)).toBe("schema_version_killed");
});

test("the middleware supplies a tool for an older name, and for no other", async () => {
  const { tools, wrapToolCall } = toMiddleware(run, { olderNames: toolbox, neverStreamed: true });
  expect(tools.map(({ name }) => name)).toEqual(["act_v1", "issue_read_v1", "ticket_v2"]);
  const send = (toolCall) => wrapToolCall({ toolCall }, ({ tool }) => tool?.invoke(toolCall));
  expect((await send(call("ticket_v1", oldTicket))).artifact.result).toEqual({ id: "T1" });
  expect(send(call("mine", {}))).toBeUndefined();
});

test("carries context, the signal and callbacks", async () => {
  const callbacks = [{ handleToolStart: vi.fn(), handleToolEnd: vi.fn(), awaitHandlers: true }];
  const context = await act.invoke(call("act_v1", { do: "context" }), { callbacks });
  expect(context.artifact.result).toEqual({ context: "ann", agent: "desk" });
  await vi.waitFor(() => expect(callbacks[0].handleToolEnd).toHaveBeenCalledOnce());

  const controller = new AbortController();
  const waiting = act.invoke(call("act_v1", { do: "wait" }), { signal: controller.signal });
  await vi.waitFor(() => expect(seen).toEqual(["waiting"]), { timeout: 10_000 });
  controller.abort();
  await waiting;
  expect(seen).toEqual(["waiting", "aborted"]);
});

test.each([
  ["anthropic", expect.arrayContaining([{ type: "image", mimeType: "image/png", data: PIXEL }])],
  [
    "openai-responses",
    expect.arrayContaining([{ type: "input_image", image_url: `data:image/png;base64,${PIXEL}` }]),
  ],
  ["bedrock", expect.stringContaining("image/png content, which cannot be shown")],
])("gives an image to %s as its package can send it", async (format, content) => {
  const message = saying([call("act_v2", { do: "image" })]);
  expect(await respond(await toolbox.start({ format }), message)).toMatchObject([{ content }]);
});

test.each(WAYS)(
  "%s refuses text that was mended, but takes edited arguments",
  async (_way, answer) => {
    const sentAs = (text) => saying(whole, { additional_kwargs: { tool_calls: [rawCall(text)] } });
    expect((await answer(sentAs("{title: 1}"))).map(errorOf)).toEqual(["invalid_json"]);
    await answer(sentAs('{"title":"Before the edit"}'));
    expect(seen).toEqual([{ tool: "ticket", args: newTicket, version: 2 }]);
  },
);

test("with bare arguments, returns content or throws", async () => {
  expect(await ticket.invoke(newTicket)).toBe('{"id":"T1","queue":"it"}');
  await expect(ticket.invoke(oldTicket)).rejects.toMatchObject({
    message: expect.stringContaining("details"),
    cause: { error: "schema_mismatch" },
  });
});

test("arguments that look like a call stay arguments", async () => {
  const nested = call("ticket_v2", { type: "tool_call", args: newTicket });
  expect(errorOf(await ticket.invoke(nested))).toBe("schema_mismatch");
});
