import { lowerBound, sumOver, Z_ALPHA, type Tally } from "./bounds.js";

/** The normal quantile for an 80% chance of a verdict. */
const Z_POWER = 0.8416212335729143;
const MOST_CASES = 1_000_000;

/**
 * About how many cases in all give an 80% chance of a verdict, if further cases are like these.
 * Undefined if a million would not, as with no difference and no margin.
 */
export function casesToSettle(tally: Tally, margin: number): number | undefined {
  const cases = sumOver(tally, () => 1);
  if (cases === 0) return undefined;
  const mean = sumOver(tally, (x) => x) / cases;
  const deviation = Math.sqrt(sumOver(tally, (x) => (x - mean) ** 2) / cases);
  const rootMeanSquare = Math.hypot(mean, deviation);

  for (let total = roundUp(cases + 1); total <= MOST_CASES; total = roundUp(total + 1)) {
    const luck = (Z_POWER * deviation) / Math.sqrt(total);
    // The second term is the continuity correction: the exact test moves in whole cases.
    const threshold = (Z_ALPHA / Math.sqrt(total) + 1 / total) * rootMeanSquare;
    if (mean + luck + threshold < 0) return total;
    const larger = tally.map(({ value, count }) => ({ value, count: (count * total) / cases }));
    if (mean - luck > -margin && lowerBound(larger) - luck > -margin) return total;
  }
  return undefined;
}

/** Rounds up to two significant digits, since more would claim too much. */
function roundUp(count: number): number {
  const unit = 10 ** Math.max(0, String(count).length - 2);
  return Math.ceil(count / unit) * unit;
}
