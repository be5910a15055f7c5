// An AI SDK provider calls the global `fetch`, which follows redirects. On the way to another host it
// drops `Authorization`, but not a key in `x-api-key` or `x-goog-api-key`.
import { AsyncLocalStorage } from "node:async_hooks";

const isAsking = new AsyncLocalStorage<true>();
let guarded: typeof fetch | undefined;

/** Call it before the module loads, since a provider may keep the `fetch` that it first sees. */
export function guardFetch(): void {
  const original = globalThis.fetch;
  if (original === guarded) return;
  guarded = (input, init) =>
    original(input, isAsking.getStore() ? { ...init, redirect: "manual" } : init);
  globalThis.fetch = guarded;
}

/** Requests that are made outside `work` are left as they are. */
export function withoutRedirects<T>(work: () => T): T {
  return isAsking.run(true, work);
}
