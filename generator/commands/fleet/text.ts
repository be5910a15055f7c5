// What `status`, `route` and `sunset` say to a person. The dashboard shares these words.
import { grouped, plural, printable } from "../../../runtime/core/text.js";
import { duration } from "../../../runtime/core/time.js";
import type {
  Blocker,
  Comparison,
  FleetStatus,
  RateComparison,
  SunsetReport,
  VersionStatus,
} from "../../../runtime/operations/fleet/index.js";
import type { RoutingChange } from "../../../runtime/store/index.js";
import { section, table } from "../../support/table.js";
import type { RouteOutcome } from "./route.js";

type Named = { tool: string | null; schema_version: number | null };

function nameOf({ tool, schema_version }: Named): string {
  if (tool === null) return "(no such tool)";
  return schema_version === null ? `${tool} (no such version)` : `${tool}@${schema_version}`;
}

function versionRows(row: VersionStatus, at: string): string[][] {
  const status = [
    row.status,
    row.default && "default",
    ...offerNotes(row),
    row.killed && `killed (${row.killed})`,
  ];
  const agents = row.agents.some(({ agent }) => agent !== null) ? row.agents : [];
  return [
    [nameOf(row), status.filter(Boolean).join(", "), ...signalCells(row, at), drainCell(row)],
    ...agents.map((usage) => [
      `  ${printable(usage.agent ?? "(no agent)")}`,
      "",
      ...signalCells(usage, at),
    ]),
  ];
}

export function processRows(version: VersionStatus): string[] {
  return version.in_processes.map(({ processes, ...row }) => {
    const fields = Object.entries(row).map(([field, value]) => `${field} ${value}`);
    return `${nameOf(version)} in ${plural(processes, "process", "processes")}: ${fields.join(", ")}`;
  });
}

/** What holds a version back from some or all new runs. */
export function offerNotes({ share, waiting_for }: VersionStatus): string[] {
  return [
    ...(share === undefined ? [] : [`share ${share}%`]),
    ...(waiting_for.length > 0 ? ["waiting"] : []),
  ];
}

export function waitingLines(row: VersionStatus, at: string): string[] {
  return row.waiting_for.map(({ deploy, processes, newest, until }) => {
    const has =
      newest === null
        ? `no ${row.tool}`
        : newest === row.schema_version
          ? `another ${nameOf(row)}`
          : nameOf({ tool: row.tool, schema_version: newest });
    const left = duration(Math.max(0, Date.parse(until) - Date.parse(at)));
    return `${nameOf(row)} waits for ${plural(processes, "process", "processes")} of deploy ${deploy}, which has ${has} (counts as gone after ${left} more of silence)`;
  });
}

function rolloutLines(row: VersionStatus): string[] {
  if (row.rollout === null) return [];
  const { headline, rates } = comparisonWords(row, row.rollout);
  const cells = rates.map((rate) => [
    `  ${rate.name}`,
    rate.verdict,
    rate.rate,
    rate.baseline,
    rate.interval,
  ]);
  const headings = [
    "  runs with",
    "verdict",
    nameOf(row),
    "the rest",
    intervalHeading(row.rollout),
  ];
  return [
    `${nameOf(row)}: ${verdictWords(row.rollout.verdict, row.rollout)}. ${headline}`,
    ...(rates.length > 0 ? table([headings, ...cells], 2) : []),
  ];
}

export function verdictWords(verdict: Comparison["verdict"], { margin }: Comparison): string {
  return verdict === "no_worse" ? `no worse (within ${margin * 100} points)` : spaced(verdict);
}

export function intervalHeading({ confidence }: Comparison): string {
  return `difference (${percent(confidence)} interval)`;
}

type RateWords = Record<"name" | "verdict" | "rate" | "baseline" | "interval", string> & {
  finding: RateComparison["verdict"];
};

/** There are no `rates` until both arms have runs. */
export function comparisonWords(
  row: VersionStatus,
  rollout: Comparison,
): { headline: string; rates: RateWords[] } {
  const { runs, baseline, baseline_runs, mismatches, errors } = rollout;
  const points = (value: number): string => `${value < 0 ? "" : "+"}${(value * 100).toFixed(1)}`;
  const rates = Object.entries({ "a mismatch": mismatches, "any error": errors }).flatMap(
    ([name, { verdict, rate, baseline_rate, interval }]) =>
      interval === null
        ? []
        : {
            name,
            finding: verdict,
            verdict: spaced(verdict),
            rate: percent(rate),
            baseline: percent(baseline_rate),
            interval: `${points(interval.low)} to ${points(interval.high)} points`,
          },
  );
  const others = baseline.join(" or ") || "the version before";
  return {
    headline: `${plural(runs, "run")} called ${nameOf(row)}, and ${grouped(baseline_runs)} called ${others}.`,
    rates,
  };
}

