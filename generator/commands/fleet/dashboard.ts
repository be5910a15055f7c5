// The dashboard. Its line charts are plain numbers, which the template draws in SVG.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Handlebars from "handlebars";
import { groupBy, sum } from "../../../runtime/core/lists.js";
import { grouped, printable } from "../../../runtime/core/text.js";
import { DAY, HOUR } from "../../../runtime/core/time.js";
import type {
  Inspection,
  Reading,
  VersionStatus,
} from "../../../runtime/operations/fleet/index.js";
import { bucketOf, type Span } from "../../../runtime/store/index.js";
import * as words from "./text.js";

const COLOURS = 8;

/** One page with no script and nothing to fetch. Unlike in generated code, every value is escaped. */
export function renderDashboard({ status, readings, spans }: Inspection): string {
  const timeline = timelineOf(Date.parse(status.at), status.window_seconds * 1000, spans);
  const byTool = groupBy(readings, ({ tool }) => tool);
  const agents = [...new Set(readings.map(({ agent }) => agent))].toSorted();
  const tools = [...groupBy(status.versions, ({ tool }) => tool)].map(([name, versions]) => ({
    name,
    charts: chartsOf(timeline, versions, byTool.get(name) ?? [], agents),
    waiting: versions.flatMap((row) => words.waitingLines(row, status.at)),
    rollouts: versions.flatMap(rolloutOf),
    rows: versions.map((row) => rowOf(row, colourOf(row, versions), status.at)),
  }));
  const old = status.versions.filter(({ next }) => next !== null);
  const callsTo = (rows: VersionStatus[]): number => sum(rows.map((row) => row.calls));
  const calls = callsTo(status.versions);
  const clear = old.filter(({ blockers }) => blockers.length === 0);
  const path = createRequire(import.meta.url).resolve("#templates/dashboard.hbs");
  const view = JSON.stringify({
    at: `${status.at.slice(0, 16).replace("T", " ")} UTC`,
    headline: words.headline(status),
    blockers: status.blockers.map(({ message }) => message),
    figures: [
      { value: grouped(calls), text: "calls" },
      {
        value: words.percent(calls === 0 ? null : callsTo(old) / calls),
        text: "of them on old versions",
      },
      { value: grouped(old.length), text: "old versions" },
      { value: grouped(clear.length), text: "clear to move" },
    ],
    headings: [...words.SIGNAL_HEADINGS, "drain time"],
    tools,
  });
  const show = (_: string, value: unknown): unknown =>
    typeof value === "string" ? printable(value) : value;
  return Handlebars.compile(readFileSync(path, "utf8"), { strict: true })(JSON.parse(view, show));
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
    offer: words.offerNotes(row).join(", "),
    killed: row.killed ?? "",
    cells: [...words.signalCells(row, at), words.drainCell(row)],
    errors: words.errorList(row),
    inProcesses: words.processRows(row),
    next: words.spaced(row.next ?? ""),
    isClear,
    waiting: words.waitingFor(row.blockers),
  };
}

