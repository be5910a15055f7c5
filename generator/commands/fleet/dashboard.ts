import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Handlebars from "handlebars";
import { groupBy } from "../../../runtime/core/lists.js";
import { grouped } from "../../../runtime/core/text.js";
import { DAY, HOUR } from "../../../runtime/core/time.js";
import type {
  Inspection,
  Reading,
  VersionStatus,
} from "../../../runtime/operations/fleet/index.js";
import { chartOf, timelineOf, totalsOver, type Chart, type Line, type Timeline } from "./chart.js";
import * as words from "./status-phrases.js";

const COLOURS = 8;

/** One page with no script and nothing to fetch. Unlike in generated code, every value is escaped. */
export function renderDashboard({ status, readings, spans }: Inspection): string {
  const timeline = timelineOf(Date.parse(status.at), status.window_seconds * 1000, spans);
  const byTool = groupBy(readings, ({ tool }) => tool);
  const agents = [...new Set(readings.map(({ agent }) => agent))].toSorted();
  const tools = [...groupBy(status.versions, ({ tool }) => tool)].map(([name, versions]) => ({
    name,
    charts: chartsOf(timeline, versions, byTool.get(name) ?? [], agents),
    rows: versions.map((row) => rowOf(row, colourOf(row, versions), status.at)),
  }));
  const old = status.versions.filter(({ next }) => next !== null);
  const total = (rows: VersionStatus[], field: "calls" | "open_runs"): number =>
    rows.reduce((sum, row) => sum + row[field], 0);
  const calls = total(status.versions, "calls");
  const path = createRequire(import.meta.url).resolve("#templates/dashboard.hbs");
  return Handlebars.compile(readFileSync(path, "utf8"), { strict: true })({
    at: `${status.at.slice(0, 16).replace("T", " ")} UTC`,
    headline: words.headline(status),
    blockers: status.blockers.map(({ message }) => message),
    figures: [
      { value: grouped(calls), text: "calls" },
      {
        value: words.percent(calls === 0 ? null : total(old, "calls") / calls),
        text: "of them on old versions",
      },
      { value: grouped(old.length), text: "old versions" },
      {
        value: grouped(old.filter(({ blockers }) => blockers.length === 0).length),
        text: "clear to move",
      },
    ],
    headings: [...words.SIGNAL_HEADINGS, "drain time"],
    tools,
  });
}

/** The newest version of every tool has the same colour. */
function colourOf(row: VersionStatus, versions: VersionStatus[]): number {
  return (versions.length - 1 - versions.indexOf(row)) % COLOURS;
}

function rowOf(row: VersionStatus, colour: number, at: string): object {
  const isClear = row.next !== null && row.blockers.length === 0;
  return {
    version: row.schema_version,
    colour,
    status: row.status,
    killed: row.killed ?? "",
    cells: [...words.signalCells(row, at), words.drainCell(row)],
    errors: words.errorList(row),
    next: words.spaced(row.next ?? ""),
    isClear,
    waiting: words.waitingFor(row.blockers),
  };
}

function chartsOf(
  timeline: Timeline,
  versions: VersionStatus[],
  readings: Reading[],
  agents: string[],
): Chart[] {
  const byVersion = groupBy(readings, ({ version }) => version);
  const called = versions.filter(({ calls }) => calls > 0);
  const versionLines = (valuesOf: (own: Reading[]) => Line["values"]): Line[] =>
    called.map((row) => ({
      name: `v${row.schema_version}`,
      colour: colourOf(row, versions),
      values: valuesOf(byVersion.get(row.schema_version) ?? []),
    }));
  const calls = (own: Reading[]): Line["values"] => totalsOver(timeline, own, "calls");
  const mismatchRate = (own: Reading[]): Line["values"] => {
    const mismatches = totalsOver(timeline, own, "error:schema_mismatch");
    return calls(own).map((count, at) => (count ? (mismatches[at] ?? 0) / count : null));
  };
  const onOld = versions.flatMap(
    ({ next, schema_version }) => (next && byVersion.get(schema_version)) || [],
  );
  const agentLines = [...groupBy(onOld, ({ agent }) => agent)].map(([agent, own]) => ({
    name: agent || "(no agent)",
    colour: (agents.indexOf(agent) + 3) % COLOURS,
    values: calls(own),
  }));
  const per = periodOf(timeline.step);
  const compact = (value: number): string => value.toLocaleString("en-US", { notation: "compact" });
  return [
    chartOf(`Calls per ${per}, by version`, timeline, versionLines(calls), compact),
    chartOf(`Old-version calls per ${per}, by agent`, timeline, agentLines, compact),
    chartOf("Schema mismatch rate", timeline, versionLines(mismatchRate), words.percent),
  ];
}

function periodOf(step: number): string {
  const [count, unit] = step < DAY ? [step / HOUR, "hour"] : [step / DAY, "day"];
  return count === 1 ? unit : `${count} ${unit}s`;
}
