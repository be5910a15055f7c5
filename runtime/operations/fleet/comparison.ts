// Compares the runs that a share gave a version with those that it did not.
import type { VersionId } from "../../core/catalog.js";
import { groupBy, sum } from "../../core/lists.js";
import { readArm, type Arm, type RunFact, type Series } from "../../store/records.js";
import { ALPHA, estimate, type Sample, type Stratum } from "./confidence.js";
import { label } from "./project.js";

/** A version is no worse once its rate is known to be less than this much higher. */
const MARGIN = 0.02;

export type Finding = "worse" | "no_worse" | "too_early";

/** Of the runs that called the tool, those in which something went wrong at least once. */
export type RateComparison = {
  verdict: Finding;
  /** These three are null until both arms have runs. */
  rate: number | null;
  baseline_rate: number | null;
  /** For `rate` less `baseline_rate`. */
  interval: { low: number; high: number } | null;
};

export type Comparison = {
  verdict: Finding;
  confidence: number;
  margin: number;
  runs: number;
  baseline_runs: number;
  /** What the other runs were given, such as `search@1`. */
  baseline: string[];
  mismatches: RateComparison;
  errors: RateComparison;
};

export type RunCount = Arm & { fact: string; amount: number };

export function runCountsOf(readings: (Series & { signal: string; amount: number })[]): RunCount[] {
  return readings.flatMap((reading) => {
    const arm = readArm(reading);
    return arm === undefined ? [] : { ...arm, amount: reading.amount };
  });
}

export function compareArms(all: RunCount[], id: VersionId): Comparison {
  const counts = all.filter(({ offered }) => label(offered) === label(id));
  const mismatches = compareRates(strataOf(counts, "mismatched"));
  const errors = compareRates(strataOf(counts, "failed"));
  const { offered, rest } = stratumOf(counts, "called");
  const baseline = counts.filter((count) => !isOffered(count)).map(({ pinned }) => label(pinned));
  return {
    verdict: worstOf([mismatches.verdict, errors.verdict]),
    confidence: 1 - ALPHA,
    margin: MARGIN,
    runs: offered.runs,
    baseline_runs: rest.runs,
    baseline: [...new Set(baseline)].toSorted(),
    mismatches,
    errors,
  };
}

function isOffered({ offered, pinned }: Arm): boolean {
  return label(offered) === label(pinned);
}

function worstOf(findings: Finding[]): Finding {
  if (findings.includes("worse")) return "worse";
  return findings.includes("too_early") ? "too_early" : "no_worse";
}

/** Pooled across shares, a bad day at 50% would count against the version that was at 5% before. */
function strataOf(counts: RunCount[], fact: RunFact): Stratum[] {
  return [...groupBy(counts, ({ share }) => share).values()].map((each) => stratumOf(each, fact));
}

function stratumOf(counts: RunCount[], fact: RunFact): Stratum {
  const sample = (arm: RunCount[]): Sample => {
    const total = (wanted: RunFact): number =>
      sum(arm.filter((count) => count.fact === wanted).map(({ amount }) => amount));
    // A run's first call may be past retention while its first error is not.
    return { hits: Math.min(total(fact), total("called")), runs: total("called") };
  };
  return {
    offered: sample(counts.filter(isOffered)),
    rest: sample(counts.filter((count) => !isOffered(count))),
  };
}

export function compareRates(strata: Stratum[]): RateComparison {
  const found = estimate(strata);
  if (!found) return { verdict: "too_early", rate: null, baseline_rate: null, interval: null };
  const { offered, rest, low, high } = found;
  const verdict = low > 0 ? "worse" : high < MARGIN ? "no_worse" : "too_early";
  return { verdict, rate: offered, baseline_rate: rest, interval: { low, high } };
}
