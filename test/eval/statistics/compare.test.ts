import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { comparePaired } from "../../../generator/commands/eval/statistics/index.js";
import { runEval, seeded, SPREADS, unchanged } from "./worlds.js";

const withDifferences = (differences) =>
  differences.map((d) => ({ baseline: Math.max(0, -d), candidate: Math.max(0, d) }));
const times = (count, difference) => withDifferences(Array(count).fill(difference));

describe("agrees with SciPy 1.17", () => {
  it.each([
    ["five trials", [-0.2, -0.4, 0.2, -1, 0, -0.6, 0.4, -0.2], 0.1328125],
    [
      "unequal trials",
      [1 / 3 - 0.8, 0.25 - 0.6, 0.5 - 0.4, -1 / 7, 2 / 3 - 1, 0.75 - 0.2, -0.9, -1 / 9],
      0.109375,
    ],
  ])("on permutation_test, with %s", (_, differences, p) => {
    expect(comparePaired(withDifferences(differences)).p).toBeCloseTo(p, 12);
  });

  it("on binomtest, with 10,000 cases of one trial", () => {
    expect(comparePaired([...times(5100, -1), ...times(4900, 1)]).p).toBeCloseTo(
      0.023292763852473225,
      12,
    );
  });

  it.each([
    [1, 0, 0.95],
    [3, 0, 0.6316],
    [10, 3, 0.60662],
    [50, 1, 0.0914],
    [1000, 20, 0.02893],
  ])("on the Clopper-Pearson bound, when of %i cases %i break", (cases, broken, bound) => {
    const [low] = comparePaired([...times(broken, -1), ...times(cases - broken, 0)]).interval;
    expect(-low / bound).toBeCloseTo(1, 1.8);
  });
});

describe("at the edges", () => {
  it.each([1, 3, 58])("%i cases that did not move prove nothing", (cases) => {
    expect(comparePaired(times(cases, 0))).toMatchObject({
      difference: 0,
      p: 1,
      verdict: "inconclusive",
      casesToSettle: 59,
    });
  });

  it("59 cases that did not move rule out five points, and 29 rule out ten", () => {
    expect(comparePaired(times(59, 0)).verdict).toBe("no_worse");
    expect(comparePaired(times(29, 0), { margin: 0.1 }).verdict).toBe("no_worse");
  });

  it("takes five broken cases to say worse", () => {
    expect(comparePaired(times(4, -1))).toMatchObject({
      verdict: "inconclusive",
      casesToSettle: 5,
    });
    expect(comparePaired(times(5, -1))).toMatchObject({ verdict: "worse", p: 1 / 32 });
    expect(comparePaired([...times(5, -1), ...times(45, 0)]).verdict).toBe("worse");
  });

  it("says worse for a clear drop inside the margin", () => {
    const { verdict, interval } = comparePaired([...times(20, -1), ...times(980, 0)]);
    expect(interval[0]).toBeGreaterThan(-0.05);
    expect(verdict).toBe("worse");
  });

  it("knows nothing from no cases", () => {
    expect(comparePaired([])).toEqual({
      cases: 0,
      baseline: 0,
      candidate: 0,
      difference: 0,
      interval: [-1, 1],
      p: 1,
      verdict: "inconclusive",
    });
  });

  it("names no number of cases when none would do", () => {
    expect(comparePaired(times(50, 0), { margin: 0 })).not.toHaveProperty("casesToSettle");
  });

  it("gives exactly 0 when gains and losses cancel", () => {
    expect(comparePaired(withDifferences([-0.1, -0.2, 0.3])).difference).toBe(0);
  });

  it("tests 10,000 cases of unequal trials, where the normal curve is close", () => {
    const cases = runEval(unchanged(SPREADS["evenly spread"]), seeded(1), {
      cases: 5000,
      trials: 12,
      errors: [0.2, 0.2],
    });
    const mirrored = cases.map(({ baseline, candidate }) => ({
      baseline: candidate,
      candidate: baseline,
    }));
    const squares = 2 * cases.reduce((sum, c) => sum + (c.candidate - c.baseline) ** 2, 0);
    const losses = Math.round(2 * Math.sqrt(squares));
    const all = [...cases, ...mirrored, ...times(losses, -1)];
    // The sum is about 1.9 deviations below zero.
    expect(losses / Math.sqrt(squares + losses)).toBeCloseTo(1.9, 1);
    expect(comparePaired(all).p).toBeCloseTo(0.0287, 2);
  });

  it("refuses a score or a margin outside 0 to 1", () => {
    expect(() => comparePaired([{ baseline: 1, candidate: NaN }])).toThrow(
      "The candidate's score in case 1 must be from 0 to 1, not NaN.",
    );
    expect(() => comparePaired([], { margin: 5 })).toThrow("The margin must be from 0 to 1");
  });
});

it("never gives an interval that contradicts the verdict, in whatever order the cases come", () => {
  const score = fc
    .integer({ min: 1, max: 6 })
    .chain((trials) => fc.nat(trials).map((right) => right / trials));
  const group = fc.tuple(
    fc.record({ baseline: score, candidate: score }),
    fc.integer({ min: 1, max: 20 }),
  );
  const seen = new Set();
  fc.assert(
    fc.property(
      fc.array(group, { maxLength: 6 }),
      fc.constantFrom(0, 0.05, 0.3, 1),
      (groups, margin) => {
        const cases = groups.flatMap(([scores, count]) => Array(count).fill(scores));
        const { verdict, interval, difference, p, casesToSettle } = comparePaired(cases, {
          margin,
        });
        const [low, high] = interval;
        seen.add(verdict);
        expect(verdict).toBe(high < 0 ? "worse" : low > -margin ? "no_worse" : "inconclusive");
        expect([-1, low, difference, high, 1].toSorted((a, b) => a - b)).toEqual([
          -1,
          low,
          difference,
          high,
          1,
        ]);
        expect(high).toBeGreaterThan(low);
        expect(verdict === "worse" && p > 0.05).toBe(false);
        expect(casesToSettle ?? Infinity).toBeGreaterThan(cases.length);
        expect(comparePaired(cases.toReversed(), { margin })).toMatchObject({
          verdict,
          interval,
          p,
        });
      },
    ),
    { seed: 1, numRuns: 300 },
  );
  expect(seen.size).toBe(3);
});
