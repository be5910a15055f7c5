// LangChain's real provider packages, against a scripted server.
import { ChatAnthropic } from "@langchain/anthropic";
import { ChatGoogleGenerativeAI } from "@langchain/google-genai";
import { MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent } from "langchain";
import { beforeEach, describe, expect, test } from "vitest";
import { respond, toTools } from "../../dist/runtime/integrations/langchain.js";
import { Scratch } from "../support/scratch.js";
import { expectGeminiParameters } from "../formats/strict-oracle.js";
import { filesProject, scriptedProviders, WHOLE } from "./scripted-providers.js";

const { toolbox, ran } = await filesProject();
const { url, script, requests } = await scriptedProviders();
beforeEach(() => void ran.splice(0));

// `streaming: true` is left off: with it, ChatOpenAI downloads a tokenizer.
const common = { apiKey: "test", maxRetries: 0, model: "scripted" };
const openai = { ...common, configuration: { baseURL: url } };
const MODELS = {
  "openai-chat": new ChatOpenAI(openai),
  "openai-responses": new ChatOpenAI({ ...openai, useResponsesApi: true }),
  anthropic: new ChatAnthropic({ ...common, anthropicApiUrl: url }),
  gemini: new ChatGoogleGenerativeAI({ ...common, model: "gemini-2.5-pro", baseUrl: url }),
};

const input = { messages: ["Go."] };
const agent = (model, run) => createAgent({ model, tools: toTools(run) });
const drain = async (stream) => {
  const chunks = [];
  for await (const chunk of await stream) chunks.push(chunk);
  return chunks;
};
const joined = async (model, run) =>
  (await drain(model.bindTools(toTools(run)).stream("Go."))).reduce((all, one) => all.concat(one));
const graph = (model, run, node) =>
  new StateGraph(MessagesAnnotation)
    .addNode("model", async () => ({ messages: [await joined(model, run)] }))
    .addNode("tools", node)
    .addEdge("__start__", "model")
    .addEdge("model", "tools")
    .compile()
    .invoke(input);
const toolNamed = (run, name, options) => toTools(run, options).find((tool) => tool.name === name);

const STREAMED = {
  "createAgent, messages": (model, run) =>
    drain(agent(model, run).stream(input, { streamMode: "messages" })),
  "createAgent, events": async (model, run) =>
    (await agent(model, run).streamEvents(input, { version: "v3" })).output,
  ToolNode: (model, run) => graph(model, run, new ToolNode(toTools(run))),
  "a node of one's own": (model, run) =>
    graph(model, run, async ({ messages }) => ({
      messages: await Promise.all(
        messages.at(-1).tool_calls.map((call) => toolNamed(run, call.name).invoke(call)),
      ),
    })),
  respond: async (model, run) => respond(run, await joined(model, run)),
};
const WAYS = { ...STREAMED, createAgent: (model, run) => agent(model, run).invoke(input) };

/** How many of a stream's events it takes to send `WHOLE`'s name, and the first half of its text. */
const CUTS = { "openai-chat": [1, 2], "openai-responses": [2, 3], anthropic: [2, 3], gemini: [] };
const EARLY = {
  "openai-chat": ["length", "server_timeout", "abort"],
  "openai-responses": ["max_output_tokens", "server_timeout"],
  anthropic: ["max_tokens", "stop_sequence"],
  gemini: ["CONTINUATION", "OTHER", "LANGUAGE"],
};

describe.each(Object.entries(MODELS))("%s", (format, model) => {
  test.each(Object.entries(WAYS))("%s runs whole calls", async (_name, way) => {
    const run = await toolbox.start({ format });
    // Anthropic streams no text at all for a call with no arguments.
    const text = format === "anthropic" ? "" : "{}";
    for (const turn of [WHOLE, { name: "clean_v1", text }, { name: "ping_v1", text }]) {
      script(turn);
      await way(model, run);
    }
    expect(ran).toEqual([{ clean: { path: "/tmp/cache" } }, { clean: {} }, { ping: {} }]);
  });

  for (const keep of CUTS[format]) {
    test.each(Object.entries(STREAMED))(`%s runs nothing after ${keep} events`, async (_n, way) => {
      script({ ...WHOLE, keep });
      await way(model, await toolbox.start({ format }));
      expect(requests.length).toBeGreaterThan(0);
      expect(ran).toEqual([]);
    });
  }

  test.each(EARLY[format])("runs nothing after the reason %s", async (reason) => {
    const run = await toolbox.start({ format });
    script({ ...WHOLE, reason });
    const { messages } = await WAYS.createAgent(model, run);
    script({ ...WHOLE, reason });
    const answers = [messages[2], ...(await WAYS.respond(model, run))];
    const refused = { artifact: { error: "arguments_truncated" } };
    expect(answers).toMatchObject([refused, refused]);
    expect(ran).toEqual([]);
  });
});

const chat = MODELS["openai-chat"];

