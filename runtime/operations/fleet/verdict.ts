// For each version: its next move, and what stands in the way.
import type { VersionId } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import { sum } from "../../core/lists.js";
import { plural } from "../../core/text.js";
import { duration } from "../../core/time.js";
import {
  defaultVersion,
  effectiveRow,
  isServed,
  type EffectiveRow,
} from "../../routing/resolve.js";
import { parseRouting, type RoutingTable, type Status } from "../../routing/table.js";
import { memoryStore } from "../../store/memory.js";
import { findConflict } from "../../store/ownership.js";
import type { RoutingChange } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import { coverageOf, coveredSince, type Blocker, type Coverage, type Policy } from "./coverage.js";
import { lastNewest, latest, observe, type Observations } from "./observations.js";
import { tableOf } from "./processes.js";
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

/** The versions that someone holds, and the table that they are served by. */
export type View = { tools: FleetTool[]; table: RoutingTable };

export type Fleet = {
  project: FleetProject;
  /** The checkout's committed table, under the store's. */
  table: RoutingTable;
  /** Running processes that are alike, and how many. */
  processes: (View & { count: number })[];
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
  const verdicts = fleet.project.tools.flatMap((tool) =>
    [...(tool.tombstones ?? []), ...tool.versions].map(({ version }) =>
      verdictOn(fleet, tool, version),
    ),
  );
  return withChainBlockers(fleet, verdicts);
}

