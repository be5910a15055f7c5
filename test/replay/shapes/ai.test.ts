// Messages that the AI SDK wrote, rewritten and given back to it.
import {
  convertToModelMessages,
  generateText,
  readUIMessageStream,
  simulateReadableStream,
  streamText,
  validateUIMessages,
} from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { beforeEach, describe, expect, test } from "vitest";
import { approvalResponse, prepareCall, toTools } from "../../../dist/runtime/integrations/ai.js";
import { payProject, REFUSED, throughJson, V1, V2 } from "./project.js";

const { ran, runAt, migrate } = await payProject();
beforeEach(() => void ran.splice(0));
const [older, newer] = [await runAt(1), await runAt(2)];
const approve = { pay: true };

function modelThatCalls(...calls) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const content = calls.map(({ name, args }, index) => ({
    type: "tool-call",
    toolCallId: `c${index}`,
    toolName: name,
    input: JSON.stringify(args),
  }));
  const finishReason = { unified: calls.length > 0 ? "tool-calls" : "stop" };
  const chunks = [...content, { type: "finish", finishReason, usage }];
  return new MockLanguageModelV3({
    doGenerate: async () => ({ content, finishReason, usage, warnings: [] }),
    doStream: async () => ({ stream: simulateReadableStream({ chunks }) }),
  });
}

async function modelMessages(tools, calls, options = {}) {
  const model = modelThatCalls(...calls);
  const { response } = await generateText({ model, tools, prompt: "Go.", ...options });
  return throughJson([{ role: "user", content: "Go." }, ...response.messages]);
}

async function uiMessages(tools, calls, options = {}) {
  const result = streamText({ model: modelThatCalls(...calls), tools, prompt: "Go.", ...options });
  const stream = result.toUIMessageStream({ generateMessageId: () => "m" });
  let last;
  for await (last of readUIMessageStream({ stream }));
  return throughJson([last]);
}

/** The outputs that the model is sent when the conversation goes on. */
async function goOn(tools, messages, options = {}) {
  const model = modelThatCalls();
  await generateText({ model, tools, messages, ...options });
  return model.doGenerateCalls[0].prompt
    .flatMap(({ role, content }) => (role === "tool" ? content : []))
    .map(({ output }) => output);
}

const dynamic = (tools) =>
  Object.fromEntries(
    Object.entries(tools).map(([name, tool]) => [name, { ...tool, type: "dynamic" }]),
  );

test.each([
  ["model messages", modelMessages, (tools) => tools],
  ["UI messages", uiMessages, (tools) => tools],
  ["dynamic UI parts", uiMessages, dynamic],
])("%s become what a run on the new version stores", async (_, store, wrap) => {
  const before = await store(wrap(toTools(older)), [V1]);
  const given = structuredClone(before);
  // A warning is a record of what was said at the time.
  const stored = JSON.stringify(await store(wrap(toTools(newer)), [V2]));
  const after = JSON.parse(stored.replace("pay v2 is deprecated", "pay v1 is deprecated"));
  expect(migrate(given)).toEqual({ messages: after, upgraded: 1, left: [] });
  expect(given).toEqual(before);
});

test("under plain, the version beside a stored result counts before the pin", async () => {
  const tools = toTools(await runAt(2, { scheme: "plain" }));
  const messages = await uiMessages(tools, [{ ...V2, name: "pay" }]);
  expect(migrate(messages, { scheme: "plain" })).toEqual({ messages, upgraded: 0, left: [] });
});

