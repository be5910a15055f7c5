import { lowerBound, signFlipUpperBound, sumOver, type Tally } from "./bounds.js";

/** The normal quantile for an 80% chance of a verdict. */
const Z_POWER = 0.8416212335729143;
/** With fewer losses the exact test cannot reject: four in a row have a chance of 1 in 16. */
const FEWEST_LOSSES = 5;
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

  for (let total = roundUp(cases + 1); total <= MOST_CASES; total = roundUp(total + 1)) {
    const luck = (Z_POWER * deviation) / Math.sqrt(total);
    const larger = tally.map(({ value, count }) => ({ value, count: (count * total) / cases }));
    const losses = sumOver(larger, (x) => (x < 0 ? 1 : 0));
    if (losses >= FEWEST_LOSSES && signFlipUpperBound(larger) + luck < 0) return total;
    if (mean - luck > -margin && lowerBound(larger) - luck > -margin) return total;
  }
  return undefined;
}

/** Rounds up to two significant digits, since more would claim too much. */
function roundUp(count: number): number {
  const unit = 10 ** Math.max(0, String(count).length - 2);
  return Math.ceil(count / unit) * unit;
}
