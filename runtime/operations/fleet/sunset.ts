import { plural } from "../../core/text.js";
import { duration, MINUTE, moment } from "../../core/time.js";
import { mergeRouting, parseRouting, type RoutingTable, type Status } from "../../routing/table.js";
import { dueBy, type RoutingChange } from "../../store/records.js";
import { timeAt, type Store } from "../../store/store.js";
import { policyOf, type Blocker, type EvidenceOptions } from "./coverage.js";
import { latest, readWriters } from "./observations.js";
import { label, type FleetProject } from "./project.js";
import { changeRouting, readLiveRouting, type Decision, type LiveRouting } from "./routing.js";
import {
  readFleet,
  verdictsOn,
  type Fleet,
  type FleetQuery,
  type NextStatus,
  type Verdict,
} from "./verdict.js";

export type SunsetOptions = EvidenceOptions & {
  /** The `catalog` that generated/index.ts exports. */
  catalog: FleetProject;
  store: Store;
  /** Make the moves. Without it nothing is written. */
  apply?: boolean | undefined;
  /** Who the store's history names: "sunset" by default. */
  by?: string | undefined;
};

export type SunsetStep = { tool: string; schema_version: number; from: Status; to: NextStatus };

export type SunsetReport = {
  applied: boolean;
  /** Those to `ready_to_delete` are advice: `toolpin prune` makes them. */
  moves: (SunsetStep & { idle_seconds: number; last_call_at: string | null; evidence: string })[];
  blocked: (SunsetStep & { blockers: Blocker[] })[];
};

const POLL_MS = 200;
const LONGEST_WAIT = 2 * MINUTE;

/**
 * Moves each old version one step towards deletion, if it has been seen to be idle for a whole
 * window since its last move. When there is a move to make, it first waits for each process's next
 * report.
 *
 * @example
 * const { moves, blocked } = await sunset({ catalog, store, apply: true });
 */
export async function sunset(options: SunsetOptions): Promise<SunsetReport> {
  const { catalog: project, store, apply = false, by = "sunset" } = options;
  const query: FleetQuery = { project, store, policy: policyOf(options) };
  const first = await readFleet(query, await readLiveRouting(store));
  const preview = reportOn(first, apply);
  if (preview.moves.length === 0) return preview;

  const heardSince = first.seen.now;
  await awaitNextReports(store, heardSince);
  return changeRouting(store, async (live, now) => {
    const fleet = await readFleet({ ...query, heardSince }, live);
    return decide(live, reportOn(fleet, apply), by, now);
  });
}

/** A process killed a moment ago still looks alive, and may have taken its last calls with it. */
async function awaitNextReports(store: Store, since: number): Promise<void> {
  for (let waited = 0; waited < LONGEST_WAIT; waited += POLL_MS) {
    const now = Math.max(await timeAt(store), since + waited);
    const writers = await readWriters(store);
    if (!writers.some((each) => each.through < since && dueBy(each) >= now)) return;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function reportOn(fleet: Fleet, applied: boolean): SunsetReport {
  const report: SunsetReport = { applied, moves: [], blocked: [] };
  for (const verdict of verdictsOn(fleet)) {
    const { tool, version, row, next, blockers, idleMs } = verdict;
    if (next === undefined) continue;
    const step = { tool, schema_version: version, from: row.status, to: next };
    if (blockers.length > 0) {
      report.blocked.push({ ...step, blockers });
      continue;
    }
    report.moves.push({
      ...step,
      idle_seconds: Math.floor(idleMs / 1000),
      last_call_at: moment(latest(fleet.seen.lastCalls.get(label(verdict))?.values())),
      evidence: evidenceFor(fleet, verdict),
    });
  }
  return report;
}

function evidenceFor({ project, coverage }: Fleet, { tool, version, idleMs }: Verdict): string {
  const facts = [
    `no calls in ${duration(idleMs)} of counters`,
    "no open run",
    "no agent pinned",
    `${plural(coverage.reporting, "process", "processes")} reporting`,
  ];
  if (coverage.excused > 0) {
    facts.push(
      `${coverage.excused} went silent before the grace period, with unsent calls unknown`,
    );
  }
  if (project.tools.find(({ name }) => name === tool)?.unversioned?.includes(version)) {
    facts.push(`calls to the bare name "${tool}" count here and move with it`);
  }
  return facts.join("; ");
}

function decide(
  live: LiveRouting,
  report: SunsetReport,
  by: string,
  now: number,
): Decision<SunsetReport> {
  const at = new Date(now).toISOString();
  const changes: RoutingChange[] = [];
  const moved: RoutingTable[] = [];
  for (const { tool, schema_version, from, to } of report.applied ? report.moves : []) {
    if (to === "ready_to_delete") continue;
    moved.push({ [tool]: { [schema_version]: { status: to } } });
    changes.push({ tool, schema_version, from: { status: from }, to: { status: to }, by, at });
  }
  const table = mergeRouting(parseRouting(live.table).table, ...moved);
  return { table, changes, outcome: report };
}
