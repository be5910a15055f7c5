// The ways in which providers say how long to wait.
import { HOUR, MINUTE, SECOND } from "../../../../runtime/core/time.js";

const NUMBER = /^\d+(?:\.\d+)?$/;
/** As Go prints one: `1m30.5s`, `20ms`. */
const DURATION = /^(?:([\d.]+)h)?(?:([\d.]+)m)?(?:([\d.]+)s)?(?:([\d.]+)ms)?$/;
const RESET_HEADER = /^(?:x-|anthropic-)?ratelimit-(?:.+-)?reset(?:-.+)?$/;

/** In milliseconds, or `undefined` if the response does not say. */
export function retryAfter(headers: Headers, body: string, status: number): number | undefined {
  // The server's own clock, so that ours may be wrong.
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  const milliseconds = headers.get("retry-after-ms") ?? headers.get("x-ms-retry-after-ms") ?? "";
  if (NUMBER.test(milliseconds)) return Number(milliseconds);
  const stated = readWait(headers.get("retry-after") ?? "", now);
  if (stated !== undefined || status !== 429) return stated;
  // Google says it only in the body.
  const delay = /"retryDelay":\s*"([\d.]+s)"/.exec(body)?.[1];
  return readWait(delay ?? "", now) ?? untilReset(headers, now);
}

/** A limit with room left is not the one that was hit, and its reset may be a day away. */
function untilReset(headers: Headers, now: number): number | undefined {
  const waits = [...headers]
    .filter(([name]) => RESET_HEADER.test(name))
    .filter(([name]) => Number(headers.get(name.replace("reset", "remaining"))) === 0)
    .flatMap(([, value]) => readWait(value, now) ?? []);
  return waits.length === 0 ? undefined : Math.max(...waits);
}

/** Seconds, a Unix time in seconds or milliseconds, a duration, or a date. */
function readWait(text: string, now: number): number | undefined {
  if (text === "" || text.startsWith("-")) return undefined;
  const wait = NUMBER.test(text)
    ? fromNumber(Number(text), now)
    : (fromDuration(text) ?? Date.parse(text) - now);
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

function fromNumber(value: number, now: number): number {
  if (value > 1e12) return value - now;
  return value > 1e9 ? value * SECOND - now : value * SECOND;
}

function fromDuration(text: string): number | undefined {
  const parts = DURATION.exec(text);
  if (parts === null) return undefined;
  return [HOUR, MINUTE, SECOND, 1].reduce(
    (sum, unit, index) => sum + unit * Number(parts[index + 1] ?? 0),
    0,
  );
}
