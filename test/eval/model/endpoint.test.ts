import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { findKey } from "../../../generator/commands/eval/model/endpoint.js";
import { openModel } from "../../../generator/commands/eval/model/index.js";
import { retryAfter } from "../../../generator/commands/eval/model/retry-after.js";
import { Scratch } from "../../support/scratch.js";
import { completion, never, provider, refusal, request, stopOf } from "./server.js";

const KEY = "sk-test-4f9a/8b7c+6d5e4f3a2b1c";
const open = (url: string, more = {}) => openModel({ url, model: "m", backoffMs: 1, ...more });
const askOnce = async (url: string, more = {}) => (await open(url, more)).ask(request(), 0);
async function askMany(url: string, count: number, more = {}) {
  const model = await open(url, more);
  return Promise.all(Array.from({ length: count }, (_, n) => model.ask(request(`p${n}`), 0)));
}

beforeEach(() => void vi.stubEnv("TOOLPIN_API_KEY", ""));
afterEach(() => void vi.unstubAllEnvs());

describe("a request", () => {
  test.each(["", "/", "/chat/completions"])("goes to a base URL that ends in %j", async (end) => {
    const body = completion('{"q": 9007199254740993, "q', "length");
    const { url, seen } = await provider(() => ({ body }));
    const answer = await askOnce(`${url}${end}?v=2`, { temperature: 0, maxTokens: 50 });
    const usage = { input: 11, output: 7 };
    expect(answer).toEqual({ ok: true, response: body, usage, cached: false });
    expect(seen[0]!.url).toBe("/v1/chat/completions?v=2");
    expect(seen[0]!.body).toEqual({ model: "m", ...request(), temperature: 0, max_tokens: 50 });
  });

  test("uses max_completion_tokens once the provider asks for it", async () => {
    const { url, seen } = await provider(({ body }) =>
      body.max_tokens
        ? refusal(400, "Use 'max_completion_tokens' instead.", "unsupported_parameter")
        : { body: completion() },
    );
    await askMany(url, 2, { maxTokens: 9, concurrency: 1 });
    expect(seen.map(({ body }) => body.max_completion_tokens)).toEqual([undefined, 9, 9]);
  });

  test.each([{ concurrency: 0 }, { maxTokens: 1.5 }, { temperature: NaN }, { timeoutMs: 1e9 }])(
    "is not made with %j",
    async (more) => {
      const { url } = await provider();
      expect((await stopOf(open(url, more))).code).toBe("bad-usage");
    },
  );
});