function verdictOn(fleet: Fleet, tool: FleetTool, version: number): Verdict {
  const { table, seen, coverage } = fleet;
  const id = { tool: tool.name, version };
  const row = effectiveRow(table, routed(tool), version, seen.now);
  const isDefault = !tool.replacedBy && defaultVersion(table, routed(tool), seen.now) === version;
  const clocks = clocksOf(fleet, tool, version, row);
  const idleMs = coveredSince(coverage.spans, latest(clocks.map(({ at }) => at)) ?? 0);
  const verdict: Verdict = { ...id, row, isDefault, blockers: [], idleMs };

  const next = NEXT[row.status];
  const isNewest = version === tool.versions.at(-1)?.version && !tool.replacedBy && !tool.removed;
  if (next === undefined || isNewest || isPruned(tool, version)) return verdict;
  const blockers = [
    ...routingBlockers(fleet, tool, verdict, next),
    ...deployBlockers(fleet, tool),
    ...userBlockers(fleet, id),
    ...clocks
      .filter(({ at }) => isRecent(fleet, at))
      .map(({ code, message }) => ({ code, message })),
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
function clocksOf(
  fleet: Fleet,
  tool: FleetTool,
  version: number,
  row: EffectiveRow,
): (Blocker & { at: number })[] {
  const id = { tool: tool.name, version };
  const { seen, history } = fleet;
  const clock = (code: Blocker["code"], at: number | undefined, what: string) =>
    at === undefined ? [] : [{ code, at, message: `${what} ${duration(seen.now - at)} ago` }];
  const lastCall = (each: number): number[] => [
    ...(seen.lastCalls.get(label({ ...id, version: each }))?.values() ?? []),
  ];
  const inherited = latest(standsInFor(fleet, id).flatMap(lastCall));
  const change = changesOf(history, id).at(-1);
  const deadline = Date.parse(row.sunset_at ?? "");
  return [
    ...clock("recent_calls", latest(lastCall(version)), "last called"),
    ...clock("recent_calls", inherited, "it answers for a version of its major that was called"),
    ...clock("recent_change", change && Date.parse(change.at), `changed by ${change?.by}`),
    ...clock("recent_change", deadline <= seen.now ? deadline : undefined, "its deadline passed"),
    ...clock("old_deploy", lastNewest(seen, id), "a deploy with nothing newer was running"),
  ];
}

/**
 * Where a call names only its major, it goes to that major's newest served version and is counted
 * there. So with v2 killed, v1 has v2's callers, though none of their calls so far were its own.
 */
function standsInFor(fleet: Fleet, { tool: name, version }: VersionId): number[] {
  const { project, table, processes, seen } = fleet;
  const major = new Set(
    seen.deploys
      .filter(({ scheme }) => scheme === "stable" || scheme === "major")
      .flatMap(({ tools = [] }) => {
        const versions = tools.find((tool) => tool.name === name)?.versions ?? [];
        const first = versions.find((each) => each.version === version)?.major;
        return versions.filter((each) => each.major === first).map((each) => each.version);
      }),
  );
  return [{ tools: project.tools, table }, ...processes].flatMap((view) => {
    const served = [...major].filter((each) => {
      const row = rowIn(view, { tool: name, version: each }, seen.now);
      return row !== undefined && isServed(row.status) && row.killed === undefined;
    });
    return latest(served) === version ? [...major].filter((each) => !served.includes(each)) : [];
  });
}

/** Undefined where the version is not held. */
export function rowIn(
  { tools, table }: View,
  id: VersionId,
  now: number,
): EffectiveRow | undefined {
  const tool = tools.find(({ name }) => name === id.tool);
  const isHeld = tool?.versions.some(({ version }) => version === id.version);
  return tool && isHeld ? effectiveRow(table, routed(tool), id.version, now) : undefined;
}

function routingBlockers(
  fleet: Fleet,
  tool: FleetTool,
  verdict: Verdict,
  next: NextStatus,
): Blocker[] {
  const { project, table, processes, seen } = fleet;
  const { version, row } = verdict;
  const isNeededIn = (view: View): boolean =>
    tool.removed === undefined && !isServedAbove(view, tool.name, version, seen.now);
  if (isNeededIn({ tools: project.tools, table })) {
    return [{ code: "only_serving_version", message: "no newer version takes new runs" }];
  }
  // Its callers may only be waiting for it to come back.
  if (row.killed === "temporary") return [{ code: "killed", message: "killed temporarily" }];

  const where = (
    code: Blocker["code"],
    what: string,
    holds: (row: EffectiveRow, view: View) => boolean,
  ): Blocker[] => {
    const groups = processes.filter((view) => {
      const theirs = rowIn(view, verdict, seen.now);
      return theirs !== undefined && holds(theirs, view);
    });
    const count = plural(sum(groups.map((group) => group.count)), "process", "processes");
    return groups.length === 0 ? [] : [{ code, message: `${what} in ${count}` }];
  };
  return [
    ...where(
      "only_serving_version",
      "no newer version takes new runs",
      (_, view) => hasNewer(view, verdict) && isNeededIn(view),
    ),
    ...where("killed", "killed temporarily", ({ killed }) => killed === "temporary"),
    ...where(
      "process_routing",
      `still served, by ${tool.removed ? "a deploy from before its removal" : "a table outside the store"},`,
      ({ status }) => next === "ready_to_delete" && isServed(status),
    ),
  ];
}

/** A process that has nothing newer is reported as `old_deploy`. */
function hasNewer({ tools }: View, id: VersionId): boolean {
  const tool = tools.find(({ name }) => name === id.tool);
  return tool?.replacedBy !== undefined || tool?.versions.at(-1)?.version !== id.version;
}

function isServedAbove(view: View, name: string, version: number, now: number): boolean {
  const tool = view.tools.find((each) => each.name === name);
  if (tool === undefined) return false;
  const { replacedBy } = tool;
  return replacedBy === undefined
    ? (defaultVersion(view.table, routed(tool), now) ?? 0) > version
    : isServedAbove(view, replacedBy.tool, replacedBy.version - 1, now);
}

/** Reports from processes that lack a tool say nothing about its callers. */
function deployBlockers({ project, seen, policy }: Fleet, tool: FleetTool): Blocker[] {
  const names = [tool.name];
  for (let into = tool.replacedBy; into !== undefined;) {
    names.push(into.tool);
    into = project.tools.find(({ name }) => name === names.at(-1))?.replacedBy;
  }
  const lastReport = (deploys: Observations["deploys"]): number =>
    latest(deploys.map(({ seenAt }) => seenAt)) ?? 0;
  const holders = seen.deploys.filter(
    ({ newest, tools = [] }) =>
      names.some((name) => own(newest, name)) ||
      tools.some(({ name, removed }) => name === tool.name && removed),
  );
  if (lastReport(seen.deploys) - lastReport(holders) <= policy.maxGapMs) return [];
  return [{ code: "not_deployed", message: "none of the processes that report has this tool" }];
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
function withChainBlockers({ project, coverage }: Fleet, verdicts: Verdict[]): Verdict[] {
  const candidates = verdicts.filter(({ next }) => next === "ready_to_delete");
  const going = new Set(candidates.filter(({ blockers }) => blockers.length === 0).map(label));
  const inTheWay = (id: VersionId): string[] =>
    leadingInto(project, id).flatMap(({ from, shown }) => (going.has(label(from)) ? [] : [shown]));
  // One that stays keeps those that it leads into, and so on along a line of replacements.
  for (let count = -1; count !== going.size;) {
    count = going.size;
    for (const id of candidates) if (inTheWay(id).length > 0) going.delete(label(id));
  }
  return verdicts.map((verdict) => {
    const first = verdict.next === "ready_to_delete" ? [...new Set(inTheWay(verdict))] : [];
    if (first.length === 0) return verdict;
    const message = `in the chain of ${first.join(", ")}, which must go first`;
    const own = verdict.blockers.filter((blocker) => !coverage.blockers.includes(blocker));
    return { ...verdict, blockers: [...own, { code: "in_chain", message }, ...coverage.blockers] };
  });
}

/** The tool's older versions, and other tools' that continue in it at or below this one. */
function leadingInto({ tools }: FleetProject, id: VersionId): { from: VersionId; shown: string }[] {
  const reaches = (into: VersionId | undefined): boolean =>
    into?.tool === id.tool && into.version <= id.version;
  return tools.flatMap(({ name, versions, replacedBy }) =>
    versions.flatMap(({ version, next }, index) => {
      const from = { tool: name, version };
      if (name === id.tool) return version < id.version ? [{ from, shown: label(from) }] : [];
      if (index === versions.length - 1 && reaches(replacedBy)) return [{ from, shown: name }];
      return next?.branches?.some(reaches) ? [{ from, shown: label(from) }] : [];
    }),
  );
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
  const conflict = await findConflict(store, project);
  // Another project's store is judged as an empty one.
  const { table: overrides, history } = conflict === undefined ? live : { table: {}, history: [] };
  const table = effectiveTable(project.routing, overrides);
  const seen = await observe(conflict === undefined ? store : memoryStore());
  const coverage = coverageOf(seen, policy, heardSince);
  if (conflict !== undefined) coverage.blockers = [{ code: "other_project", message: conflict }];
  const stored = parseRouting(overrides).table;
  const processes = seen.processes.map((group) => ({ ...group, table: tableOf(group, stored) }));
  return { project, table, processes, history, seen, coverage, policy };
}
