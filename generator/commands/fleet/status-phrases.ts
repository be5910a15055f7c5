// Words that the terminal and the dashboard share.
import { grouped, plural } from "../../../runtime/core/text.js";
import { duration } from "../../../runtime/core/time.js";
import type {
  Blocker,
  FleetStatus,
  VersionStatus,
} from "../../../runtime/operations/fleet/index.js";
import type { RoutingChange } from "../../../runtime/store/index.js";

const NOTHING = "-";

export function percent(share: number | null): string {
  if (share === null) return NOTHING;
  return share > 0 && share < 0.001 ? "<0.1%" : `${Number((share * 100).toFixed(1))}%`;
}

export function spaced(status: string): string {
  return status.replaceAll("_", " ");
}

export function headline({ window_seconds, covered_seconds, processes }: FleetStatus): string {
  const window = duration(window_seconds * 1000);
  const silent = processes.silent > 0 ? `, ${processes.silent} silent` : "";
  const reporting = plural(processes.reporting, "process", "processes");
  return `Counters cover ${duration(covered_seconds * 1000)} of the last ${window}. ${reporting} reporting${silent}.`;
}

export const SIGNAL_HEADINGS = [
  "calls",
  "errors",
  "mismatch",
  "corrected",
  "open runs",
  "last call",
];

/** In the order of `SIGNAL_HEADINGS`. */
export function signalCells(
  usage: Omit<VersionStatus["agents"][number], "agent">,
  at: string,
): string[] {
  const last = usage.last_call_at;
  return [
    grouped(usage.calls),
    grouped(Object.values(usage.errors).reduce((total, count) => total + count, 0)),
    percent(usage.mismatch_rate),
    percent(usage.corrected_share),
    grouped(usage.open_runs),
    last === null ? NOTHING : `${duration(Date.parse(at) - Date.parse(last))} ago`,
  ];
}

export function drainCell({ drain_seconds }: VersionStatus): string {
  return drain_seconds === null ? NOTHING : duration(drain_seconds * 1000);
}

export function errorList({
  errors,
  killed_retries,
}: Pick<VersionStatus, "errors" | "killed_retries">): string {
  const parts = Object.entries(errors).map(([code, count]) => `${code} ${grouped(count)}`);
  if (killed_retries > 0) parts.push(`${plural(killed_retries, "retry", "retries")} after a kill`);
  return parts.join(", ");
}

export function isFleetWide({ code }: Blocker): boolean {
  return code === "short_coverage" || code === "silent_processes" || code === "unknown_runs";
}

/** Leaves out what blocks every version, which is said once elsewhere. */
export function waitingFor(blockers: Blocker[]): string {
  const own = blockers.filter((blocker) => !isFleetWide(blocker));
  return own.map(({ message }) => message).join("; ") || "not enough evidence";
}

export function changeText({ from, to }: RoutingChange): string {
  const shown = (value: unknown): string => (typeof value === "string" ? value : "none");
  const fields = Object.keys(to).map((field) =>
    from[field] === to[field]
      ? `${field} stays ${shown(to[field])}`
      : `${field} ${shown(from[field])} -> ${shown(to[field])}`,
  );
  return fields.join(", ") || "follows the committed table again";
}
