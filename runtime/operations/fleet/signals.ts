import { groupBy, sum } from "../../core/lists.js";
import type { Series } from "../../store/keys.js";
import { readCountKey, requireNumbers } from "../../store/records.js";
import type { Count } from "../../store/store.js";

export type Reading = Series & { signal: string; bucket: number; amount: number };

export type Signals = {
  /** Every call sent, refused ones included. */
  calls: number;
  errors: Record<string, number>;
  /** `schema_mismatch` over calls; null with no calls. */
  mismatch_rate: number | null;
  /** Of the mismatches inside runs, those that the same run then put right; null with none. */
  corrected_share: number | null;
  /** `schema_migration_failed` and `adapter_error`. */
  migration_failures: number;
  /** Calls to a killed version by a run that had already been told so. */
  killed_retries: number;
};

export function readingsOf(counts: Count[]): Reading[] {
  const parsed = new Map<string, Series & { signal: string }>();
  return counts.map(({ bucket, key, amount }) => {
    requireNumbers("counter", key, bucket, amount);
    const series = parsed.get(key) ?? readCountKey(key);
    parsed.set(key, series);
    return { bucket, amount, ...series };
  });
}

export function signalsOf(readings: Reading[]): Signals {
  const bySignal = groupBy(readings, ({ signal }) => signal);
  const total = (signal: string): number => sum(bySignal.get(signal)?.map(({ amount }) => amount));
  const share = (part: string, whole: string): number | null =>
    total(whole) === 0 ? null : Math.min(1, total(part) / total(whole));
  const errors = [...bySignal.keys()].filter((signal) => signal.startsWith("error:")).toSorted();
  return {
    calls: total("calls"),
    errors: Object.fromEntries(errors.map((each) => [each.slice("error:".length), total(each)])),
    mismatch_rate: share("error:schema_mismatch", "calls"),
    corrected_share: share("corrected", "run_mismatches"),
    migration_failures: total("error:schema_migration_failed") + total("error:adapter_error"),
    killed_retries: total("killed_retries"),
  };
}