test("a server's own word for a normal end is served", async () => {
  script({ ...WHOLE, reason: "eos_token" });
  await WAYS.createAgent(chat, await toolbox.start({ format: "openai-chat" }));
  expect(ran).toHaveLength(1);
});

test("a tool with no arguments runs where its call has neither text nor a reason", async () => {
  script({ name: "ping_v1", text: "" });
  await WAYS["createAgent, messages"](chat, await toolbox.start({ format: "openai-chat" }));
  expect(ran).toEqual([{ ping: {} }]);
});

test("tool.invoke runs a call only with its message, or if nothing is streamed", async () => {
  const run = await toolbox.start({ format: "openai-chat" });
  script({ ...WHOLE, keep: 2 });
  const [half] = (await joined(chat, run)).tool_calls;
  expect(half.args).toEqual({ path: "/tm" });
  expect((await toolNamed(run, half.name).invoke(half)).artifact).toMatchObject({
    error: "arguments_truncated",
    message: expect.stringContaining("neverStreamed: true"),
  });
  expect(ran).toEqual([]);

  script(WHOLE);
  const message = await chat.invoke("Go.");
  const [call] = message.tool_calls;
  await toolNamed(run, call.name, { neverStreamed: true }).invoke(call);
  await toolNamed(run, call.name).invoke(call, { state: { messages: [message] } });
  expect(ran).toHaveLength(2);
});

test("neverStreamed does not run a call that is seen to be cut off", async () => {
  const run = await toolbox.start({ format: "openai-chat" });
  script({ ...WHOLE, keep: 2 });
  const [answer] = await respond(run, await joined(chat, run), { neverStreamed: true });
  expect(answer.artifact.error).toBe("arguments_truncated");
});

async function toolsSent(model, options, bound) {
  const run = await toolbox.start(options);
  script({});
  await model.bindTools(toTools(run), bound).invoke("Go.");
  return { run, sent: requests[0].tools };
}

test.each(["openai-responses", "openai-chat"])(
  "a run in %s is strict only if asked",
  async (format) => {
    const strictness = async (...args) =>
      (await toolsSent(MODELS["openai-responses"], ...args)).sent.map(({ strict }) => strict);
    expect(new Set(await strictness({ format }))).toEqual(new Set([false]));
    expect(new Set(await strictness({ format, strict: true }, { strict: true }))).toEqual(
      new Set([true]),
    );

    const { sent } = await toolsSent(chat, { format });
    expect(Object.keys(sent[0])).toEqual(["type", "function"]);
    // As when an agent falls back on another provider's model.
    const fallback = await toolsSent(MODELS.anthropic, { format });
    expect(Object.keys(fallback.sent[0])).toEqual(["name", "description", "input_schema"]);
  },
);

test.each(Object.entries(MODELS))("examples reach %s once", async (format, model) => {
  const { sent } = await toolsSent(model, { format });
  expect(JSON.stringify(sent).split("/var/log")).toHaveLength(2);
  if (format === "anthropic") expect(sent[0].input_examples).toEqual([{ path: "/var/log" }]);
});

test("Gemini is sent only what its parameters field takes, and the tagged call runs", async () => {
  const project = new Scratch();
  const rest = `kind: Type.Literal("file"), level: Type.Unsafe({ type: "integer", enum: [1, 2] })`;
  project.tool(
    "find",
    `versions: {
      1: { input: Type.Object({ q: Type.String(), ${rest} }) },
      2: { input: Type.Object({ query: Type.String(), ${rest} }), changes: [renamed("q", "query")] },
    }`,
  );
  await project.must("gen");
  const box = (await project.load()).createToolbox({ handlers: { find: ({ query }) => query } });
  const run = await box.start({ format: "gemini", scheme: "stable" });
  script({ name: "find", text: '{"schema_version":2,"query":"logs","kind":"file","level":1}' });
  const { messages } = await WAYS.createAgent(MODELS.gemini, run);
  const { parameters } = requests[0].tools[0].functionDeclarations[0];
  expectGeminiParameters(parameters);
  expect(parameters.required).toContain("schema_version");
  expect(messages[2].text).toBe("logs");
});

test("an answered message does not vouch for a later call with its id", async () => {
  const run = await toolbox.start({ format: "openai-chat" });
  script(WHOLE);
  const earlier = await chat.invoke("Go.");
  const messages = [earlier, ...(await respond(run, earlier))];
  script({ ...WHOLE, keep: 2 });
  const state = await new StateGraph(MessagesAnnotation)
    .addNode("both", async () => {
      const [half] = (await joined(chat, run)).tool_calls;
      return { messages: [await toolNamed(run, half.name).invoke(half)] };
    })
    .addEdge("__start__", "both")
    .compile()
    .invoke({ messages });
  expect(state.messages.at(-1).artifact.error).toBe("arguments_truncated");
  expect(ran).toHaveLength(1);
});
