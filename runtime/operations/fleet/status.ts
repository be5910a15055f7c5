import type { VersionId } from "../../core/catalog.js";
import { compareText, sameJson } from "../../core/json.js";
import { groupBy, sum } from "../../core/lists.js";
import { moment } from "../../core/time.js";
import type { EffectiveRow } from "../../routing/resolve.js";
import { readLiveDeploys, type LiveDeploy } from "../../store/census.js";
import {
  readCountKey,
  requireNumbers,
  type RoutingChange,
  type Series,
} from "../../store/records.js";
import { bucketOf, type Count, type Span, type Store } from "../../store/store.js";
import { compareArms, runCountsOf, type Comparison, type RunCount } from "./comparison.js";
import { coveredSince, policyOf, type Blocker, type EvidenceOptions } from "./coverage.js";
import { gateOf, type Lacking } from "./gate.js";
import { lastNewest, latest } from "./observations.js";
import { label, type FleetProject } from "./project.js";
import { changesOf, readLiveRouting } from "./routing.js";
import {
  readFleet,
  rowIn,
  verdictsOn,
  type Fleet,
  type NextStatus,
  type Verdict,
} from "./verdict.js";

type Usage = Signals & { open_runs: number; last_call_at: string | null };

export type VersionStatus = { tool: string; schema_version: number } & EffectiveRow &
  Usage & {
    /** Whether new runs get it when they are in no version's share. */
    default: boolean;
    /** The running processes that keep it from being offered to new runs. */
    waiting_for: Lacking[];
    /** While a share divides new runs, and for as long as the window holds any of those. */
    rollout: Comparison | null;
    /** The rows of running processes whose own tables make them differ from this one. */
    in_processes: (EffectiveRow & { processes: number })[];
    deprecated_at: string | null;
    /** From deprecation to the last call so far. */
    drain_seconds: number | null;
    next: NextStatus | null;
    blockers: Blocker[];
    agents: ({ agent: string | null } & Usage)[];
    changes: RoutingChange[];
  };

export type FleetStatus = {
  at: string;
  window_seconds: number;
  covered_seconds: number;
  processes: { reporting: number; silent: number };
  /** What blocks every version alike. Each version lists these too. */
  blockers: Blocker[];
  versions: VersionStatus[];
  /** Calls that named no tool or version of this project. */
  other_calls: ({ tool: string | null; schema_version: number | null } & Signals)[];
};

/** `runs` are all that the store has counted, since an interval is for a whole rollout. */
type Rollouts = { deploys: LiveDeploy[]; runs: RunCount[] };

/** `readings` are the counts of the window. */
export function statusOf(
  fleet: Fleet,
  readings: Reading[],
  rollouts: Rollouts = { deploys: [], runs: [] },
): FleetStatus {
  const { seen, coverage, policy } = fleet;
  const byVersion = groupBy(readings, label);
  const verdicts = verdictsOn(fleet);
  const known = new Set(verdicts.map(label));
  const others = [...byVersion].filter(([key]) => !known.has(key));
  const compared = new Set(runCountsOf(readings).map(({ offered }) => label(offered)));
  const isCompared = (each: Verdict): boolean => dividesRuns(each.row) || compared.has(label(each));
  return {
    at: new Date(seen.now).toISOString(),
    window_seconds: policy.windowMs / 1000,
    covered_seconds: Math.floor(Math.min(coveredSince(coverage.spans, 0), policy.windowMs) / 1000),
    processes: { reporting: coverage.reporting, silent: coverage.silent },
    blockers: coverage.blockers,
    versions: verdicts.map((each) => ({
      ...versionStatus(fleet, each, byVersion.get(label(each)) ?? []),
      ...gateOf(fleet, each, rollouts.deploys),
      rollout: isCompared(each) ? compareArms(rollouts.runs, each) : null,
    })),
    other_calls: others
      .toSorted(([a], [b]) => compareText(a, b))
      .map(([, group]) => ({
        tool: group[0]?.tool || null,
        schema_version: group[0]?.version || null,
        ...signalsOf(group),
      })),
  };
}

