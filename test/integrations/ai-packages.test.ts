// The AI SDK's real provider packages, against a scripted server.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, wrapLanguageModel } from "ai";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { stopReasonMiddleware, toTools } from "../../dist/runtime/integrations/ai.js";
import { PIXEL } from "./project.js";
import { filesProject, scriptedProviders, WHOLE } from "./scripted-providers.js";

const { toolbox, ran } = await filesProject();
const { url, script, requests } = await scriptedProviders();
const warnings = [];
vi.stubGlobal("AI_SDK_LOG_WARNINGS", (logged) => warnings.push(...logged.warnings));
beforeEach(() => [ran, warnings].forEach((list) => list.splice(0)));

const settings = { apiKey: "test", baseURL: url };
const MODELS = {
  "openai-chat": createOpenAI(settings).chat("gpt-4.1"),
  "openai-responses": createOpenAI(settings).responses("gpt-4.1"),
  anthropic: createAnthropic(settings)("claude-sonnet-4-5"),
  gemini: createGoogleGenerativeAI(settings)("gemini-2.5-pro"),
};
const wrapped = (model) => wrapLanguageModel({ model, middleware: stopReasonMiddleware });

const errorsIn = ({ content }) =>
  content.filter(({ type }) => type === "tool-error").map(({ error }) => error.cause.error);

async function send(generate, model, format, turn, toolOptions?) {
  const tools = toTools(await toolbox.start({ format }), toolOptions);
  script(turn);
  const options = { model, tools, prompt: "Go.", maxRetries: 0, stopWhen: stepCountIs(2) };
  return (await generate(options)).steps;
}

describe.each([
  ["generateText", generateText],
  ["streamText", streamText],
])("%s", (_name, generate) => {
  test.each(Object.entries(MODELS))("runs a whole call from %s", async (format, model) => {
    for (const each of [model, wrapped(model)]) await send(generate, each, format, WHOLE);
    expect(ran).toEqual([{ clean: { path: "/tmp/cache" } }, { clean: { path: "/tmp/cache" } }]);
  });

  test.each([
    ["openai-chat", "server_timeout"],
    ["openai-responses", "max_output_tokens"],
    ["anthropic", "max_tokens"],
    ["gemini", "OTHER"],
    ["gemini", "LANGUAGE"],
  ])("runs nothing from %s after %s", async (format, reason) => {
    const [step] = await send(generate, MODELS[format], format, { ...WHOLE, reason });
    expect(step.toolCalls).toHaveLength(1);
    expect(ran).toEqual([]);
  });

  test.each([
    ["openai-responses", "server_timeout", 0],
    ["anthropic", "stop_sequence", 0],
    ["openai-chat", "eos_token", 1],
  ])("the middleware reads %s's %s as respond does", async (format, reason, runs) => {
    const [step] = await send(generate, wrapped(MODELS[format]), format, { ...WHOLE, reason });
    expect(step.toolCalls).toHaveLength(1);
    expect(ran).toHaveLength(runs);
  });

  test.each(Object.entries(MODELS))("runs a whole {} from %s", async (format, model) => {
    await send(generate, model, format, { ...WHOLE, text: "{}" });
    expect(ran).toEqual([{ clean: {} }]);
  });

  test("runs a call that is repeated under its id once", async () => {
    const format = "openai-responses";
    const [step] = await send(generate, MODELS[format], format, { ...WHOLE, copies: 2 });
    expect(errorsIn(step)).toEqual(["tool_error"]);
    expect(ran).toEqual([{ clean: { path: "/tmp/cache" } }]);
  });
});

describe.each(["openai-chat", "openai-responses"])("a name with no arguments in %s", (format) => {
  test.each([undefined, { approve: { clean: true } }])(
    "is refused in a stream (%j)",
    async (options) => {
      const [step] = await send(streamText, MODELS[format], format, { name: "clean_v1" }, options);
      expect(errorsIn(step)).toEqual(["arguments_truncated"]);
      expect(JSON.stringify(requests[1])).toContain("arrived with no arguments");
      expect(ran).toEqual([]);
    },
  );

  test("runs if its tool has no fields, or it was not streamed", async () => {
    await send(streamText, MODELS[format], format, { name: "ping_v1" });
    await send(generateText, MODELS[format], format, { name: "clean_v1" });
    expect(ran).toEqual([{ ping: {} }, { clean: {} }]);
  });
});

test("a streamed name with no arguments is Anthropic's whole {}", async () => {
  await send(streamText, MODELS.anthropic, "anthropic", { name: "clean_v1" });
  expect(ran).toEqual([{ clean: {} }]);
});

test.each(["openai-responses", "openai-chat", "mcp"])(
  "a run in %s is not strict on Responses",
  async (format) => {
    await send(generateText, MODELS["openai-responses"], format, {});
    expect(new Set(requests[0].tools.map(({ strict }) => strict))).toEqual(new Set([false]));
  },
);

test.each(["anthropic", "openai-responses"])(
  "an image reaches %s, with no deprecation warning",
  async (format) => {
    await send(generateText, MODELS[format], format, { name: "photo_v1", text: "{}" });
    const image =
      format === "anthropic"
        ? `{"type":"base64","media_type":"image/png","data":"${PIXEL}"}`
        : `"image_url":"data:image/png;base64,${PIXEL}"`;
    expect(JSON.stringify(requests[1])).toContain(image);
    expect(warnings.filter(({ type }) => type === "deprecated")).toEqual([]);
  },
);

test.each(Object.entries(MODELS))("examples reach %s once", async (format, model) => {
  await send(generateText, model, format, {});
  const [{ tools }] = requests;
  expect(JSON.stringify(tools).split("/var/log")).toHaveLength(2);
  if (format === "anthropic") expect(tools[0].input_examples).toEqual([{ path: "/var/log" }]);
});
