// A confidence sequence for the difference between two rates: an interval that may be read at any
// time, and as often as one likes. It is the likelihood-ratio interval for a weighted difference,
// cut at Robbins's normal-mixture boundary instead of at a fixed 3.84. See docs/operations.md.
import { sum } from "../../core/lists.js";

/** So many of so many runs. */
export type Sample = { hits: number; runs: number };
/** Runs that were assigned with the same odds, which alone may be compared with each other. */
export type Stratum = { offered: Sample; rest: Sample };

/** The weighted rates of the two arms, and the interval for `offered` less `rest`. */
export type Estimate = { offered: number; rest: number; low: number; high: number };

/** The chance that the interval ever misses, half of it on each side. */
export const ALPHA = 0.05;
/** The interval is tightest, for the runs it took, at this weight: 400 runs in each of even arms. */
const TIGHTEST_AT = 200;
const MIXTURE = (-2 * Math.log(ALPHA) + Math.log(1 - 2 * Math.log(ALPHA))) / TIGHTEST_AT;

/** A sample with its signed part in the difference. */
type Term = Sample & { weight: number };

/** Undefined until some stratum has runs in both arms. */
export function estimate(strata: Stratum[]): Estimate | undefined {
  const usable = strata.filter(({ offered, rest }) => offered.runs > 0 && rest.runs > 0);
  if (usable.length === 0) return undefined;
  const total = sum(usable.map(weightOf));
  const termsOf = (arm: keyof Stratum, sign: number): Term[] =>
    usable.map((stratum) => ({ ...stratum[arm], weight: (sign * weightOf(stratum)) / total }));
  const terms = [...termsOf("offered", 1), ...termsOf("rest", -1)];
  const information = total * MIXTURE;
  const boundary = (1 + 1 / information) * Math.log((1 + information) / ALPHA ** 2);
  return {
    offered: combined(termsOf("offered", 1), 0),
    rest: combined(termsOf("rest", 1), 0),
    low: limit(terms, boundary, 1),
    high: limit(terms, boundary, -1),
  };
}

/** The Mantel-Haenszel weight. */
function weightOf({ offered, rest }: Stratum): number {
  return (offered.runs * rest.runs) / (offered.runs + rest.runs);
}

/** The difference at which the deviance reaches `boundary`, by bisection on the multiplier. */
function limit(terms: Term[], boundary: number, sign: number): number {
  let [inside, outside] = [1e-6, 1e15];
  for (let step = 0; step < 40; step++) {
    const middle = Math.sqrt(inside * outside);
    if (sum(terms.map((term) => deviance(term, sign * middle))) < boundary) inside = middle;
    else outside = middle;
  }
  return combined(terms, sign * outside);
}

function combined(terms: Term[], multiplier: number): number {
  return sum(terms.map((term) => term.weight * fitted(term, multiplier)));
}

/**
 * The likeliest rate when a Lagrange multiplier holds the difference away from what was seen: the
 * root in [0, 1] of `hits - runs * p = pull * p * (1 - p)`. With a multiplier of 0, the rate seen.
 */
function fitted({ hits, runs, weight }: Term, multiplier: number): number {
  const pull = multiplier * weight;
  const lower = (count: number, by: number): number =>
    (2 * count) / (by + runs + Math.sqrt(Math.max(0, (by + runs) ** 2 - 4 * by * count)));
  return pull >= 0 ? lower(hits, pull) : 1 - lower(runs - hits, -pull);
}

function deviance(term: Term, multiplier: number): number {
  const { hits, runs } = term;
  const rate = fitted(term, multiplier);
  const part = (count: number, chance: number): number =>
    count === 0 ? 0 : 2 * count * Math.log(count / (runs * chance));
  return part(hits, rate) + part(runs - hits, 1 - rate);
}
