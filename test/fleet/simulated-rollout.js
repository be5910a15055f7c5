// Simulated rollouts, with the verdict read after every few runs. Seeded.
// For the figures in docs/operations.md: node test/fleet/simulated-rollout.js 1000
import { fileURLToPath } from "node:url";
import { compareRates } from "../../dist/runtime/operations/fleet/comparison.js";

/** A stage's `rest` and `offered` are the chances that a run of that arm has a mismatch. */
const stage = (share, runs, rest, offered = rest) => ({ share, runs, rest, offered });

export const SCENARIOS = {
  "no difference, 5% at share 50": [stage(50, 10_000, 0.05)],
  "no difference, 0.5% at share 1": [stage(1, 10_000, 0.005)],
  "no difference, 30% at share 10": [stage(10, 10_000, 0.3)],
  "no difference, 2% at share 5, then 20% at share 50": [
    stage(5, 5000, 0.02),
    stage(50, 5000, 0.2),
  ],
  "5% to 7% at share 50": [stage(50, 10_000, 0.05, 0.07)],
  "5% to 10% at share 50": [stage(50, 10_000, 0.05, 0.1)],
  "2% to 20% at share 5": [stage(5, 10_000, 0.02, 0.2)],
};

/** After how many runs each verdict was first given, if ever. */
function rollOut(stages, random, every) {
  const first = {};
  const [mismatches, errors] = [[], []];
  let total = 0;
  for (const { share, runs, ...chances } of stages) {
    const empty = () => ({ offered: { hits: 0, runs: 0 }, rest: { hits: 0, runs: 0 } });
    mismatches.push(empty());
    errors.push(empty());
    for (let run = 0; run < runs; run++) {
      const arm = random() * 100 < share ? "offered" : "rest";
      const mismatched = random() < chances[arm];
      const failed = random() < 0.02 || mismatched;
      for (const [strata, hit] of [
        [mismatches, mismatched],
        [errors, failed],
      ]) {
        strata.at(-1)[arm].runs++;
        if (hit) strata.at(-1)[arm].hits++;
      }
      if (++total % every(total) !== 0) continue;
      const verdicts = [mismatches, errors].map((strata) => compareRates(strata).verdict);
      if (verdicts.includes("worse")) return { ...first, worse: total };
      if (verdicts.every((verdict) => verdict === "no_worse")) first.no_worse ??= total;
    }
  }
  return first;
}

/** For each verdict: the part of the rollouts that ever gave it, and the median runs until then. */
export function simulate(stages, trials, every = () => 1) {
  let seed = 20_240_607;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const outcomes = Array.from({ length: trials }, () => rollOut(stages, random, every));
  const summary = (verdict) => {
    const runs = outcomes.flatMap((first) => first[verdict] ?? []).toSorted((a, b) => a - b);
    return { ever: runs.length / trials, median: runs[runs.length >> 1] };
  };
  return { worse: summary("worse"), no_worse: summary("no_worse") };
}

/** After each of the first 100 runs, and from then on whenever they have grown by about 1%. */
export const closely = (runs) => Math.ceil(runs / 100);

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [name, stages] of Object.entries(SCENARIOS)) {
    console.log(name, JSON.stringify(simulate(stages, Number(process.argv[2] ?? 1000), closely)));
  }
}
