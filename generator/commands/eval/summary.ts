// Turns the trials into the report. The case is the unit: its trials are averaged first.
import { groupBy } from "../../../runtime/core/lists.js";
import { plural } from "../../../runtime/core/text.js";
import { caseResult, type CaseResult } from "./case-result.js";
import { ARMS, byArm, type ArmName, type ByArm } from "./lists.js";
import type { Prepared, ReadyCase } from "./prepare.js";
import { comparePaired, type Verdict } from "./statistics/index.js";
import { isError, type ProviderError, type Trial, type Turn } from "./trial.js";

export type CaseRun = { ready: ReadyCase; pairs: ByArm<Trial | ProviderError>[] };
/** A case with the trials that both arms answered. */
export type AnsweredCase = { ready: ReadyCase; pairs: ByArm<Trial>[] };
export type Requests = { sent: number; cached: number };

export type Measure = ByArm<number> & {
  cases: number;
  difference: number;
  interval: readonly [number, number];
  p: number;
};

export type ArmReport = {
  pins: Record<string, number>;
  /** Refusals that the model was shown, and how many of its next answers were valid, and correct. */
  hints: { given: number; valid: number; correct: number };
  /** Means over the first answers, and the total with the retries. Null if the provider gives no counts. */
  tokens: { input: number; output: number; total: number } | null;
  /** Answers that ended early, as at --max-tokens. */
  cut_off: number;
  /** Calls besides the scored one. */
  extra_calls: number;
  provider_errors: number;
};

/** Trials in which one tool was expected and another called. Null stands for no call. */
export type Confusion = ByArm<number> & { expected: string | null; called: string | null };

export type EvalReport = ByArm<ArmReport> & {
  verdict: Verdict;
  /** Why the run cannot pass, whatever its figures. */
  unreliable: string | null;
  cases_to_settle: number | null;
  margin: number;
  model: string;
  cases: number;
  trials: number;
  /** The verdict is on `correct`. A measure that no case has is null. */
  measures: Record<MeasureName, Measure | null>;
  confusions: Confusion[];
  requests: Requests;
  /** `lost_trials` are left out of both arms. */
  provider_errors: { lost_trials: number; messages: { message: string; count: number }[] };
  /** Expected values that one arm cannot send, or that the newest version no longer has. */
  unscored_fields: { tool: string; path: string; cases: number }[];
  skipped: { id: string; line: number }[];
  repeated: number;
  results: CaseResult[];
};

/** `undefined` where a measure does not apply to a trial. */
const MEASURES = {
  correct: ({ first }) => first.score.correct,
  tool: ({ first }) => first.score.tool,
  valid: ({ first }) =>
    first.calls.length === 0 && first.score.valid ? undefined : first.score.valid,
  arguments: ({ first: { score } }, { key }) =>
    key?.leaves.length && score.tool && score.valid ? score.correct : undefined,
  correct_after_hint: ({ first, retry = first }) =>
    isError(retry) ? undefined : retry.score.correct,
} satisfies Record<string, (trial: Trial, ready: ReadyCase) => boolean | undefined>;

export type MeasureName = keyof typeof MEASURES;

/** Errors need not fall at random, so beyond this share of trials the rest may not stand for them. */
const MOST_LOST = 0.1;

export const RUN_AGAIN = "Run it again: the answers so far are kept, unless the cache is off.";

export function summarise(
  { arms, skipped, repeated }: Prepared,
  runs: CaseRun[],
  facts: Pick<EvalReport, "model" | "trials" | "margin" | "requests">,
): EvalReport {
  const { model, trials, margin, requests } = facts;
  const answered = runs.map(({ ready, pairs }) => ({ ready, pairs: pairs.filter(isAnswered) }));
  const scores = (name: MeasureName): ByArm<number>[] =>
    answered.flatMap((each) => meansOf(each, name) ?? []);
  const measure = (name: MeasureName): Measure | null => {
    const { cases, baseline, candidate, difference, interval, p } = comparePaired(scores(name), {
      margin,
    });
    return cases === 0 ? null : { cases, baseline, candidate, difference, interval, p };
  };
  const { verdict, baseline, casesToSettle } = comparePaired(scores("correct"), { margin });
  const asked = runs.length * trials;
  const lost = asked - sum(answered.map(({ pairs }) => pairs.length));
  const atWorst = comparePaired(runs.flatMap(worstScores), { margin }).verdict;
  const hidesDrop = atWorst === "worse" && verdict !== "worse";
  const unreliable = whyUnreliable({ lost, asked, hidesDrop, baseline, margin });
  const canPass = unreliable === null && atWorst === "no_worse";
  const errors = byArm((arm) =>
    runs.flatMap(({ pairs }) => pairs.flatMap((pair) => errorsOf(pair[arm]))),
  );
  const messages = [...groupBy([...errors.baseline, ...errors.candidate], (message) => message)];
  return {
    verdict: verdict === "no_worse" && !canPass ? "inconclusive" : verdict,
    unreliable,
    cases_to_settle: unreliable === null ? (casesToSettle ?? null) : null,
    margin,
    model,
    cases: runs.length,
    trials,
    measures: {
      correct: measure("correct"),
      tool: measure("tool"),
      valid: measure("valid"),
      arguments: measure("arguments"),
      correct_after_hint: measure("correct_after_hint"),
    },
    ...byArm((arm) => ({
      pins: arms[arm].pins,
      ...countsOf(answered.flatMap(({ pairs }) => pairs.map((pair) => pair[arm]))),
      provider_errors: errors[arm].length,
    })),
    confusions: confusionsOf(answered),
    requests,
    provider_errors: {
      lost_trials: lost,
      messages: messages
        .map(([message, { length }]) => ({ message, count: length }))
        .sort((a, b) => b.count - a.count),
    },
    unscored_fields: unscoredFields(runs),
    skipped: skipped.map(({ id, line }) => ({ id, line })),
    repeated,
    results: answered.map(caseResult),
  };
}