describe("keys", () => {
  test("OPENAI_API_KEY goes elsewhere only when it is named", async () => {
    vi.stubEnv("OPENAI_API_KEY", KEY);
    const { url, seen } = await provider();
    await askOnce(url);
    await askOnce(url, { apiKeyEnv: "OPENAI_API_KEY" });
    vi.stubEnv("TOOLPIN_API_KEY", "own\n");
    await askOnce(url);
    const sent = seen.map(({ headers }) => headers.authorization);
    expect(sent).toEqual([undefined, `Bearer ${KEY}`, "Bearer own"]);
  });

  test("OpenAI is known by its whole origin", () => {
    vi.stubEnv("OPENAI_API_KEY", KEY);
    const keyFor = (url: string) => findKey(new URL(url))?.value;
    expect(keyFor("https://api.openai.com/v1")).toBe(KEY);
    expect(keyFor("http://api.openai.com/v1")).toBeUndefined();
    expect(keyFor("https://api.openai.com.example/v1")).toBeUndefined();
  });

  test("a key in place of a variable's name, or with a line break, is not repeated", async () => {
    const { url } = await provider();
    vi.stubEnv("BROKEN", `${KEY}\nmore`);
    for (const apiKeyEnv of [KEY, "BROKEN"])
      expect(JSON.stringify(await stopOf(open(url, { apiKeyEnv })))).not.toContain("sk-test");
  });

  test("a redirect is not followed", async () => {
    const other = await provider();
    const { url } = await provider(() => ({ status: 307, headers: { location: other.url } }));
    expect((await stopOf(askOnce(url))).message).toContain("HTTP 307: a redirect");
    expect(other.seen).toEqual([]);
  });

  test("an error shows no key that it echoes, from the header or the URL", async () => {
    vi.stubEnv("TOOLPIN_API_KEY", KEY);
    const { host } = await provider(({ url, headers: { authorization = "" } }) =>
      refusal(401, `${url} ${authorization} ${encodeURIComponent(KEY)} sk-te******2b1c abc`),
    );
    for (const user of ["", "me:hunter2@"]) {
      const url = `http://${user}${host}/path-secret/v1?key=abc&v=1`;
      const problem = await stopOf(askOnce(url));
      expect(problem.message).toContain("HTTP 401");
      expect(JSON.stringify(problem)).not.toMatch(/path-secret|abc|hunter2|bWU6|Bearer sk/);
      if (user === "") expect(problem.message).not.toMatch(/sk-te|2b1c/);
    }
  });

  test("a word that the URL shares with the prompt stays in the call", async () => {
    const body = completion('{"q":"customer-support-bot"}');
    const model = await open(`${(await provider(() => ({ body }))).url}/customer-support-bot`);
    const answer = await model.ask(request("Find customer-support-bot"), 0);
    expect(answer).toMatchObject({ response: body });
  });

  test("the cache holds no key, and outlives a change of key", async () => {
    vi.stubEnv("TOOLPIN_API_KEY", KEY);
    const { url } = await provider(({ headers }) => ({ body: { ...completion(), headers } }));
    const scratch = new Scratch();
    const more = { root: scratch.root, cacheFolder: "cache" };
    await askOnce(`${url}?key=in-the-url`, more);
    const stored = JSON.stringify(scratch.snapshot("cache"));
    expect(stored).toContain("Bearer ***");
    expect(stored).not.toMatch(/sk-test|in-the-url/);
    vi.stubEnv("TOOLPIN_API_KEY", "another");
    expect(await askOnce(`${url}?key=in-the-url`, more)).toMatchObject({ cached: true });
  });
});

describe("pace", () => {
  test("requests go out in order, no more than `concurrency` at a time", async () => {
    const waiting: (() => void)[] = [];
    const { url, seen } = await provider(async () => {
      await new Promise<void>((resolve) => waiting.push(resolve));
      return { body: completion() };
    });
    const answers = askMany(url, 6, { concurrency: 2 });
    for (const count of [2, 4, 6]) {
      await expect.poll(() => seen.length).toBe(count);
      const prompts = seen.slice(-2).map(({ body }) => body.messages[0].content);
      expect(new Set(prompts)).toEqual(new Set([`p${count - 2}`, `p${count - 1}`]));
      for (const release of waiting.splice(0)) release();
    }
    expect((await answers).every(({ ok }) => ok)).toBe(true);
  });

  test("one rate limit holds back every worker", async () => {
    let [limitedAt, onWait] = [0, () => {}];
    const held = new Promise<void>((resolve) => (onWait = resolve));
    const later: number[] = [];
    const { url } = await provider(async (_seen, index) => {
      if (index === 0) {
        limitedAt = performance.now();
        return { status: 429, headers: { "retry-after-ms": "200" } };
      }
      if (index === 1) await held;
      else later.push(performance.now() - limitedAt);
      return { body: completion() };
    });
    const answers = await askMany(url, 4, { concurrency: 2, onWait });
    expect(answers.every(({ ok }) => ok)).toBe(true);
    expect(later).toHaveLength(3);
    expect(Math.min(...later)).toBeGreaterThanOrEqual(200);
  });

  const date = "Tue, 01 Jan 2030 00:00:00 GMT";
  test.each([
    [{ "retry-after": "2" }, 2000],
    [{ "retry-after": "2", "retry-after-ms": "1500" }, 1500],
    [{ "retry-after": "Tue, 01 Jan 2030 00:00:07 GMT" }, 7000],
    [{ "retry-after": "soon" }, undefined],
    [{ "retry-after": "-1" }, undefined],
    [{ "x-ratelimit-reset-tokens": "1m30.5s" }, 90_500],
    [
      {
        "x-ratelimit-reset-tokens": "20ms",
        "x-ratelimit-reset-requests": "23h",
        "x-ratelimit-remaining-requests": "99",
      },
      20,
    ],
    [{ "x-ratelimit-reset": String(Date.parse(date) + 300) }, 300],
    [{ "x-ratelimit-reset": String(Date.parse(date) / 1000 + 3) }, 3000],
    [{ "anthropic-ratelimit-tokens-reset": "2030-01-01T00:00:04Z" }, 4000],
  ])("%j asks for a wait of %s ms", (headers, wait) => {
    expect(retryAfter(new Headers({ date, ...headers }), "", 429)).toBe(wait);
  });

  test("Google's wait is read from the body", () => {
    expect(retryAfter(new Headers(), '{"details":[{"retryDelay": "34s"}]}', 429)).toBe(34_000);
  });
});

