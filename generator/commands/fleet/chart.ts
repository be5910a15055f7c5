// Line charts as plain numbers, for the dashboard's template to draw in SVG.
import { groupBy } from "../../../runtime/core/lists.js";
import { DAY, HOUR } from "../../../runtime/core/time.js";
import type { Reading } from "../../../runtime/operations/fleet/index.js";
import { bucketOf, type Span } from "../../../runtime/store/index.js";

const PLOT = { left: 44, right: 352, top: 8, bottom: 112 };
const MOST_POINTS = 48;
const STEPS = [HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR];

/** Equal steps that end with the current hour, so that the last is as long as the rest. */
export type Timeline = { start: number; step: number; covered: boolean[] };

export type Line = { name: string; colour: number; values: (number | null)[] };

type Point = { x: number; y: number };

export type Chart = {
  title: string;
  lines: { name: string; colour: number; path: string; dots: Point[] }[];
  levels: { y: number; text: string }[];
  /** Where no process was counting. The lines break there: no data is not zero. */
  gaps: { x: number; width: number }[];
  from: string;
  to: string;
};

export function timelineOf(now: number, windowMs: number, spans: Span[]): Timeline {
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

export function totalsOver(
  timeline: Timeline,
  readings: Reading[],
  signal: string,
): (number | null)[] {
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

export function chartOf(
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
