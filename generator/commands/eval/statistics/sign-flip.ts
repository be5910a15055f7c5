/** The most steps that a difference of 1 is cut into. It holds every mean of up to 10 trials. */
const FINEST_SCALE = 2520;
/** About how many additions a test may take: a fraction of a second. */
const WORK_LIMIT = 2e8;
/** Totals that are less likely than this are dropped, which leaves ten deviations on each side. */
const NEGLIGIBLE = 1e-24;
/** Very small p-values are reported as this, well above all that dropping totals can lose. */
const SMALLEST_P = 1e-12;

/**
 * The one-sided p-value of the sign-flip permutation test: the share of all ways to sign the
 * differences whose sum is as low as the observed sum. Nothing is sampled.
 */
export function signFlipP(differences: readonly number[]): number {
  const scale = scaleFor(differences);
  const sizes: number[] = [];
  let gains = 0;
  for (const difference of differences) {
    // The allowance makes equal sizes round alike, whichever subtraction they came from.
    const size = Math.round(Math.abs(difference) * scale + 1e-9);
    if (size > 0) sizes.push(size);
    if (difference > 0) gains += size;
  }
  sizes.sort((a, b) => a - b);
  return Math.min(1, Math.max(SMALLEST_P, chanceOfAtMost(gains, sizes)));
}

/**
 * The smallest factor that makes every difference whole. If none is affordable, the differences
 * are rounded at the largest that is. That choice ignores their signs, so the test stays exact.
 */
function scaleFor(differences: readonly number[]): number {
  const sizes = differences.filter((difference) => difference !== 0).map(Math.abs);
  const workPerStep = 6 * sizes.length * Math.sqrt(sizes.reduce((sum, x) => sum + x * x, 0));
  const finest = Math.min(FINEST_SCALE, Math.max(20, Math.floor(WORK_LIMIT / workPerStep)));
  const distinct = [...new Set(sizes)];
  for (let scale = 1; scale < finest; scale++) {
    if (distinct.every((x) => Math.abs(x * scale - Math.round(x * scale)) < 1e-9)) return scale;
  }
  return finest;
}

/** The chance that the total is at most `limit`, when a coin decides whether each size counts. */
function chanceOfAtMost(limit: number, sizes: readonly number[]): number {
  const chances = new Float64Array(limit + 1);
  chances[0] = 1;
  let lowest = 0;
  let highest = 0;
  for (const size of sizes) {
    highest = Math.min(limit, highest + size);
    for (let total = highest; total >= lowest; total--) {
      const ifCounted = total - size >= lowest ? chances[total - size]! : 0;
      chances[total] = (chances[total]! + ifCounted) / 2;
    }
    while (lowest < highest && chances[lowest]! < NEGLIGIBLE) chances[lowest++] = 0;
    while (highest > lowest && chances[highest]! < NEGLIGIBLE) chances[highest--] = 0;
  }
  return chances.reduce((sum, chance) => sum + chance, 0);
}