/**
 * A case's scores if each error in one arm alone goes against the candidate, as it should where the
 * candidate's list caused it. Nothing if every trial failed in both arms.
 */
function worstScores({ pairs }: CaseRun): ByArm<number>[] {
  const told = pairs.filter((pair) => !ARMS.every((arm) => isError(pair[arm])));
  const passes = (outcome: Trial | ProviderError, arm: ArmName): boolean =>
    isError(outcome) ? arm === "baseline" : outcome.first.score.correct;
  if (told.length === 0) return [];
  return [byArm((arm) => told.filter((pair) => passes(pair[arm], arm)).length / told.length)];
}

type Doubts = { lost: number; asked: number; hidesDrop: boolean; baseline: number; margin: number };

function whyUnreliable({ lost, asked, hidesDrop, baseline, margin }: Doubts): string | null {
  const took = `Provider errors took ${lost} of ${plural(asked, "trial")}`;
  if (lost > asked * MOST_LOST) return `${took}. ${RUN_AGAIN}`;
  if (hidesDrop) return `${took}. If the candidate's list caused them, it is worse. ${RUN_AGAIN}`;
  return baseline > margin
    ? null
    : "The baseline gets too few cases right for a drop to show. Check the answer keys, --max-tokens, and that the model can call tools.";
}

function isAnswered(pair: ByArm<Trial | ProviderError>): pair is ByArm<Trial> {
  return !isError(pair.baseline) && !isError(pair.candidate);
}

function errorsOf(outcome: Trial | ProviderError): string[] {
  const last = isError(outcome) ? outcome : outcome.retry;
  return last !== undefined && isError(last) ? [last.error] : [];
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Nothing unless the measure applies in both arms. */
function meansOf({ ready, pairs }: AnsweredCase, name: MeasureName): ByArm<number> | undefined {
  const values = byArm((arm) => pairs.flatMap((pair) => MEASURES[name](pair[arm], ready) ?? []));
  if (ARMS.some((arm) => values[arm].length === 0)) return undefined;
  return byArm((arm) => sum(values[arm].map(Number)) / values[arm].length);
}

function countsOf(trials: Trial[]): Omit<ArmReport, "pins" | "provider_errors"> {
  const firsts = trials.map(({ first }) => first);
  const retries = trials.flatMap(({ retry }): Turn[] => (retry && !isError(retry) ? [retry] : []));
  const counted = firsts.flatMap(({ usage }) => usage ?? []);
  const all = [...counted, ...retries.flatMap(({ usage }) => usage ?? [])];
  const meanOf = (side: "input" | "output"): number =>
    sum(counted.map((usage) => usage[side])) / counted.length;
  return {
    hints: {
      given: retries.length,
      valid: retries.filter(({ score }) => score.call !== undefined && score.valid).length,
      correct: retries.filter(({ score }) => score.correct).length,
    },
    tokens:
      counted.length === 0
        ? null
        : {
            input: meanOf("input"),
            output: meanOf("output"),
            total: sum(all.map(({ input, output }) => input + output)),
          },
    cut_off: firsts.filter(({ isCutOff }) => isCutOff).length,
    extra_calls: sum(firsts.map(({ calls }) => Math.max(0, calls.length - 1))),
  };
}

/** The confusions that grew most come first. Tools go by their newest names, so that both arms count alike. */
function confusionsOf(answered: AnsweredCase[]): Confusion[] {
  const found = new Map<string, Confusion>();
  for (const { ready, pairs } of answered) {
    const expected = ready.key?.top.tool ?? null;
    for (const [arm, { first }] of pairs.flatMap((pair) =>
      ARMS.map((arm) => [arm, pair[arm]] as const),
    )) {
      const { tool: isRight, valid, call } = first.score;
      // With no call, only a choice to make none, where one is expected, went elsewhere.
      if (isRight || (call === undefined && (!valid || expected === null))) continue;
      const called = call ? (call.lifted?.tool ?? call.version?.top.tool ?? call.name) : null;
      const id = JSON.stringify([expected, called]);
      const confusion = found.get(id) ?? { expected, called, baseline: 0, candidate: 0 };
      confusion[arm] += 1;
      found.set(id, confusion);
    }
  }
  const growth = ({ baseline, candidate }: Confusion): number => candidate - baseline;
  return [...found.values()].sort((a, b) => growth(b) - growth(a));
}

function unscoredFields(runs: CaseRun[]): EvalReport["unscored_fields"] {
  const fields = runs.flatMap(
    ({ ready: { key } }) => key?.unscored.map((path) => ({ tool: key.top.tool, path })) ?? [],
  );
  const groups = groupBy(fields, ({ tool, path }) => `${tool} ${path}`);
  return [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map((field) => ({ ...field, cases: group.length })),
  );
}
