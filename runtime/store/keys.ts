// The meaning of a store's keys and entries. All of it is stored data: see STORE_FORMAT.
import type { JsonObject } from "../core/json.js";

/** `tool` is "" for a name that is no tool's, `version` 0 for no version, `agent` "" for none. */
export type Series = { tool: string; version: number; agent: string };

/** `run_mismatches` are those made inside a run, which alone can be seen to be `corrected`. */
export type Signal =
  "calls" | "run_mismatches" | "corrected" | "killed_retries" | `error:${string}`;

/** The key of a count. The key of `calls` is also that of the mark for the series' last call. */
export function countKey({ tool, version, agent }: Series, signal: Signal): string {
  return JSON.stringify([tool, version, agent, signal]);
}

/** When a process last found that the store had lost something it had acknowledged. */
export const DATA_LOST = "data_lost";
/** When a process last delivered counts that it had been unable to deliver. */
export const RECOVERED = "recovered";
/** Until when there may be open runs whose leases were lost, or dropped for lack of room. */
export const UNLEASED_RUNS = "unleased_runs";

export type LeaseRecord = { bundle: string; agent: string; expires_at: number };
export type BundleRecord = { id: string; pins: Record<string, number>; checkpoint: JsonObject };
/** A process that has promised a batch every `interval_ms` until it closes. */
export type WriterRecord = { id: string; through: number; interval_ms: number };
/** The newest version of each tool in some deploy, leaving out tools that are replaced. */
export type DeployRecord = { id: string; newest: Record<string, number> };

/** The key of the mark for when a process of this deploy last reported. */
export function deployKey({ id }: DeployRecord): string {
  return `deploy:${id}`;
}
