import { DAY, HOUR, positive, SECOND } from "../core/time.js";

export type StoreTiming = {
  /** How often counts are sent: 10 s. With 0 they go at `toolbox.flush()`, as serverless needs. */
  flushIntervalMs?: number;
  /** How often the routing revision is read: 500 ms. With 0, only at `toolbox.flush()`. */
  pollIntervalMs?: number;
  /** The longest that a first call waits for the live table, or `start` for its bundle: 2 s. */
  waitMs?: number;
  /** How long an unused run still counts as open: 14 days. */
  leaseMs?: number;
};

export function settingsOf({
  flushIntervalMs = 10 * SECOND,
  pollIntervalMs = 500,
  waitMs = 2 * SECOND,
  leaseMs = 14 * DAY,
}: StoreTiming = {}): Required<StoreTiming> {
  return {
    flushIntervalMs: interval("storeTiming.flushIntervalMs", flushIntervalMs),
    pollIntervalMs: interval("storeTiming.pollIntervalMs", pollIntervalMs),
    waitMs: positive("storeTiming.waitMs", waitMs, HOUR),
    leaseMs: Math.ceil(positive("storeTiming.leaseMs", leaseMs, 3650 * DAY)),
  };
}

function interval(name: string, ms: number): number {
  return ms === 0 ? 0 : positive(name, ms, HOUR);
}
