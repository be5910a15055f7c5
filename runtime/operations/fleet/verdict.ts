// For each version: its next move, and what stands in the way.
import type { VersionId } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import { sum } from "../../core/lists.js";
import { plural } from "../../core/text.js";
import { duration } from "../../core/time.js";
import { defaultVersion, effectiveRow, type EffectiveRow } from "../../routing/resolve.js";
import type { RoutingTable, Status } from "../../routing/table.js";
import type { RoutingChange } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import { coverageOf, coveredSince, type Blocker, type Coverage, type Policy } from "./coverage.js";
import { lastNewest, latest, observe, type Observations } from "./observations.js";
import { label, routed, type FleetProject, type FleetTool } from "./project.js";
import { changesOf, effectiveTable, type LiveRouting } from "./routing.js";

export type NextStatus = "deprecated" | "retired" | "rejecting" | "ready_to_delete";

const NEXT: Partial<Record<Status, NextStatus>> = {
  active: "deprecated",
  deprecated: "retired",
  retired: "rejecting",
  rejecting: "ready_to_delete",
  deleted: "ready_to_delete",
};

export type Fleet = {
  project: FleetProject;
  table: RoutingTable;
  history: RoutingChange[];
  seen: Observations;
  coverage: Coverage;
  policy: Policy;
};

export type Verdict = VersionId & {
  row: EffectiveRow;
  isDefault: boolean;
  /** Absent for a version that is not on its way out: the newest, a shadow, or a pruned one. */
  next?: NextStatus;
  /** The move may be made when there are none. */
  blockers: Blocker[];
  /** Covered time since the last call, change or old deploy. */
  idleMs: number;
};

export function verdictsOn(fleet: Fleet): Verdict[] {
  return fleet.project.tools.flatMap((tool) => {
    const verdicts: Verdict[] = [];
    for (const { version } of [...(tool.tombstones ?? []), ...tool.versions]) {
      verdicts.push(verdictOn(fleet, tool, version, verdicts));
    }
    return verdicts;
  });
}

function verdictOn(fleet: Fleet, tool: FleetTool, version: number, older: Verdict[]): Verdict {
  const { table, seen, coverage } = fleet;
  const id = { tool: tool.name, version };
  const row = effectiveRow(table, routed(tool), version, seen.now);
  const isDefault = !tool.replacedBy && defaultVersion(table, routed(tool), seen.now) === version;
  const clocks = clocksOf(fleet, id, row);
  const idleMs = coveredSince(coverage.spans, latest(clocks.map(({ at }) => at)) ?? 0);
  const verdict: Verdict = { ...id, row, isDefault, blockers: [], idleMs };

  const next = NEXT[row.status];
  const isNewest = version === tool.versions.at(-1)?.version && !tool.replacedBy;
  if (next === undefined || isNewest || isPruned(tool, version)) return verdict;
  const blockers = [
    ...routingBlockers(fleet, tool, verdict),
    ...userBlockers(fleet, id),
    ...clocks
      .filter(({ at }) => isRecent(fleet, at))
      .map(({ code, message }) => ({ code, message })),
    ...(next === "ready_to_delete" ? chainBlockers(fleet, tool, id, older) : []),
    ...coverage.blockers,
  ];
  return { ...verdict, next, blockers };
}

function isPruned(tool: FleetTool, version: number): boolean {
  return version < (tool.versions[0]?.version ?? Infinity);
}

/** An old event is no blocker just because coverage began after it: `short_coverage` reports that. */
function isRecent({ coverage, policy, seen }: Fleet, at: number): boolean {
  const covered = coveredSince(coverage.spans, at);
  if (covered >= policy.windowMs) return false;
  return covered < coveredSince(coverage.spans, 0) || seen.now - at < policy.windowMs;
}

/** The events that start a version's idle window again. */
function clocksOf(fleet: Fleet, id: VersionId, row: EffectiveRow): (Blocker & { at: number })[] {
  const { seen, history } = fleet;
  const clock = (code: Blocker["code"], at: number | undefined, what: string) =>
    at === undefined ? [] : [{ code, at, message: `${what} ${duration(seen.now - at)} ago` }];
  const change = changesOf(history, id).at(-1);
  const deadline = Date.parse(row.sunset_at ?? "");
  return [
    ...clock("recent_calls", latest(seen.lastCalls.get(label(id))?.values()), "last called"),
    ...clock("recent_change", change && Date.parse(change.at), `changed by ${change?.by}`),
    ...clock("recent_change", deadline <= seen.now ? deadline : undefined, "its deadline passed"),
    ...clock("old_deploy", lastNewest(seen, id), "a deploy with nothing newer was running"),
  ];
}

function routingBlockers(fleet: Fleet, tool: FleetTool, { version, row }: Verdict): Blocker[] {
  if (!isServedAbove(fleet, tool, version)) {
    return [{ code: "only_serving_version", message: "no newer version takes new runs" }];
  }
  // Its callers may only be waiting for it to come back.
  return row.killed === "temporary" ? [{ code: "killed", message: "killed temporarily" }] : [];
}

function isServedAbove(fleet: Fleet, tool: FleetTool, version: number): boolean {
  const { replacedBy } = tool;
  if (replacedBy === undefined) {
    return (defaultVersion(fleet.table, routed(tool), fleet.seen.now) ?? 0) > version;
  }
  const replacement = fleet.project.tools.find(({ name }) => name === replacedBy.tool);
  return replacement !== undefined && isServedAbove(fleet, replacement, replacedBy.version - 1);
}

function userBlockers({ project, seen }: Fleet, id: VersionId): Blocker[] {
  const blockers: Blocker[] = [];
  const pinned = Object.entries(project.agents)
    .filter(([, pins]) => own(pins, id.tool) === id.version)
    .map(([agent]) => agent);
  if (pinned.length > 0) {
    blockers.push({ code: "agent_pinned", message: `pinned in agents.ts by ${pinned.join(", ")}` });
  }
  const runs = sum(seen.openRuns.get(label(id))?.values());
  if (runs > 0) blockers.push({ code: "open_runs", message: plural(runs, "open run") });
  return blockers;
}

/** A version that refuses its own calls still carries older ones up the chain, until it is deleted. */
function chainBlockers(fleet: Fleet, tool: FleetTool, id: VersionId, older: Verdict[]): Blocker[] {
  const staying = older
    .filter(({ version }) => !isPruned(tool, version))
    .filter(({ next, blockers }) => next !== "ready_to_delete" || blockers.length > 0)
    .map(label);
  const entering = fleet.project.tools
    .filter(({ replacedBy: into }) => into?.tool === id.tool && into.version <= id.version)
    .filter(({ versions }) => versions.length > 0)
    .map(({ name }) => name);
  const first = [...staying, ...entering];
  if (first.length === 0) return [];
  return [
    { code: "in_chain", message: `in the chain of ${first.join(", ")}, which must go first` },
  ];
}

export type FleetQuery = {
  project: FleetProject;
  store: Store;
  policy: Policy;
  heardSince?: number;
};

/** Reads the evidence. `live` is read first, so that a change made meanwhile fails a write on it. */
export async function readFleet(query: FleetQuery, live: LiveRouting): Promise<Fleet> {
  const { project, store, policy, heardSince } = query;
  const table = effectiveTable(project.routing, live.table);
  const seen = await observe(store);
  const coverage = coverageOf(seen, policy, heardSince);
  return { project, table, history: live.history, seen, coverage, policy };
}
