import { afterEach, expect, test, vi } from "vitest";
import { openModel } from "../../../generator/commands/eval/model/index.js";
import { Scratch } from "../../support/scratch.js";
import { completion, provider, refusal, request, stopOf } from "./server.js";

const KEY = "sk-test-4f9a8b7c6d5e4f3a2b1c";
const FACTORIES = {
  openai: "createOpenAI",
  anthropic: "createAnthropic",
  google: "createGoogleGenerativeAI",
};

function source(name: keyof typeof FACTORIES, url: string, key = `apiKey: "${KEY}"`) {
  return `import { ${FACTORIES[name]} as create } from "@ai-sdk/${name}";
export default create({ baseURL: "${url}", ${key} }).chat("m");`;
}

const openIn = ({ root }: Scratch, module = "model.ts") =>
  openModel({ root, module, cacheFolder: "cache", backoffMs: 1, maxTokens: 50 });
const open = (text: string) => openIn(new Scratch({ "model.ts": text }));

afterEach(() => void vi.unstubAllEnvs());

/** Asks, answers the call with a hint, and asks again. */
async function twoTurns(text: string) {
  const model = await open(text);
  const { messages, tools } = request();
  messages.unshift({ role: "system", content: "Be brief." });
  const first = JSON.parse(JSON.stringify(await model.ask({ messages, tools }, 0)));
  expect(first).toMatchObject({ ok: true, usage: { input: 11, output: 7 } });
  const [{ message, finish_reason }] = first.response.choices;
  const [call] = message.tool_calls;
  messages.push(message, { role: "tool", tool_call_id: call.id, content: "A hint" });
  expect(await model.ask({ messages, tools }, 0)).toMatchObject({ ok: true });
  return { ...call.function, finish_reason };
}

test("OpenAI's provider keeps the arguments' text and the stop reason", async () => {
  const written = '{"q": 9007199254740993, "q';
  const { url, seen } = await provider(() => ({ body: completion(written, "length") }));
  const call = await twoTurns(source("openai", url));
  expect(call).toEqual({ name: "search", arguments: written, finish_reason: "length" });
  expect(seen[0]!.body).toMatchObject({ tools: request().tools, max_tokens: 50 });
  expect(seen[1]!.body.messages).toMatchObject([
    { content: "Be brief." },
    { role: "user", content: "Find cats" },
    { role: "assistant", tool_calls: [{ id: "c1" }] },
    { role: "tool", tool_call_id: "c1", content: "A hint" },
  ]);
});

test("Anthropic's provider gets its signed reasoning back", async () => {
  const content = [
    { type: "thinking", thinking: "Hm.", signature: "signed" },
    { type: "tool_use", id: "c1", name: "search", input: { q: "cats" } },
  ];
  const usage = { input_tokens: 11, output_tokens: 7 };
  const body = { type: "message", content, stop_reason: "tool_use", usage };
  const { url, seen } = await provider(() => ({ body }));
  const call = await twoTurns(source("anthropic", url));
  expect(call).toEqual({ name: "search", arguments: '{"q":"cats"}', finish_reason: "tool_calls" });
  expect(seen[1]!.body.messages.slice(1)).toMatchObject([
    { role: "assistant", content },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "c1", content: "A hint" }] },
  ]);
});

test("Google's provider gets its signature back, and the result under the tool's name", async () => {
  const parts = [{ functionCall: { name: "search", args: { q: "cats" } }, thoughtSignature: "s" }];
  const body = {
    candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: 11, candidatesTokenCount: 7 },
  };
  const { url, seen } = await provider(() => ({ body }));
  expect(await twoTurns(source("google", url))).toMatchObject({ finish_reason: "tool_calls" });
  expect(seen[1]!.body.contents.slice(1)).toMatchObject([
    { role: "model", parts },
    { parts: [{ functionResponse: { name: "search" } }] },
  ]);
});

test("an inline image is sent, and a part that cannot be is an error", async () => {
  const { url, seen } = await provider();
  const model = await open(source("openai", url));
  const ask = (part: object) =>
    model.ask({ messages: [{ role: "user", content: [part] }], tools: [] }, 0);
  const image = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };
  await ask(image);
  const error = expect.stringContaining("input_audio");
  expect(await ask({ type: "input_audio" })).toEqual({ ok: false, error });
  expect(seen.map(({ body }) => body.messages[0].content)).toEqual([[image]]);
});