export function statusText(status: FleetStatus): string {
  const { versions, other_calls, blockers, at } = status;
  const headings = ["version", "status", ...SIGNAL_HEADINGS, "drain time"];
  const failing = [...versions, ...other_calls].filter((row) => errorList(row) !== "");
  const leaving = versions.flatMap(({ next, ...row }) => {
    if (next === null) return [];
    const step = `${nameOf(row)} -> ${spaced(next)}`;
    return `${step}${row.blockers.length > 0 ? ` is blocked: ${waitingFor(row.blockers)}` : " is clear"}`;
  });
  const foreign = other_calls.filter(({ schema_version }) => schema_version !== null);
  const routed = versions.flatMap((row) =>
    row.changes
      .slice(-1)
      .map((change) => `${nameOf(row)}: ${changeText(change)} (${change.by}, ${change.at})`),
  );
  return [
    headline(status),
    "",
    ...table([headings, ...versions.flatMap((row) => versionRows(row, at))], 2),
    ...section(
      "Not offered to new runs yet",
      versions.flatMap((row) => waitingLines(row, at)),
    ),
    ...section("Rollouts", versions.flatMap(rolloutLines)),
    ...section(
      "Errors",
      failing.map((row) => `${nameOf(row)}: ${errorList(row)}`),
    ),
    ...section(
      "Called, but not in this checkout",
      foreign.map((row) => `${nameOf(row)}: ${grouped(row.calls)}`),
    ),
    ...section("Served otherwise by a process's own tables", versions.flatMap(processRows)),
    ...section("Last routing changes", routed),
    ...section("Next moves", leaving),
    ...section(
      "Not enough evidence for any move",
      blockers.map(({ message }) => message),
    ),
  ]
    .map(printable)
    .join("\n");
}

export function routeText(tool: string, { changes, unchanged, warnings }: RouteOutcome): string {
  return [
    ...changes.map((change) => `${nameOf(change)}: ${changeText(change)} (by ${change.by})`),
    ...unchanged.map((version) => `${tool}@${version}: already so; nothing changed`),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ]
    .map(printable)
    .join("\n");
}

export function sunsetText({ applied, moves, blocked }: SunsetReport): string {
  const steps = moves.filter(({ to }) => to !== "ready_to_delete");
  const ready = moves.filter(({ to }) => to === "ready_to_delete");
  const through = new Map(ready.map(({ tool, schema_version }) => [tool, schema_version]));
  const fleetWide = blocked[0]?.blockers.filter(isFleetWide) ?? [];
  const lines = [
    ...section(
      applied ? "Moved" : "Would move, with --apply",
      steps.map((move) => `${nameOf(move)} ${move.from} -> ${move.to}: ${move.evidence}`),
    ),
    ...section("Ready to delete", [
      ...ready.map((move) => `${nameOf(move)}: ${move.evidence}`),
      ...[...through].map(
        ([tool, version]) => `With the same store, run toolpin prune ${tool} --through ${version}`,
      ),
      ...(through.size > 1 ? ["Or delete them all: run toolpin prune with the same flags"] : []),
    ]),
    ...section(
      "Blocked",
      blocked.map(
        (step) =>
          `${nameOf(step)} ${step.from} -> ${spaced(step.to)}: ${waitingFor(step.blockers)}`,
      ),
    ),
    ...section(
      "Not enough evidence for any move",
      fleetWide.map(({ message }) => message),
    ),
  ];
  return lines.slice(1).map(printable).join("\n") || "No tool has an old version.";
}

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

const FLEET_WIDE = new Set<Blocker["code"]>([
  "other_project",
  "clock_skew",
  "short_coverage",
  "silent_processes",
  "unknown_runs",
]);

function isFleetWide({ code }: Blocker): boolean {
  return FLEET_WIDE.has(code);
}

/** Leaves out what blocks every version, which is said once elsewhere. */
export function waitingFor(blockers: Blocker[]): string {
  const own = blockers.filter((blocker) => !isFleetWide(blocker));
  return own.map(({ message }) => message).join("; ") || "not enough evidence";
}

function changeText({ from, to }: RoutingChange): string {
  const shown = (value: unknown): string =>
    typeof value === "string" || typeof value === "number" ? String(value) : "none";
  const fields = Object.keys(to).map((field) =>
    from[field] === to[field]
      ? `${field} stays ${shown(to[field])}`
      : `${field} ${shown(from[field])} -> ${shown(to[field])}`,
  );
  return fields.join(", ") || "follows the committed table again";
}
