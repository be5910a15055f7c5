import { expect, test } from "vitest";
import { compareRates } from "../../runtime/operations/fleet/comparison.js";
import { estimate } from "../../runtime/operations/fleet/confidence.js";
import { SCENARIOS, simulate } from "./simulated-rollout.js";

const stratum = (hits, runs, restHits, restRuns) => ({
  offered: { hits, runs },
  rest: { hits: restHits, runs: restRuns },
});
/** Whenever the runs have grown by about a third. For the figures in the docs, it is by 1%. */
const often = (runs) => Math.ceil(runs / 3);

test.each(Object.keys(SCENARIOS).filter((name) => name.startsWith("no difference")))(
  "peeking seldom finds worse with %s",
  (name) => expect(simulate(SCENARIOS[name], 100, often).worse.ever).toBeLessThanOrEqual(0.05),
);

test.each(["5% to 10% at share 50", "2% to 20% at share 5"])("a rise from %s is found", (name) => {
  const { worse, no_worse } = simulate(SCENARIOS[name], 100, often);
  expect([worse.ever, no_worse.ever]).toEqual([1, 0]);
  expect(worse.median).toBeLessThan(2000);
});

test("a bad day at a higher share is not held against the version", () => {
  const strata = [stratum(10, 500, 190, 9500), stratum(1000, 5000, 1000, 5000)];
  expect(compareRates([stratum(1010, 5500, 1190, 14_500)]).verdict).toBe("worse");
  const { verdict, rate, baseline_rate } = compareRates(strata);
  expect(verdict).not.toBe("worse");
  expect(rate).toBeCloseTo(baseline_rate);
});

test("a share with no errors at all does not hide a regression at another", () => {
  const strata = [stratum(0, 5000, 0, 5000), stratum(750, 5000, 500, 5000)];
  expect(compareRates(strata).verdict).toBe("worse");
});

test("with no errors in either arm, the limit is where the likelihood says", () => {
  // The deviance of 0 in 1000 at a rate p is -2000 ln(1 - p), and the boundary at this size is 9.46.
  const { low, high } = estimate([stratum(0, 1000, 0, 1000)]);
  expect(high).toBeCloseTo(1 - Math.exp(-9.46 / 2000), 4);
  expect(low).toBeCloseTo(-high, 8);
});

test("a few runs decide nothing, and the interval always holds what was seen", () => {
  expect(compareRates([stratum(3, 3, 0, 0)])).toMatchObject({ verdict: "too_early", rate: null });
  for (const counts of [
    [1, 1, 0, 1],
    [0, 1, 1, 1],
    [1, 1, 1, 1],
    [0, 5, 0, 5],
    [1, 1, 20, 1000],
  ]) {
    const { verdict, rate, baseline_rate, interval } = compareRates([stratum(...counts)]);
    expect(verdict).toBe("too_early");
    const ordered = [-1, interval.low, rate - baseline_rate, interval.high, 1];
    expect(ordered.toSorted((a, b) => a - b)).toEqual(ordered);
  }
});