test("a provider's rate limit is waited out, and its refusal of a key stops the run", async () => {
  const limited = { status: 429, headers: { "retry-after-ms": "7" } };
  const replies = [limited, { body: completion() }, refusal(401, `Bad key ${KEY}`)];
  const { url } = await provider((_seen, index) => replies[index]!);
  const [{ root }, onWait] = [new Scratch({ "m.mjs": source("openai", url) }), vi.fn()];
  const model = await openModel({ root, module: "m.mjs", onWait });
  expect(await model.ask(request(), 0)).toMatchObject({ ok: true });
  expect(onWait).toHaveBeenCalledExactlyOnceWith(7, "HTTP 429");
  const { message } = await stopOf(model.ask(request(), 1));
  expect(message).toBe("Access was refused. HTTP 401: Bad key ***.");
});

test("a missing key, or a server that is gone, stops the run", async () => {
  const { url, close } = await provider();
  await close();
  const stop = async (text: string) => (await stopOf((await open(text)).ask(request(), 0))).message;
  expect(await stop(source("anthropic", url, ""))).toContain("ANTHROPIC_API_KEY");
  expect(await stop(source("anthropic", url))).toContain("ECONNREFUSED");
});

test("a key from the environment or the address is hidden", async () => {
  vi.stubEnv("ANTHROPIC_API_KEY", KEY);
  const { url } = await provider((seen) =>
    refusal(400, `${seen.url} ${String(seen.headers["x-api-key"])}`),
  );
  const model = await open(source("anthropic", `${url}/path-secret`, ""));
  const error = "HTTP 400: /v1/***/messages ***";
  expect(await model.ask(request(), 0)).toEqual({ ok: false, error });
});

test("a provider's key does not follow a redirect", async () => {
  const other = await provider();
  const { url } = await provider(() => ({ status: 307, headers: { location: other.url } }));
  const model = await open(source("anthropic", url));
  expect((await stopOf(model.ask(request(), 0))).message).toContain("a redirect");
  expect(other.seen).toEqual([]);
});

test.each([
  ['export default "openai/gpt-5";', "gateway"],
  ["export default {};", "not an AI SDK language model"],
  ['export { openai as default } from "@ai-sdk/openai";', "not an AI SDK language model"],
  ['export default { specificationVersion: "v1", doGenerate() {}, doStream() {} };', "v1"],
  ['import "./missing.js";', "does not load"],
  [`const apiKey = "${KEY}"; throw new Error("Bad " + apiKey);`, "Bad ***"],
])("%s is refused", async (text, reason) => {
  const problem = await stopOf(open(text));
  expect(problem).toMatchObject({ file: "model.ts", unreadable: true });
  expect(problem.message).toContain(reason);
});

test("a change to what the module reads gets new answers, and a new key does not", async () => {
  const scratch = new Scratch({
    "node_modules/words/package.json": '{ "version": "1.0.0", "type": "module" }',
    "node_modules/words/index.js": 'export const word = "a";',
    "style.ts": 'export const style: string = "b";',
    "model.ts": `import { word } from "words";
import { style } from "./style.js";
const text = word + style + process.env.EFFORT + Boolean(process.env.MY_API_KEY);
export default {
  specificationVersion: "v2", provider: "p", modelId: "m", doStream() {},
  doGenerate: async () => ({ content: [{ type: "text", text }], finishReason: "stop" }),
};`,
  });
  const ask = async () => (await openIn(scratch)).ask(request(), 0);
  expect(await ask()).toMatchObject({ response: { choices: [{ finish_reason: "stop" }] } });
  vi.stubEnv("MY_API_KEY", KEY);
  expect(await ask()).toMatchObject({ cached: true });
  for (const change of [
    () => scratch.edit("model.ts", "word + style", "style + word"),
    () => scratch.edit("style.ts", '"b"', '"c"'),
    () => scratch.edit("node_modules/words/package.json", "1.0.0", "1.0.1"),
    () => vi.stubEnv("EFFORT", "high"),
  ]) {
    change();
    expect(await ask()).toMatchObject({ cached: false });
  }
});
