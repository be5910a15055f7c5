// The model that eval asks: a provider behind a cache and a queue.
import { resolve } from "node:path";
import { MINUTE, SECOND } from "../../../../runtime/core/time.js";
import { inputError } from "../../../support/problem.js";
import { AnswerCache } from "./cache.js";
import { openEndpoint, type EndpointOptions } from "./endpoint.js";
import { openModule } from "./module.js";
import { Sender, type Pace } from "./sender.js";
import type { Answer, ModelRequest, Sampling } from "./types.js";

export { MALFORMED_CALL, type Answer, type ModelRequest, type Usage } from "./types.js";

export type ModelOptions = (EndpointOptions | { module: string }) &
  Sampling &
  Partial<Pace> & {
    /** Where `module` and `cacheFolder` start from. By default, the working directory. */
    root?: string;
    /** Without one, every request is sent. */
    cacheFolder?: string;
  };

export interface Model {
  /** Names the model without its keys. */
  readonly label: string;
  /** Requests are sent in the order of asking. Rejects with a `ProblemsError` once none can pass. */
  ask(request: ModelRequest, trial: number): Promise<Answer>;
  isCached(request: ModelRequest, trial: number): boolean;
}

/** Node's `fetch` waits no longer for a response. */
const LONGEST_TIMEOUT = 5 * MINUTE;

export async function openModel(options: ModelOptions): Promise<Model> {
  checkRanges(options);
  const { root = process.cwd(), cacheFolder, temperature, maxTokens, onWait } = options;
  const { concurrency = 4, timeoutMs = LONGEST_TIMEOUT, backoffMs = SECOND } = options;
  const sampling = { temperature, maxTokens };
  const provider =
    "module" in options
      ? await openModule(root, options.module, sampling)
      : openEndpoint(options, sampling);
  const sender = new Sender(provider, { concurrency, timeoutMs, backoffMs, onWait });
  const { label, identity } = provider;
  if (cacheFolder === undefined)
    return { label, ask: (request) => sender.send(request), isCached: () => false };
  const cache = new AnswerCache(resolve(root, cacheFolder), JSON.stringify([identity, sampling]));
  return cachedModel(label, sender, cache);
}

function cachedModel(label: string, sender: Sender, cache: AnswerCache): Model {
  const pending = new Map<string, Promise<Answer>>();

  function stored(key: string): Answer | undefined {
    const completion = cache.read(key);
    if (completion === undefined) return undefined;
    sender.noteCachedAnswer();
    return { ok: true, ...completion, cached: true };
  }

  async function ask(request: ModelRequest, trial: number): Promise<Answer> {
    const key = cache.keyOf(request, trial);
    // Equal requests share one answer now, as they will when the run is repeated.
    const shared = pending.get(key);
    if (shared !== undefined) {
      const answer = await shared;
      return answer.ok ? { ...structuredClone(answer), cached: true } : answer;
    }
    const known = stored(key);
    if (known !== undefined) return known;
    const answer = sender.send(request, (completion) => cache.write(key, completion));
    pending.set(key, answer);
    return answer.finally(() => pending.delete(key));
  }

  return {
    label,
    ask,
    isCached: (request, trial) => stored(cache.keyOf(request, trial)) !== undefined,
  };
}

function checkRanges(options: ModelOptions): void {
  const { concurrency = 1, maxTokens = 1, temperature = 0, timeoutMs = 1 } = options;
  const isCount = (value: number): boolean => Number.isSafeInteger(value) && value > 0;
  const checks: [flag: string, isValid: boolean, wanted: string][] = [
    ["--concurrency", isCount(concurrency), "a whole number above 0"],
    ["--max-tokens", isCount(maxTokens), "a whole number above 0"],
    ["--temperature", Number.isFinite(temperature) && temperature >= 0, "a number from 0 up"],
    ["--timeout", timeoutMs > 0 && timeoutMs <= LONGEST_TIMEOUT, "up to 300 seconds"],
  ];
  for (const [file, isValid, wanted] of checks) {
    if (isValid) continue;
    const message = "This value is out of range.";
    throw inputError({ code: "bad-usage", file, message, remedy: `Give ${wanted}.` });
  }
}