/** Each interval is also drawn, on one scale with zero and the margin, in percent of its width. */
function rolloutOf(row: VersionStatus): object[] {
  const { rollout } = row;
  if (rollout === null) return [];
  const { headline, rates } = words.comparisonWords(row, rollout);
  const intervals = [rollout.mismatches, rollout.errors].flatMap(({ interval }) => interval ?? []);
  const from = Math.min(-rollout.margin, ...intervals.map(({ low }) => low));
  const to = Math.max(2 * rollout.margin, ...intervals.map(({ high }) => high));
  const x = (value: number): number => round(2 + (96 * (value - from)) / (to - from));
  return [
    {
      version: row.schema_version,
      finding: rollout.verdict,
      verdict: words.verdictWords(rollout.verdict, rollout),
      headline,
      intervalHeading: words.intervalHeading(rollout),
      zero: x(0),
      margin: x(rollout.margin),
      rates: rates.map((rate, at) => ({
        ...rate,
        low: x(intervals[at]?.low ?? 0),
        high: x(intervals[at]?.high ?? 0),
      })),
    },
  ];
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

const PLOT = { left: 44, right: 352, top: 8, bottom: 112 };
const MOST_POINTS = 48;
const STEPS = [HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR];

/** Equal steps that end with the current hour, so that the last is as long as the rest. */
type Timeline = { start: number; step: number; covered: boolean[] };

type Line = { name: string; colour: number; values: (number | null)[] };

type Point = { x: number; y: number };

type Chart = {
  title: string;
  lines: { name: string; colour: number; path: string; dots: Point[] }[];
  levels: { y: number; text: string }[];
  /** Where no process was counting. The lines break there: no data is not zero. */
  gaps: { x: number; width: number }[];
  from: string;
  to: string;
};

function timelineOf(now: number, windowMs: number, spans: Span[]): Timeline {
  const end = bucketOf(now) + HOUR;
  const length = Math.max(windowMs, HOUR);
  const step =
    STEPS.find((size) => length / size <= MOST_POINTS) ??
    Math.ceil(length / MOST_POINTS / DAY) * DAY;
  const points = Math.ceil(length / step);
  const start = end - points * step;
  const covered = Array.from({ length: points }, (_, at) =>
    spans.some(
      ({ from, through }) => through >= start + at * step && from < start + (at + 1) * step,
    ),
  );
  return { start, step, covered };
}

function totalsOver(timeline: Timeline, readings: Reading[], signal: string): (number | null)[] {
  const { start, step, covered } = timeline;
  const byStep = groupBy(
    readings.filter((reading) => reading.signal === signal),
    ({ bucket }) => Math.floor((bucket - start) / step),
  );
  return covered.map(
    (isCovered, at) =>
      byStep.get(at)?.reduce((total, { amount }) => total + amount, 0) ?? (isCovered ? 0 : null),
  );
}

function chartOf(
  title: string,
  timeline: Timeline,
  lines: Line[],
  write: (value: number) => string,
): Chart {
  const { start, step, covered } = timeline;
  const highest = lines
    .flatMap(({ values }) => values)
    .reduce<number>((most, value) => Math.max(most, value ?? 0), 0);
  const top = roundUp(highest || 1);
  const width = (PLOT.right - PLOT.left) / covered.length;
  const y = (value: number): number =>
    round(PLOT.bottom - (value / top) * (PLOT.bottom - PLOT.top));
  const x = (at: number): number => round(PLOT.left + (at + 0.5) * width);
  const pathOf = (values: Line["values"]): string =>
    values
      .map((value, at) =>
        value === null
          ? ""
          : `${typeof values[at - 1] === "number" ? "L" : "M"}${x(at)} ${y(value)}`,
      )
      .join("");
  // A point with no neighbour is on no line, and on a store's first day it is all there is.
  const dotsOf = (values: Line["values"]): Point[] =>
    values.flatMap((value, at) =>
      value === null || typeof (values[at - 1] ?? values[at + 1]) === "number"
        ? []
        : { x: x(at), y: y(value) },
    );
  const date = (time: number): string =>
    new Date(time)
      .toISOString()
      .slice(0, step < DAY ? 16 : 10)
      .replace("T", " ");
  return {
    title,
    lines: lines.map(({ name, colour, values }) => ({
      name,
      colour,
      path: pathOf(values),
      dots: dotsOf(values),
    })),
    levels: (highest === 0 ? [0] : [0, top / 2, top]).map((value) => ({
      y: y(value),
      text: write(value),
    })),
    gaps: covered.flatMap((isCovered, at) =>
      isCovered ? [] : { x: round(PLOT.left + at * width), width: round(width) },
    ),
    from: date(start),
    to: date(start + covered.length * step - 1),
  };
}

function roundUp(value: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return ([1, 1.6, 2, 3, 4, 6, 8].find((factor) => factor * magnitude >= value) ?? 10) * magnitude;
}

function round(value: number): number {
  return Math.round(value * 100) / 100;
}