test("a part that failed or was denied stays, and one that was still streaming fails", async () => {
  const [message] = await uiMessages(toTools(older), [REFUSED]);
  const part = { type: "tool-pay_v1", input: V1.args };
  message.parts.push(
    { ...part, toolCallId: "d", state: "output-denied", approval: { id: "a", approved: false } },
    { ...part, toolCallId: "s", state: "input-streaming" },
    { ...part, toolCallId: "w", state: "input-available" },
    { type: "data-progress", data: { toolCallId: "w" } },
  );
  const { messages, left } = migrate([message]);
  expect(left.map(({ reason }) => reason)).toEqual(["failed", "failed", "invalid"]);
  expect(messages[0].parts.slice(1, -1).map(({ type, state }) => `${type} ${state}`)).toEqual([
    "tool-pay_v1 output-error",
    "tool-pay_v1 output-denied",
    "tool-pay_v1 output-error",
    "tool-pay_v2 input-available",
  ]);
  await expect(validateUIMessages({ messages, tools: toTools(newer) })).resolves.toHaveLength(1);
});

const SHAPES = {
  "model messages": {
    paused: async (calls, answer, options) => {
      const messages = await modelMessages(toTools(older, { approve }), calls, options);
      const content = messages[1].content
        .filter(({ type }) => type === "tool-approval-request")
        .map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, ...answer }));
      return [...messages, { role: "tool", content }];
    },
    forModel: async (messages) => messages,
  },
  "UI messages": {
    paused: async (calls, answer, options) => {
      const messages = await uiMessages(toTools(older, { approve }), calls, options);
      for (const part of messages[0].parts.filter(({ approval }) => approval))
        Object.assign(part, {
          state: "approval-responded",
          approval: { ...part.approval, ...answer },
        });
      return messages;
    },
    forModel: async (messages, tools) =>
      convertToModelMessages(await validateUIMessages({ messages, tools }), { tools }),
  },
};

describe.each(Object.entries(SHAPES))("approvals in %s", (_, { paused, forModel }) => {
  async function finish(calls, answer, options = {}) {
    const { messages, left } = migrate(await paused(calls, answer, options));
    const tools = toTools(newer, { approve });
    return { left, told: await goOn(tools, await forModel(messages, tools), options) };
  }
  const yesTo = (approved) => ({ approved: true, reason: approvalResponse("", approved).reason });
  const inV1 = (args) => yesTo({ tool: "pay", schema_version: 1, arguments: args });
  const prepared = prepareCall(older, { toolName: V1.name, input: V1.args });

  test.each([
    ["a plain yes", { approved: true }, 200, false],
    ["a yes to the prepared call", yesTo(prepared), 200, false],
    ["a yes from when v1 was the newest", inV1({ dollars: 2 }), 200, false],
    ["an edit from when v1 was the newest", inV1({ dollars: 3 }), 300, true],
  ])("%s survives", async (_, answer, amount, isEdited) => {
    const { left, told } = await finish([V1], answer);
    expect([left, ran]).toEqual([[], [{ sum_cents: amount }]]);
    expect(told[0].value.includes("A person reviewed")).toBe(isEdited);
  });

  test("a no stays a no", async () => {
    const { left, told } = await finish([V1], { approved: false });
    expect([left, ran, told]).toEqual([
      [],
      [],
      [expect.objectContaining({ type: "execution-denied" })],
    ]);
  });

  test.each([
    ["an edit that has no newer form", inV1(REFUSED.args), {}],
    ["a signed request", { approved: true }, { experimental_toolApprovalSecret: "test" }],
  ])("%s is asked for again", async (_, answer, options) => {
    const { left, told } = await finish([V1], answer, options);
    expect(left).toMatchObject([
      { reason: "refused", message: expect.stringContaining("new approval") },
    ]);
    expect(ran).toEqual([]);
    expect(told).toEqual([{ type: "error-text", value: expect.stringContaining("send it again") }]);
  });

  test("an approved call that cannot be rewritten fails, and the one beside it runs", async () => {
    const stored = JSON.stringify(
      await paused([V1, { ...V1, args: { dollars: 7 } }], { approved: true }),
    );
    const { messages } = migrate(JSON.parse(stored.replace('"dollars":7', '"dollars":-7')));
    const tools = toTools(newer, { approve });
    const told = await goOn(tools, await forModel(messages, tools));
    expect(new Set(told.map(({ type }) => type))).toEqual(new Set(["error-text", "text"]));
    expect(ran).toEqual([{ sum_cents: 200 }]);
  });
});
