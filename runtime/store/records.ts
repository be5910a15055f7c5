// The meaning of a store's keys and entries. All of it is stored data: see STORE_FORMAT.
// A record that cannot be read is an error, never an absence.
import type { VersionId } from "../core/catalog.js";
import { parseDocument } from "../core/json-text/read.js";
import { isRecord, type JsonObject } from "../core/json.js";
import { DAY, SECOND } from "../core/time.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { parseRouting, type RoutingTable } from "../routing/table.js";
import { STORE_FORMAT, type Entry, type StoredRouting } from "./store.js";
import { withShares } from "./stored-shares.js";

/** `tool` is "" for a name that is no tool's, `version` 0 for no version, `agent` "" for none. */
export type Series = { tool: string; version: number; agent: string };

/** `run_mismatches` are those made inside a run, which alone can be seen to be `corrected`. */
export type Signal =
  "calls" | "run_mismatches" | "corrected" | "killed_retries" | `error:${string}`;

/** The key of a count. The key of `calls` is also that of the mark for the series' last call. */
export function countKey({ tool, version, agent }: Series, signal: Signal): string {
  return JSON.stringify([tool, version, agent, signal]);
}

/** A run's place in a rollout: `offered` went to `share` percent of runs, and this one got `pinned`. */
export type Arm = { offered: VersionId; share: number; pinned: VersionId };

/** What a run has done with a tool at least once. */
export type RunFact = "called" | "mismatched" | "failed";

/** The key of a count of runs. It has the form of any count's key, so the first release ignores it. */
export function armKey({ offered, share, pinned }: Arm, agent: string, fact: RunFact): string {
  const signal = `runs:${fact}:${share}:${offered.version}:${offered.tool}`;
  return JSON.stringify([pinned.tool, pinned.version, agent, signal]);
}

/** Undefined for a count of anything but runs. */
export function readArm(count: Series & { signal: string }): (Arm & { fact: string }) | undefined {
  const [kind, fact = "", share, version, ...tool] = count.signal.split(":");
  if (kind !== "runs") return undefined;
  const offered = { tool: tool.join(":"), version: Number(version) };
  const pinned = { tool: count.tool, version: count.version };
  return { offered, share: Number(share), pinned, fact };
}

export const TALLY_PREFIX = "tally:";

/** The counts that a run is already in. To whoever counts open runs, it is a lease that has lapsed. */
export function tallyEntry(runId: string, counted: string[], expiresAt: number): Entry {
  const lapsed: LeaseRecord = { bundle: "", agent: "", expires_at: 0 };
  const text = JSON.stringify({ ...lapsed, counted });
  return { kind: "lease", id: TALLY_PREFIX + runId, text, expiresAt };
}