function dividesRuns({ share = 100, status, killed }: EffectiveRow): boolean {
  return share > 0 && share < 100 && status === "active" && killed === undefined;
}

function versionStatus(
  fleet: Fleet,
  verdict: Verdict,
  readings: Reading[],
): Omit<VersionStatus, "waiting_for" | "rollout"> {
  const lastCalls = fleet.seen.lastCalls.get(label(verdict)) ?? new Map<string, number>();
  const openRuns = fleet.seen.openRuns.get(label(verdict)) ?? new Map<string, number>();
  const byAgent = groupBy(readings, ({ agent }) => agent);
  const lastCall = latest(lastCalls.values());
  const isCurrent = verdict.row.status === "active" || verdict.row.status === "shadow";
  const deprecated = isCurrent ? undefined : deprecatedAt(fleet, verdict);
  return {
    tool: verdict.tool,
    schema_version: verdict.version,
    ...verdict.row,
    default: verdict.isDefault,
    in_processes: differingRows(fleet, verdict),
    ...signalsOf(readings),
    open_runs: sum(openRuns.values()),
    last_call_at: moment(lastCall),
    deprecated_at: moment(deprecated),
    drain_seconds:
      deprecated === undefined
        ? null
        : Math.round(Math.max(0, (lastCall ?? 0) - deprecated) / 1000),
    next: verdict.next ?? null,
    blockers: verdict.blockers,
    agents: [...new Set([...byAgent.keys(), ...openRuns.keys()])].toSorted().map((agent) => ({
      agent: agent || null,
      ...signalsOf(byAgent.get(agent) ?? []),
      open_runs: openRuns.get(agent) ?? 0,
      last_call_at: moment(lastCalls.get(agent)),
    })),
    changes: changesOf(fleet.history, verdict),
  };
}

function differingRows(
  { processes, seen }: Fleet,
  verdict: Verdict,
): VersionStatus["in_processes"] {
  const rows = new Map<string, VersionStatus["in_processes"][number]>();
  for (const group of processes) {
    const row = rowIn(group, verdict, seen.now);
    if (row === undefined || sameJson(row, verdict.row)) continue;
    const key = JSON.stringify(row);
    rows.set(key, { ...row, processes: (rows.get(key)?.processes ?? 0) + group.count });
  }
  return [...rows].toSorted(([a], [b]) => compareText(a, b)).map(([, row]) => row);
}

/** When it was routed away from `active`, or else when the last deploy with nothing newer ended. */
function deprecatedAt({ history, seen }: Fleet, id: VersionId): number | undefined {
  const change = changesOf(history, id).findLast(({ from }) => from.status === "active");
  return change === undefined ? lastNewest(seen, id) : Date.parse(change.at);
}

export type Inspection = {
  status: FleetStatus;
  /** The counts behind it, and when they were being taken. */
  readings: Reading[];
  spans: Span[];
};

/** All that `toolpin status` shows. */
export async function inspect(
  project: FleetProject,
  store: Store,
  options: EvidenceOptions,
): Promise<Inspection> {
  const policy = policyOf(options);
  const fleet = await readFleet({ project, store, policy }, await readLiveRouting(store));
  const isOwn = fleet.coverage.blockers.every(({ code }) => code !== "other_project");
  const since = bucketOf(fleet.seen.now - policy.windowMs);
  const readings = isOwn ? readingsOf(await store.readCounts(since)) : [];
  const hasShares = Object.values(fleet.table).some((rows) =>
    Object.values(rows).some(({ share }) => typeof share === "number"),
  );
  const needsAll = isOwn && (hasShares || runCountsOf(readings).length > 0);
  const runs = needsAll ? runCountsOf(readingsOf(await store.readCounts(0))) : [];
  const deploys = isOwn ? await readLiveDeploys(store) : [];
  return {
    status: statusOf(fleet, readings, { deploys, runs }),
    readings,
    spans: fleet.seen.spans,
  };
}

export type Reading = Series & { signal: string; bucket: number; amount: number };

type Signals = {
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