describe("failures", () => {
  test.each([
    [refusal(400, "The context is too long"), 1, "HTTP 400: The context is too long"],
    [refusal(403, "Your input was flagged"), 1, "HTTP 403"],
    [{ status: 400, body: { error: { message: "No", generated: "invalid API key" } } }, 1, "No"],
    [refusal(500, "Oops"), 3, "HTTP 500: Oops"],
    [{ status: 502, body: "<html>Bad gateway</html>" }, 3, "HTTP 502"],
    [refusal(429, "Slow down"), 8, "HTTP 429"],
    [{ body: { error: { code: 503, message: "Upstream" } } }, 3, "HTTP 503: Upstream"],
    [{ body: { choices: [] } }, 3, "not a finished chat completion"],
    [{ body: completion("{", "error") }, 3, "not a finished chat completion"],
    [{ body: '{"choi' }, 3, "not JSON"],
  ])("%j is a provider error after %i attempts", async (reply, attempts, text) => {
    const { url, seen } = await provider(() => reply);
    expect(await askOnce(url)).toEqual({ ok: false, error: expect.stringContaining(text) });
    expect(seen).toHaveLength(attempts);
  });

  test("a lost connection is tried again", async () => {
    const { url } = await provider((_seen, index, response) => {
      if (index === 0) response.destroy();
      if (index === 1) response.write("{", () => response.destroy());
      return index < 2 ? never() : { body: completion() };
    });
    expect(await askOnce(url)).toMatchObject({ ok: true });
  });

  test("silence and an endless response both end", async () => {
    const silent = await provider(never);
    const error = "No answer within 0.02 s";
    expect(await askOnce(silent.url, { timeoutMs: 20 })).toEqual({ ok: false, error });
    const huge = await provider(() => ({ body: " ".repeat(17 * 2 ** 20) }));
    expect(await askOnce(huge.url)).toEqual({ ok: false, error: "The response is over 16 MiB" });
  });

  test.each([
    [refusal(401, "No"), "TOOLPIN_API_KEY"],
    [{ status: 400, body: [{ error: { message: "API key not valid." } }] }, "TOOLPIN_API_KEY"],
    [refusal(404, "No such model"), "--model"],
    [refusal(400, "No", "model_not_found"), "--model"],
    [{ body: "<!doctype html>" }, "/v1"],
    [refusal(429, "Check your plan", "insufficient_quota"), "no credit"],
    [{ status: 429, headers: { "retry-after": "3600" } }, "60 minutes"],
  ])("%j stops the run, and the requests in flight", async (reply, text) => {
    const { url, seen } = await provider((_seen, index) => (index === 0 ? reply : never()));
    const { message, remedy, unreadable } = await stopOf(askMany(url, 50));
    expect(`${message} ${remedy}`).toContain(text);
    expect(unreadable).toBe(true);
    expect(seen.length).toBeLessThanOrEqual(4);
  });

  test("a server that is gone stops the run, with no second attempt", async () => {
    const { url, close } = await provider();
    await close();
    const { message } = await stopOf(askMany(url, 50, { backoffMs: 1e6 }));
    expect(message).toContain("cannot be reached: connect ECONNREFUSED");
  });

  test("the run stops if every conversation is refused, or an outage lasts", async () => {
    const refusing = await provider(() => refusal(400, "Bad schema"));
    await stopOf(askMany(refusing.url, 50, { concurrency: 1 }));
    expect(refusing.seen).toHaveLength(10);
    const down = await provider((_seen, index) =>
      index ? { status: 503 } : { body: completion() },
    );
    const { message } = await stopOf(askMany(down.url, 50, { concurrency: 1 }));
    expect(message).toContain("10 requests in a row");
  });

  test.each([400, 504])("one case that gets %i in every trial does not stop it", async (status) => {
    const model = await open((await provider(() => ({ status }))).url);
    const trials = Array.from({ length: 12 }, (_, trial) => model.ask(request(), trial));
    expect((await Promise.all(trials)).filter(({ ok }) => !ok)).toHaveLength(12);
  });
});

