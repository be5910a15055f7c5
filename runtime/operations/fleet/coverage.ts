// When processes were reporting. Only for those times do no counts mean no calls.
import { sum } from "../../core/lists.js";
import { plural } from "../../core/text.js";
import { DAY, duration, HOUR, MINUTE, positive } from "../../core/time.js";
import { dueBy, type WriterRecord } from "../../store/records.js";
import { LONGEST_GRACE, type Span } from "../../store/store.js";
import { CLOCK_TOLERANCE, latest, type Observations } from "./observations.js";

export type EvidenceOptions = {
  /** How long a version must be seen to be idle before each move: 30 days. */
  windowMs?: number | undefined;
  /**
   * How long a process that stopped reporting without closing blocks every move: the window, kept
   * within 1 and 90 days. With less, a version whose only calls died with a process can look idle.
   */
  graceMs?: number | undefined;
  /** With no process reporting for longer, the window starts again: 1 hour, or a tenth of the window. */
  maxGapMs?: number | undefined;
};

export type Policy = { windowMs: number; graceMs: number; maxGapMs: number };

export function policyOf(options: EvidenceOptions): Policy {
  const windowMs = positive("windowMs", options.windowMs ?? 30 * DAY, 3650 * DAY);
  const wholeWindow = Math.min(Math.max(windowMs, DAY), LONGEST_GRACE);
  return {
    windowMs,
    graceMs: positive("graceMs", options.graceMs ?? wholeWindow, LONGEST_GRACE),
    maxGapMs: positive("maxGapMs", options.maxGapMs ?? Math.min(HOUR, windowMs / 10)),
  };
}

export type Blocker = {
  code:
    | "only_serving_version"
    | "killed"
    | "agent_pinned"
    | "open_runs"
    | "recent_calls"
    | "recent_change"
    | "old_deploy"
    | "not_deployed"
    | "process_routing"
    | "in_chain"
    | "other_project"
    | "clock_skew"
    | "short_coverage"
    | "silent_processes"
    | "unknown_runs";
  message: string;
};

export type Coverage = {
  /** The spans that can be trusted, up to the moment that every reporting process has reached. */
  spans: Span[];
  reporting: number;
  /** Processes that stopped reporting without closing, within the grace period. */
  silent: number;
  /** Those that did so within the window, but before the grace period. */
  excused: number;
  /** What stands in the way of every version alike. */
  blockers: Blocker[];
};

/** A process that has not reported since `heardSince` is silent even if it is not yet overdue. */
export function coverageOf(seen: Observations, policy: Policy, heardSince = 0): Coverage {
  const { now, writers } = seen;
  const isLive = (each: WriterRecord): boolean => dueBy(each) >= now && each.through >= heardSince;
  const live = writers.filter(isLive);
  const lost = writers.filter((each) => !isLive(each));
  const end = live.reduce((first, { through }) => Math.min(first, through), now);
  const spans = unbroken(seen.spans, live.length > 0 ? end : now, policy.maxGapMs)
    .map(({ from, through }) => ({
      from: Math.max(from, seen.dataLostAt),
      through: Math.min(through, end),
    }))
    .filter(({ from, through }) => from < through);

  const blockers = clockBlockers(seen);
  const covered = coveredSince(spans, 0);
  if (covered < policy.windowMs) {
    const message = `counters cover ${duration(covered)} of the ${duration(policy.windowMs)} window${whyShort(seen, spans, policy)}`;
    blockers.push({ code: "short_coverage", message });
  }
  const silent = stillSuspect(lost, seen, policy.graceMs);
  if (silent.length > 0) {
    const lastHeard = duration(now - (latest(silent.map(({ through }) => through)) ?? now));
    const message = `${plural(silent.length, "process", "processes")} stopped reporting without closing (last heard ${lastHeard} ago), so calls may be missing; this blocks moves for ${duration(policy.graceMs)} (--grace)`;
    blockers.push({ code: "silent_processes", message });
  }
  if (seen.unknownRunsUntil > now) {
    const message = `runs whose pins the store lacks may be open for another ${duration(seen.unknownRunsUntil - now)}`;
    blockers.push({ code: "unknown_runs", message });
  }
  const inWindow = lost.filter((each) => now - dueBy(each) < policy.windowMs);
  const excused = Math.max(0, inWindow.length - silent.length);
  return { spans, reporting: live.length, silent: silent.length, excused, blockers };
}

function clockBlockers({ now, storeNow, spans }: Observations): Blocker[] {
  const blockers: Blocker[] = [];
  if (storeNow > now) {
    const message = `the store's clock is ${duration(storeNow - now + CLOCK_TOLERANCE)} ahead of this machine's`;
    blockers.push({ code: "clock_skew", message });
  }
  // A process that dates its reports by its own fast clock has deleted the leases that end before then.
  const ahead = (spans.at(-1)?.through ?? 0) - storeNow;
  if (ahead > CLOCK_TOLERANCE) {
    const message = `a report is dated ${duration(ahead)} in the future, so open runs may be missing until then; check the clocks`;
    blockers.push({ code: "clock_skew", message });
  }
  return blockers;
}

/** Only time in which some process was counting goes towards a window. */
export function coveredSince(spans: Span[], start: number): number {
  return sum(spans.map(({ from, through }) => Math.max(0, through - Math.max(from, start))));
}

/** The spans that lead up to `end` with no gap above `maxGap`. Both lists are oldest first. */
function unbroken(spans: Span[], end: number, maxGap: number): Span[] {
  const begun = spans.filter(({ from }) => from <= end);
  const broken = begun.findLastIndex(
    ({ through }, at) => (begun[at + 1]?.from ?? end) - through > maxGap,
  );
  return begun.slice(broken + 1);
}

function whyShort(seen: Observations, trusted: Span[], { windowMs }: Policy): string {
  const last = seen.spans.at(-1);
  if (last === undefined || seen.deploys.length === 0)
    return ": no process has reported to this store";
  if (seen.now - seen.dataLostAt < windowMs) {
    return `: the store lost data ${duration(seen.now - seen.dataLostAt)} ago`;
  }
  if (trusted.length === 0) return `: the last report was ${duration(seen.now - last.through)} ago`;
  return trusted.length < seen.spans.length ? ", since a gap in which no process reported" : "";
}

/** After an outage, this long is left for every process that is still alive to catch up. */
const CATCH_UP = 5 * MINUTE;

/** A killed process may have lost calls, and looks like one that is cut off but still serving. */
function stillSuspect(lost: WriterRecord[], seen: Observations, grace: number): WriterRecord[] {
  if (seen.now - seen.recoveredAt < Math.min(grace, CATCH_UP)) return lost;
  return lost.filter((each) => seen.now - dueBy(each) < grace);
}