/** A damaged tally is written anew: failing here would hold back all of this process's counts. */
export function countedIn(text: string): string[] {
  const isKeys: Check = (value) => Array.isArray(value) && value.every(isText);
  try {
    return readFields<{ counted: string[] }>("tally", text, { counted: isKeys }).counted;
  } catch {
    return [];
  }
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
export type WriterRecord = {
  id: string;
  through: number;
  interval_ms: number;
  /** The first release did not write it. */
  deploy?: string | undefined;
};

/** When a process that has not reported again counts as silent. */
export function dueBy({ through, interval_ms }: Omit<WriterRecord, "id">): number {
  return through + 2 * interval_ms + SECOND;
}

export type DeployRecord = {
  id: string;
  /** The newest version of each tool, leaving out tools that are replaced or removed. */
  newest: Record<string, number>;
  /** The first release wrote neither of these. */
  scheme?: string;
  tools?: {
    name: string;
    replacedBy?: VersionId | undefined;
    removed?: string | undefined;
    versions: { version: number; major: number; hash?: string }[];
  }[];
};

/** A deploy with processes that have not closed. Unless one reports, none is live after `until`. */
export type Presence = { id: string; processes: number; until: number; interval_ms: number };
/** `lost_at` is when the store last lost data, and `cost` how many records were read. */
export type CensusRecord = { at: number; lost_at: number; cost: number; deploys: Presence[] };
export const CENSUS_ID = "census";

/** A process's tables that the store's overrides, and those that override the store's. */
export type OwnRouting = { under: RoutingTable; over: RoutingTable };
export type ProcessRecord = OwnRouting & { writer: string; deploy: string; at: number };
export const PROCESS_PREFIX = "process:";

/** The project that a store belongs to: see ownership.ts. */
export type OwnerRecord = { name: string; fingerprints: Record<string, string> };
export const OWNER_ID = "project";

/**
 * The owner, the census and the processes are entries of kind "deploy" too, since a store that a user wrote may
 * know no other kinds. With an empty `newest`, the first release reads them and ignores them.
 */
export function deployEntry(id: string, record: object, now: number, life = 400 * DAY): Entry {
  const text = JSON.stringify({ id, newest: {}, ...record });
  return { kind: "deploy", id, text, expiresAt: now + life };
}

export const DEPLOY_MARK_PREFIX = "deploy:";

/** The key of the mark for when a process of this deploy last reported. */
export function deployKey({ id }: DeployRecord): string {
  return DEPLOY_MARK_PREFIX + id;
}

/** The highest time that a `Date` can hold. */
const LAST_DATE = 8.64e15;

function readRecord<T>(what: string, text: string, fits: (value: unknown) => value is T): T {
  try {
    const value = parseDocument(text);
    if (fits(value)) return value;
  } catch {
    // Reported below, like any other damage.
  }
  throw damaged(what, text);
}

/** A time or an amount that is no number would pass every comparison as "not recent". */
export function requireNumbers(what: string, key: string, ...values: unknown[]): void {
  if (!values.every((value) => typeof value === "number" && Math.abs(value) <= LAST_DATE)) {
    throw damaged(what, key);
  }
}

function damaged(what: string, text: string): ToolpinError {
  return new ToolpinError(
    "store_unavailable",
    `The store holds a damaged ${what}: ${JSON.stringify(text.slice(0, 80))}. Repair or delete it.`,
  );
}

type Check = (value: unknown) => boolean;

const isText: Check = (value) => typeof value === "string";
const isNumber: Check = (value) => typeof value === "number";
const isPins: Check = (value) => isRecord(value) && Object.values(value).every(Number.isInteger);
const isMoment: Check = (value) => typeof value === "string" && !Number.isNaN(Date.parse(value));

function has(value: unknown, fields: Record<string, Check>): boolean {
  return isRecord(value) && Object.entries(fields).every(([key, check]) => check(value[key]));
}

function readFields<T>(what: string, text: string, fields: Record<keyof NoInfer<T>, Check>): T {
  return readRecord(what, text, (value): value is T => has(value, fields));
}

export function readLease(text: string): LeaseRecord {
  return readFields("lease", text, { bundle: isText, agent: isText, expires_at: isNumber });
}

export function readWriter(text: string): WriterRecord {
  const fields = { id: isText, through: isNumber, interval_ms: isNumber };
  return readFields("process record", text, { ...fields, deploy: (id) => isText(id ?? "") });
}

export function readBundle(text: string): BundleRecord {
  return readFields("bundle", text, { id: isText, checkpoint: isRecord, pins: isPins });
}

const isTable: Check = (value) => parseRouting(value).faults.length === 0;
const isListOf = (value: unknown, fields: Record<string, Check>): boolean =>
  Array.isArray(value) && value.every((item) => has(item, fields));
const isVersions: Check = (value) => isListOf(value, { version: isNumber, major: isNumber });

export function readOwner(text: string): OwnerRecord {
  return readFields("project record", text, { name: isText, fingerprints: isRecord });
}

export function readCensus(text: string): CensusRecord {
  const presence = { id: isText, processes: isNumber, until: isNumber, interval_ms: isNumber };
  const deploys: Check = (value) => isListOf(value, presence);
  return readFields("census", text, { at: isNumber, lost_at: isNumber, cost: isNumber, deploys });
}

/** Sorts the entries of kind "deploy". */
export function readDeploys(texts: string[]): {
  deploys: DeployRecord[];
  processes: ProcessRecord[];
} {
  const deploys: DeployRecord[] = [];
  const processes: ProcessRecord[] = [];
  for (const text of texts) {
    const deploy = readFields<DeployRecord>("deploy", text, {
      id: isText,
      newest: isPins,
      scheme: (value) => value === undefined || isText(value),
      tools: (value) => isListOf(value ?? [], { name: isText, versions: isVersions }),
    });
    if (deploy.id.startsWith(PROCESS_PREFIX)) {
      const tables = { under: isTable, over: isTable };
      const fields = { writer: isText, deploy: isText, at: isNumber, ...tables };
      processes.push(readFields<ProcessRecord>("process record", text, fields));
    } else if (deploy.id !== OWNER_ID && deploy.id !== CENSUS_ID) deploys.push(deploy);
  }
  return { deploys, processes };
}

export function readCountKey(key: string): Series & { signal: string } {
  const [tool, version, agent, signal] = readRecord(
    "counter",
    key,
    (value): value is [string, number, string, string] =>
      Array.isArray(value) &&
      value.map((part) => typeof part).join() === "string,number,string,string",
  );
  return { tool, version, agent, signal };
}

export function wrongFormat(place: string, found: unknown): ToolpinError {
  return new ToolpinError(
    "store_unavailable",
    `The store at ${place} has format ${String(found)}, and this toolpin reads format ${STORE_FORMAT}. Upgrade toolpin.`,
  );
}

export type RoutingChange = {
  tool: string;
  schema_version: number;
  /** The fields that changed: their effective values before, and what was set. */
  from: JsonObject;
  to: JsonObject;
  by: string;
  at: string;
  /** `at` is by the store's clock, so it can be compared with that of another such change. */
  store_clock?: boolean;
  /** The store's row was dropped first, so this change decides every field. */
  reset?: boolean;
  /** The store had lost this change, and a process put it back. */
  restored?: boolean;
};

export type Overrides = {
  /** In the shape of routing.json. */
  table: JsonObject;
  /** Oldest first. */
  history: RoutingChange[];
};

export function readOverrides({ revision, text }: StoredRouting): Overrides {
  if (revision === 0) return { table: {}, history: [] };
  return withShares(readFields("routing table", text, { table: isRecord, history: isHistory }));
}

function isHistory(value: unknown): boolean {
  return isListOf(value, { from: isRecord, to: isRecord, by: isText, at: isMoment });
}