describe("the cache", () => {
  const cached = (scratch = new Scratch()) => ({ root: scratch.root, cacheFolder: "a/cache" });

  test("answers only the same request, trial, model, endpoint and settings", async () => {
    const [{ url, seen }, more] = [await provider(), cached()];
    const first = await askOnce(url, more);
    expect(await askOnce(url, { ...more, concurrency: 9 })).toEqual({ ...first, cached: true });
    expect(seen).toHaveLength(1);
    const model = await open(url, more);
    expect(model.isCached(request(), 0)).toBe(true);
    expect(model.isCached(request(), 1)).toBe(false);
    expect(model.isCached(request("Other"), 0)).toBe(false);
    expect(model.isCached(request("Find cats", ["limit", "q"]), 0)).toBe(false);
    for (const other of [{ model: "n" }, { url: `${url}/b` }, { temperature: 1 }, { maxTokens: 5 }])
      expect((await open(url, { ...more, ...other })).isCached(request(), 0)).toBe(false);
  });

  test("equal requests in flight are sent once", async () => {
    const { url, seen } = await provider();
    const model = await open(url, cached());
    const answers = await Promise.all([model.ask(request(), 0), model.ask(request(), 0)]);
    expect(answers).toMatchObject([{ cached: false }, { cached: true }]);
    expect(seen).toHaveLength(1);
  });

  test("a stopped run keeps its answers and none of its errors", async () => {
    const replies = [undefined, refusal(400, "No"), undefined, refusal(402, "Pay")];
    const { url, seen } = await provider((_seen, n) => replies[n] ?? { body: completion() });
    const more = { ...cached(), concurrency: 1 };
    await stopOf(askMany(url, 5, more));
    await askMany(url, 5, more);
    expect(seen.slice(4).map(({ body }) => body.messages[0].content)).toEqual(["p1", "p3", "p4"]);
  });

  test("a repeated run finishes when all that is left is refused again", async () => {
    const { url } = await provider((_seen, n) => (n ? { status: 400 } : { body: completion() }));
    const more = { ...cached(), concurrency: 1 };
    await askMany(url, 15, more);
    expect((await askMany(url, 15, more)).filter(({ ok }) => ok)).toHaveLength(1);
  });

  test.each(["", '{"response":{"cho', "null", "{}"])("an entry %j is replaced", async (torn) => {
    const [{ url }, scratch] = [await provider(), new Scratch()];
    await askOnce(url, cached(scratch));
    const whole = scratch.snapshot("a");
    expect(whole["a/cache/.gitignore"]).toBe("*\n");
    scratch.write(
      Object.keys(whole).find((file) => file.endsWith(".json"))!,
      torn,
    );
    expect(await askOnce(url, cached(scratch))).toMatchObject({ ok: true, cached: false });
    expect(scratch.snapshot("a")).toEqual(whole);
  });

  test("a folder that cannot be written stops the run at the first answer", async () => {
    const { url, seen } = await provider();
    const more = { ...cached(new Scratch({ a: "a file" })), concurrency: 1 };
    expect((await stopOf(askMany(url, 5, more))).remedy).toContain("--cache");
    expect(seen).toHaveLength(1);
  });
});
