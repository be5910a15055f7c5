/** The chance of error that is allowed to the test, and to each end of the interval. */
export const ALPHA = 0.05;
/** The normal quantile that leaves `ALPHA` above it. */
const Z_ALPHA = 1.6448536269514722;

/** How many cases have each difference. A count may be a fraction, in an imagined larger run. */
export type Tally = readonly { readonly value: number; readonly count: number }[];

export function tallyOf(differences: readonly number[]): Tally {
  const counts = new Map<number, number>();
  for (const value of differences) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].map(([value, count]) => ({ value, count })).sort((a, b) => a.value - b.value);
}

/** The sum of `term` over all cases. */
export function sumOver(tally: Tally, term: (value: number) => number): number {
  return tally.reduce((sum, { value, count }) => sum + count * term(value), 0);
}

/**
 * Gaffke's lower confidence bound on the mean of values in [-1, 1]: the `ALPHA` quantile of a
 * randomly weighted (Dirichlet) mean of the values and one more at -1. The extra value stands for
 * the broken case that the sample missed, so cases that all agree still leave a wide interval. For
 * values of two kinds it is the Clopper-Pearson bound.
 *
 * The quantile comes from the saddlepoint approximation r*. Weights of 1 / (offset + value) give a
 * mean that rises with the offset, so one bisection finds the mean at which r* is `Z_ALPHA`.
 */
export function lowerBound(tally: Tally): number {
  if (tally.every(({ value }) => value === -1)) return -1;
  const shifted = [{ value: -1, count: 1 }, ...tally].map(({ value, count }) => ({
    value: value + 1,
    count,
  }));
  let [low, high] = [1e-9, 1e6];
  let mean = 0;
  for (let step = 0; step < 30; step++) {
    const offset = Math.sqrt(low * high);
    const at =
      sumOver(shifted, (x) => x / (offset + x)) / sumOver(shifted, (x) => 1 / (offset + x));
    const root = Math.sqrt(2 * sumOver(shifted, (x) => Math.log1p((x - at) / (offset + at))));
    const score = Math.sqrt(sumOver(shifted, (x) => ((x - at) / (offset + x)) ** 2));
    if (root + Math.log(score / root) / root > Z_ALPHA) low = offset;
    else high = offset;
    mean = at;
  }
  return mean - 1;
}

/** The mirror image of `lowerBound`: it allows for a mended case that the sample missed. */
export function upperBound(tally: Tally): number {
  return -lowerBound(tally.map(({ value, count }) => ({ value: -value, count })));
}

/**
 * A less cautious upper bound, from the spread that the sign-flip test assumes. It adds half a case
 * at each of -1 and 1, as Agresti and Min do for paired proportions. Without them, many small
 * losses too often pass for a drop when a rare large gain, which the sample missed, makes up for them.
 */
export function signFlipUpperBound(tally: Tally): number {
  const spread = Math.sqrt(1 + sumOver(tally, (x) => x * x));
  return (sumOver(tally, (x) => x) + Z_ALPHA * spread) / sumOver(tally, () => 1);
}
