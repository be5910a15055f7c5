// What `status`, `route` and `sunset` say to a person.
import { grouped } from "../../../runtime/core/text.js";
import type {
  FleetStatus,
  SunsetReport,
  VersionStatus,
} from "../../../runtime/operations/fleet/index.js";
import { section, table } from "../../support/table.js";
import type { RouteOutcome } from "./route.js";
import * as words from "./status-phrases.js";

type Named = { tool: string | null; schema_version: number | null };

function nameOf({ tool, schema_version }: Named): string {
  if (tool === null) return "(no such tool)";
  return schema_version === null ? `${tool} (no such version)` : `${tool}@${schema_version}`;
}

function versionRows(row: VersionStatus, at: string): string[][] {
  const status = [row.status, row.default && "default", row.killed && `killed (${row.killed})`];
  const agents = row.agents.some(({ agent }) => agent !== null) ? row.agents : [];
  return [
    [
      nameOf(row),
      status.filter(Boolean).join(", "),
      ...words.signalCells(row, at),
      words.drainCell(row),
    ],
    ...agents.map((usage) => [
      `  ${usage.agent ?? "(no agent)"}`,
      "",
      ...words.signalCells(usage, at),
    ]),
  ];
}

export function statusText(status: FleetStatus): string {
  const { versions, other_calls, blockers, at } = status;
  const headings = ["version", "status", ...words.SIGNAL_HEADINGS, "drain time"];
  const failing = [...versions, ...other_calls].filter((row) => words.errorList(row) !== "");
  const leaving = versions.flatMap(({ next, ...row }) => {
    if (next === null) return [];
    const step = `${nameOf(row)} -> ${words.spaced(next)}`;
    return `${step}${row.blockers.length > 0 ? ` is blocked: ${words.waitingFor(row.blockers)}` : " is clear"}`;
  });
  const foreign = other_calls.filter(({ schema_version }) => schema_version !== null);
  const routed = versions.flatMap((row) =>
    row.changes
      .slice(-1)
      .map((change) => `${nameOf(row)}: ${words.changeText(change)} (${change.by}, ${change.at})`),
  );
  return [
    words.headline(status),
    "",
    ...table([headings, ...versions.flatMap((row) => versionRows(row, at))], 2),
    ...section(
      "Errors",
      failing.map((row) => `${nameOf(row)}: ${words.errorList(row)}`),
    ),
    ...section(
      "Called, but not in this checkout",
      foreign.map((row) => `${nameOf(row)}: ${grouped(row.calls)}`),
    ),
    ...section("Last routing changes", routed),
    ...section("Next moves", leaving),
    ...section(
      "Not enough evidence for any move",
      blockers.map(({ message }) => message),
    ),
  ].join("\n");
}

export function routeText(tool: string, { changes, unchanged, warnings }: RouteOutcome): string {
  return [
    ...changes.map((change) => `${nameOf(change)}: ${words.changeText(change)} (by ${change.by})`),
    ...unchanged.map((version) => `${tool}@${version}: already so; nothing changed`),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join("\n");
}

export function sunsetText({ applied, moves, blocked }: SunsetReport): string {
  const steps = moves.filter(({ to }) => to !== "ready_to_delete");
  const ready = moves.filter(({ to }) => to === "ready_to_delete");
  const through = new Map(ready.map(({ tool, schema_version }) => [tool, schema_version]));
  const fleetWide = blocked[0]?.blockers.filter(words.isFleetWide) ?? [];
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
    ]),
    ...section(
      "Blocked",
      blocked.map(
        (step) =>
          `${nameOf(step)} ${step.from} -> ${words.spaced(step.to)}: ${words.waitingFor(step.blockers)}`,
      ),
    ),
    ...section(
      "Not enough evidence for any move",
      fleetWide.map(({ message }) => message),
    ),
  ];
  return lines.slice(1).join("\n") || "No tool has an old version.";
}
