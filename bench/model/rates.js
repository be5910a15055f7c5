/** A count as a table row, with Wilson's 95% interval. */
export function printRate(what, outcomes) {
  const n = outcomes.length;
  const hits = outcomes.filter(Boolean).length;
  const z = 1.96;
  const centre = (hits + (z * z) / 2) / (n + z * z);
  const half = (z * Math.sqrt((hits * (n - hits)) / n + (z * z) / 4)) / (n + z * z);
  const percent = (share) => `${Math.round(Math.abs(share) * 100)}%`;
  const interval = n === 0 ? "" : `${percent(centre - half)} to ${percent(centre + half)}`;
  console.log(`| ${what} | ${hits} of ${n} | ${interval} |`);
}
