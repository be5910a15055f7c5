import { ToolpinError } from "./toolpin-error.js";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function positive(name: string, value: number, most = Number.MAX_SAFE_INTEGER): number {
  if (typeof value === "number" && value > 0 && value <= most) return value;
  const limit = most === Number.MAX_SAFE_INTEGER ? "" : ` and at most ${most}`;
  throw new ToolpinError("invalid_options", `${name} must be a number above 0${limit}.`);
}

/** Settles as `work` does, or as `late` does once `ms` have passed. */
export async function within<T>(ms: number, work: Promise<T>, late: () => T): Promise<T> {
  let timer: Timer | undefined;
  const deadline = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  try {
    return await Promise.race([work, deadline.then(late)]);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Runs `work` again and again, `ms` after it last ended, and returns what stops it. The pause lets a
 * process exit even while every request to its store hangs.
 */
export function repeat(ms: number, work: () => Promise<unknown>): () => void {
  let isStopped = false;
  let timer: Timer;
  const pause = (): void => {
    if (!isStopped) timer = backgroundTimer(() => void work().then(pause), ms);
  };
  pause();
  return () => {
    isStopped = true;
    clearTimeout(timer);
  };
}

export type Timer = ReturnType<typeof setTimeout>;

/** A timer that does not keep the process alive. A delay of more than 24 days fires early. */
export function backgroundTimer(work: () => void, delayMs: number): Timer {
  const timer = setTimeout(work, Math.min(delayMs, 2 ** 31 - 1));
  // Outside Node a timer is only a number.
  if (typeof timer === "object") timer.unref();
  return timer;
}

/** False while a Cloudflare Worker loads its modules: there, a timer or any I/O throws. */
export function allowsTimers(): boolean {
  try {
    clearTimeout(setTimeout(() => {}));
    return true;
  } catch {
    return false;
  }
}

export const UNITS = { d: DAY, h: HOUR, m: MINUTE, s: SECOND } as const;

/** Rounded down, so that a window that is nearly full never reads as full. */
export function duration(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, each]) => ms >= each) ?? ["s", SECOND];
  return `${Math.floor((Math.max(ms, 0) / size) * 10) / 10}${unit}`;
}

export function moment(time: number | undefined): string | null {
  return time === undefined ? null : new Date(time).toISOString();
}

type Host = { process?: { once?(event: "beforeExit", listener: () => void): unknown } };

const waiting = new Set<() => void>();
/** One listener serves every toolbox, since Node warns about more than ten. */
let isListening = false;

/**
 * Runs `work` when a Node process has nothing left to do, unless it is killed or calls `exit`. Other
 * hosts have no such moment. Returns the function that cancels it.
 */
export function beforeExit(work: () => void): () => void {
  const host: Host = globalThis;
  if (!isListening) host.process?.once?.("beforeExit", runWaiting);
  isListening = true;
  waiting.add(work);
  return () => void waiting.delete(work);
}

function runWaiting(): void {
  const due = [...waiting];
  waiting.clear();
  isListening = false;
  for (const work of due) work();
}
