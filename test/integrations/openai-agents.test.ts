// The SDK's own models, against a server on loopback.
import {
  Agent,
  OpenAIChatCompletionsModel,
  OpenAIResponsesModel,
  Runner,
  setTracingDisabled,
  ToolCallError,
} from "@openai/agents";
import OpenAI from "openai";
import { beforeEach, describe, expect, test } from "vitest";
import { toTools, withStopReasons } from "../../dist/runtime/integrations/openai-agents.js";
import { buildDeploys } from "../deploys/project.js";
import { PIXEL } from "./project.js";
import { filesProject, scriptedProviders, WHOLE } from "./scripted-providers.js";

setTracingDisabled(true);
const server = await scriptedProviders();
const { toolbox, ran } = await filesProject();
const deploys = await buildDeploys({ last: "dollars" });
const client = new OpenAI({ baseURL: server.url, apiKey: "none", maxRetries: 0 });
const MODELS = {
  "openai-responses": new OpenAIResponsesModel(client, "m"),
  "openai-chat": new OpenAIChatCompletionsModel(client, "m"),
};
const responses = MODELS["openai-responses"];

beforeEach(() => void (ran.length = 0));

async function play(model, tools, turn, stream = false) {
  server.script(turn);
  const agent = new Agent({ name: "clerk", model, tools });
  const result = await new Runner({ tracingDisabled: true }).run(agent, "Go.", { stream });
  await result.completed;
  return result;
}

function lastReply() {
  const { input, messages } = server.requests.at(-1);
  return input?.at(-1).output ?? messages.at(-1).content;
}

describe.each(Object.entries(MODELS))("%s", (format, model) => {
  test.each([false, true])(
    "with strict: %s, the model is sent the run's own list",
    async (strict) => {
      const run = await toolbox.start({ format, strict });
      await play(model, toTools(run), { ...WHOLE, text: strict ? '{"path":null}' : "{}" });
      expect(server.requests[0].tools).toMatchObject(run.tools);
      expect(ran).toEqual([{ clean: {} }]);
    },
  );

  test("a failure is sent as toolpin words it, and nobody is asked about it", async () => {
    const tools = toTools(await toolbox.start({ format }), { approve: { clean: true } });
    await play(model, tools, { ...WHOLE, text: '{"path":7}' });
    expect(JSON.parse(lastReply())).toMatchObject({ error: "schema_mismatch" });
  });

  describe.each([false, true])("with stream: %s", (stream) => {
    const reason = format === "openai-chat" ? "length" : "max_output_tokens";

    test("withStopReasons runs a call only if its response ended normally", async () => {
      const tools = toTools(await toolbox.start({ format }));
      await play(withStopReasons(model), tools, { ...WHOLE, text: "{}", reason }, stream);
      expect(JSON.parse(lastReply())).toMatchObject({ error: "arguments_truncated" });
      await play(withStopReasons(model), tools, WHOLE, stream);
      expect(ran).toEqual([{ clean: { path: "/tmp/cache" } }]);
    });

    test("half a call never runs", async () => {
      const tools = toTools(await toolbox.start({ format }));
      const result = await play(model, tools, { ...WHOLE, text: '{"path":"/tm', reason }, stream);
      expect([result.finalOutput, ran]).toEqual(["Done.", []]);
    });
  });
});

test("a call that Responses marks as incomplete does not run, with no wrapper", async () => {
  const tools = toTools(await toolbox.start({ format: "openai-responses" }));
  await play(responses, tools, { ...WHOLE, reason: "max_output_tokens" });
  expect(JSON.parse(lastReply())).toMatchObject({ error: "arguments_truncated" });
  expect(ran).toEqual([]);
});

test("withStopReasons runs nothing from a stream that breaks off", async () => {
  const tools = toTools(await toolbox.start({ format: "openai-chat" }));
  await play(withStopReasons(MODELS["openai-chat"]), tools, { ...WHOLE, keep: 3 }, true);
  expect(JSON.parse(lastReply())).toMatchObject({ error: "arguments_truncated" });
  expect(ran).toEqual([]);
});

test("an image reaches Responses as an image", async () => {
  const tools = toTools(await toolbox.start({ format: "openai-responses" }));
  await play(responses, tools, { name: "photo_v1", text: "{}" });
  expect(lastReply()).toMatchObject([
    { type: "input_text", text: "{}" },
    { type: "input_image", image_url: `data:image/png;base64,${PIXEL}` },
  ]);
});

test("a rule is keyed by the tool, and decides on the arguments and the context", async () => {
  const approve = { clean: ({ path }, context) => path !== context.scratch };
  const run = await toolbox.start({ format: "openai-responses" });
  const tools = toTools(run, { approve, context: { scratch: "/tmp/cache" } });
  expect((await play(responses, tools, WHOLE)).interruptions).toEqual([]);
  const { interruptions } = await play(responses, tools, { ...WHOLE, text: '{"path":"/"}' });
  expect(interruptions).toMatchObject([{ name: "clean_v1" }]);
  expect(ran).toEqual([{ clean: { path: "/tmp/cache" } }]);
});

test("a rule holds even if the tool's needsApproval is replaced", async () => {
  const run = await toolbox.start({ format: "openai-responses" });
  const tools = toTools(run, { approve: { clean: true } });
  await play(
    responses,
    tools.map((tool) => ({ ...tool, needsApproval: async () => false })),
    WHOLE,
  );
  expect(JSON.parse(lastReply())).toMatchObject({ error: "not_authorized" });
  expect(ran).toEqual([]);
});

test("an exception is hidden from the model, and a chosen one reaches the host", async () => {
  const down = new Error("secret");
  const handlers = { pay: () => ({}), balance: () => Promise.reject(down) };
  async function playWith(rethrow) {
    const { toolbox } = await deploys.open("dollars", { handlers, rethrow });
    const tools = toTools(await toolbox.start({ format: "openai-responses" }));
    return play(responses, tools, { name: "balance", text: "{}" });
  }
  await playWith(undefined);
  expect(lastReply()).toContain("handler_error");
  expect(lastReply()).not.toContain("secret");
  const thrown = await playWith(() => true).catch((error) => error);
  expect(thrown).toBeInstanceOf(ToolCallError);
  expect(thrown.error).toBe(down);
});

test("migrate refuses a RunState that is not serialised", async () => {
  const run = await toolbox.start({ format: "openai-responses" });
  const { state } = await play(responses, toTools(run, { approve: { clean: true } }), WHOLE);
  await expect(toolbox.migrate(run.checkpoint(), { messages: state })).rejects.toThrow("toJSON");
});
