import { ALPHA, lowerBound, signFlipUpperBound, tallyOf, upperBound } from "./bounds.js";
import { casesToSettle } from "./sample-size.js";
import { signFlipP } from "./sign-flip.js";

/** The drop that `no_worse` rules out unless told otherwise: five points. */
export const DEFAULT_MARGIN = 0.05;
/** The confidence level of `Comparison.interval`. */
export const CONFIDENCE = 1 - 2 * ALPHA;

/** One case's mean score over its trials in each arm, from 0 to 1. */
export interface PairedScores {
  readonly baseline: number;
  readonly candidate: number;
}

export type Verdict = "worse" | "no_worse" | "inconclusive";

export interface Comparison {
  readonly cases: number;
  /** The mean over the cases, each of which counts once. 0 if there are none. */
  readonly baseline: number;
  readonly candidate: number;
  /** Candidate less baseline, so a drop is negative. */
  readonly difference: number;
  /** Below 0 just when `worse`. Otherwise above `-margin` just when `no_worse`. */
  readonly interval: readonly [low: number, high: number];
  /** One-sided: the chance of so large a drop if the arms were alike. */
  readonly p: number;
  readonly verdict: Verdict;
  /** When `inconclusive`: about how many cases in all, these included, would give a verdict. */
  readonly casesToSettle?: number;
}

/** Compares two arms on the same cases. A drop that is shown is `worse`, even inside the margin. */
export function comparePaired(
  cases: readonly PairedScores[],
  { margin = DEFAULT_MARGIN }: { readonly margin?: number | undefined } = {},
): Comparison {
  requireShare(margin, "The margin");
  const differences = cases.map(({ baseline, candidate }, index) => {
    requireShare(baseline, `The baseline's score in case ${index + 1}`);
    requireShare(candidate, `The candidate's score in case ${index + 1}`);
    return candidate - baseline;
  });
  const tally = tallyOf(differences);
  const p = signFlipP(differences);
  const low = lowerBound(tally);
  // `upperBound` is too cautious to show most drops of ten points in 50 cases. Where the test
  // finds a drop, the interval ends at a bound that reasons as the test does.
  const worse = p <= ALPHA && signFlipUpperBound(tally) < 0;
  const high = worse ? signFlipUpperBound(tally) : Math.max(0, upperBound(tally));
  const verdict = worse ? "worse" : low > -margin ? "no_worse" : "inconclusive";
  const needed = verdict === "inconclusive" ? casesToSettle(tally, margin) : undefined;
  return {
    cases: cases.length,
    baseline: meanOf(cases.map(({ baseline }) => baseline)),
    candidate: meanOf(cases.map(({ candidate }) => candidate)),
    difference: meanOf(differences),
    interval: [low, high],
    p,
    verdict,
    ...(needed === undefined ? {} : { casesToSettle: needed }),
  };
}

function requireShare(value: number, what: string): void {
  if (!(value >= 0 && value <= 1))
    throw new RangeError(`${what} must be from 0 to 1, not ${value}.`);
}

/** Gains and losses that cancel give 0, and not a rounding error that prints as a drop. */
function meanOf(values: readonly number[]): number {
  const sum = values.reduce((total, value) => total + value, 0);
  return Math.abs(sum) < 1e-9 ? 0 : sum / values.length;
}
