// How often the verdict is right, in simulated evals of 50 cases and 5 trials unless a test says
// otherwise. TOOLPIN_SIMULATIONS=5000 runs more of them and prints the figures of docs/eval.md.
import { describe, expect, it } from "vitest";
import {
  comparePaired,
  DEFAULT_MARGIN,
} from "../../../generator/commands/eval/statistics/index.js";
import {
  allSlip,
  fewGain,
  reshuffled,
  runEval,
  seeded,
  someBreak,
  SPREADS,
  unchanged,
} from "./worlds.js";

const RUNS = Number(process.env.TOOLPIN_SIMULATIONS ?? 1000);
const spreads = Object.entries(SPREADS);
const typical = SPREADS["mostly easy"];

function report(figures) {
  if (process.env.TOOLPIN_SIMULATIONS) {
    process.stdout.write(`${expect.getState().currentTestName}: ${JSON.stringify(figures)}\n`);
  }
  return figures;
}

/** The share of evals with each verdict, and the share whose interval holds the true difference. */
function simulate(world, truth, size = {}) {
  const random = seeded(1);
  const results = Array.from({ length: RUNS }, () => comparePaired(runEval(world, random, size)));
  const share = (holds) => results.filter(holds).length / RUNS;
  return report({
    worse: share(({ verdict }) => verdict === "worse"),
    noWorse: share(({ verdict }) => verdict === "no_worse"),
    covered: share(({ interval }) => interval[0] <= truth && truth <= interval[1]),
  });
}

describe("with no mean effect", () => {
  it.each([
    ...spreads.map(([name, spread]) => [name, unchanged(spread), {}]),
    ...["mostly easy", "easy or hard", "always or never"].map((name) => [
      `${name}, a third of the cases moved`,
      reshuffled(SPREADS[name], 1 / 3),
      {},
    ]),
    ["10 cases", unchanged(typical), { cases: 10 }],
    ["200 cases", unchanged(typical), { cases: 200 }],
    ["one trial", unchanged(typical), { trials: 1 }],
    ["errors in both arms", unchanged(typical), { errors: [0.2, 0.2] }],
    ["errors in the baseline only", unchanged(typical), { errors: [0.4, 0] }],
  ])("at most one eval in 20 says worse: %s", (_, world, size) => {
    const { worse, covered } = simulate(world, 0, size);
    expect(worse).toBeLessThanOrEqual(0.05);
    expect(covered).toBeGreaterThanOrEqual(0.9);
  });

  // The test assumes that gains and losses are alike in size, so here the rate is not bounded by 5%.
  it.each([0.05, 0.1, 0.2])(
    "about one in 20 does when %f of the cases gain what the rest lose",
    (share) => {
      expect(simulate(fewGain(share), 0).worse).toBeLessThan(0.07);
    },
  );
});

describe("a drop of ten points", () => {
  it.each(spreads)("is found when all cases slip: %s", (name, spread) => {
    const { worse, covered } = simulate(allSlip(spread, 0.1), -0.1);
    // Where every answer is nearly a coin toss, 250 answers in each arm are too few for 70%.
    expect(worse).toBeGreaterThanOrEqual(name === "all at 55%" ? 0.6 : 0.7);
    expect(covered).toBeGreaterThanOrEqual(0.9);
  });

  it.each(spreads)("is found less often when a few cases break: %s", (_, spread) => {
    const { worse, covered } = simulate(someBreak(spread, 0.1), -0.1);
    expect(worse).toBeGreaterThanOrEqual(0.5);
    expect(covered).toBeGreaterThanOrEqual(0.9);
  });

  it.each(spreads)("is found with 80 cases when a few break: %s", (_, spread) => {
    expect(simulate(someBreak(spread, 0.1), -0.1, { cases: 80 }).worse).toBeGreaterThanOrEqual(0.7);
  });
});

describe.each([
  ["all cases slip", allSlip],
  ["a few cases break", someBreak],
])("a drop as large as the margin, where %s,", (_, drop) => {
  it.each([
    ["mostly easy", 50],
    ["mostly easy", 200],
    ["all at 55%", 50],
    ["always or never", 60],
  ])("passes as no_worse in at most one eval in 20: %s, %i cases", (name, cases) => {
    const world = drop(SPREADS[name], DEFAULT_MARGIN);
    expect(simulate(world, -DEFAULT_MARGIN, { cases }).noWorse).toBeLessThanOrEqual(0.05);
  });
});

it.each([
  ["no change", unchanged(typical), false],
  ["all cases slip by five points", allSlip(typical, 0.05), false],
  // Only evals that understate so large a drop are inconclusive, so they ask for too many.
  ["a few cases break, by ten points", someBreak(typical, 0.1), true],
])("the suggested number of cases is enough: %s", (_, world, halfWouldDo) => {
  const random = seeded(1);
  const more = (cases) => runEval(world, random, { cases });
  const shareSettled = (evals) =>
    evals.filter((cases) => comparePaired(cases).verdict !== "inconclusive").length / evals.length;
  const unsettled = Array.from({ length: RUNS / 4 }, () => more(50))
    .map((cases) => ({ cases, suggested: comparePaired(cases).casesToSettle }))
    .filter(({ suggested }) => suggested !== undefined)
    .sort((a, b) => a.suggested - b.suggested);
  const median = unsettled[Math.floor(unsettled.length / 2)].suggested;
  const { extended, halfOfMedian } = report({
    median,
    extended: shareSettled(
      unsettled.map(({ cases, suggested }) => [...cases, ...more(suggested - 50)]),
    ),
    halfOfMedian: shareSettled(unsettled.map(() => more(Math.ceil(median / 2)))),
  });
  expect(extended).toBeGreaterThan(0.7);
  expect(halfOfMedian > 0.8).toBe(halfWouldDo);
});
