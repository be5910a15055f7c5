/** How long work has, once its signal aborts, to end in its own way. */
const GRACE_MS = 100;

/** One listener serves all the work on a signal, since Node warns about more than ten. */
const waiting = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls `listener` when `signal` aborts, or now if it has. Returns the function that cancels it. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const listeners = waiting.get(signal) ?? listenTo(signal);
  if (signal.aborted) listener();
  else listeners.add(listener);
  return () => void listeners.delete(listener);
}

function listenTo(signal: AbortSignal): Set<() => void> {
  const listeners = new Set<() => void>();
  waiting.set(signal, listeners);
  signal.addEventListener("abort", () => listeners.forEach((each) => each()), { once: true });
  return listeners;
}

/**
 * What a user's function returned, to be awaited. If that is a promise which outlasts the abort of
 * `signal`, it is abandoned, and this rejects with the signal's reason.
 */
export function untilAborted(returned: unknown, signal: AbortSignal | undefined): unknown {
  if (!signal || !isThenable(returned)) return returned;
  return new Promise((resolve, reject) => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const forget = onAbort(signal, () => {
      timer = setTimeout(() => reject(signal.reason), GRACE_MS);
    });
    const ending = (settle: (value: unknown) => void) => (value: unknown) => {
      forget();
      clearTimeout(timer);
      settle(value);
    };
    Promise.resolve(returned).then(ending(resolve), ending(reject));
  });
}

function isThenable(value: unknown): boolean {
  return typeof value === "object" && value !== null && "then" in value;
}
