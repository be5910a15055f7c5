// What both forms of the report say. A `Literal` is given all text that came from a user or a model.
import { own } from "../../../../runtime/core/json.js";
import { clip, grouped, listed, plural } from "../../../../runtime/core/text.js";
import type { AnswerResult, CaseResult } from "../case-result.js";
import { ARMS, type ArmName } from "../lists.js";
import { CONFIDENCE } from "../statistics/index.js";
import { RUN_AGAIN, type ArmReport, type EvalReport, type MeasureName } from "../summary.js";

export type Literal = (text: string) => string;

const MOST_SHOWN = 5;
const LONGEST = 200;

const LABELS: [MeasureName, string][] = [
  ["correct", "Correct"],
  ["tool", "Right tool"],
  ["valid", "Valid at the first try"],
  ["arguments", "Right arguments"],
  ["correct_after_hint", "Correct, given one hint"],
];

const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;
const points = (share: number): string => `${share > 0 ? "+" : ""}${(share * 100).toFixed(1)}`;

export function subjectLine({ model, cases, trials }: EvalReport, literal: Literal): string {
  return `${plural(cases, "case")} of ${plural(trials, "trial")}, on ${literal(model)}.`;
}

/** Each arm's pins that the other lacks. */
export function pinLines(report: EvalReport, literal: Literal): string[] {
  const only = (arm: ArmName, other: ArmName): string => {
    const pins = Object.entries(report[arm].pins)
      .filter(([tool, version]) => own(report[other].pins, tool) !== version)
      .map(([tool, version]) => literal(`${tool}@${version}`));
    return `Only in the ${arm}: ${listed(pins, 20) || "nothing"}`;
  };
  return [only("baseline", "candidate"), only("candidate", "baseline")];
}

export function measureRows(report: EvalReport): string[][] {
  const measures = LABELS.flatMap(([name, label]) => {
    const measure = report.measures[name];
    if (measure === null) return [];
    const { cases, difference, interval } = measure;
    const shares = ARMS.map((arm) => percent(measure[arm]));
    return [
      [label, ...shares, points(difference), interval.map(points).join(" to "), grouped(cases)],
    ];
  });
  /** A row that is left out if it is 0 in both arms. */
  const counts = (
    label: string,
    countOf: (arm: ArmReport) => number | undefined,
    show = (arm: ArmReport): string => grouped(Math.round(countOf(arm) ?? 0)),
  ): string[][] =>
    ARMS.some((arm) => countOf(report[arm]))
      ? [[label, ...ARMS.map((arm) => show(report[arm])), "", "", ""]]
      : [];
  return [
    ["", ...ARMS, "points", `${Math.round(CONFIDENCE * 100)}% interval`, "cases"],
    ...measures,
    ...counts(
      "Refusals corrected",
      ({ hints }) => hints.given,
      ({ hints }) => `${hints.correct} of ${hints.given}`,
    ),
    ...counts("Input tokens a request", ({ tokens }) => tokens?.input),
    ...counts("Output tokens a request", ({ tokens }) => tokens?.output),
    ...counts("Extra calls", (arm) => arm.extra_calls),
    ...counts("Answers cut off", (arm) => arm.cut_off),
    ...counts("Provider errors", (arm) => arm.provider_errors),
  ];
}

/** The wrong choices of tool that the candidate makes more often. Empty if there are none. */
export function confusionRows({ confusions }: EvalReport, literal: Literal): string[][] {
  const name = (tool: string | null): string =>
    tool === null ? "no call" : literal(clip(tool, 64));
  const rows = confusions
    .filter(({ baseline, candidate }) => candidate > baseline)
    .slice(0, MOST_SHOWN)
    .map((each) => [
      name(each.expected),
      name(each.called),
      ...ARMS.map((arm) => grouped(each[arm])),
    ]);
  return rows.length === 0 ? [] : [["expected", "called", ...ARMS], ...rows];
}

/** A loss comes before a gain of the same size. */
export function movedMost({ results }: EvalReport): CaseResult[] {
  const change = ({ baseline, candidate, trials }: CaseResult): number =>
    (candidate.correct - baseline.correct) / trials;
  return results
    .filter(({ baseline, candidate }) => baseline.correct !== candidate.correct)
    .sort((a, b) => Math.abs(change(b)) - Math.abs(change(a)) || change(a) - change(b))
    .slice(0, MOST_SHOWN);
}

export function caseTitle(
  file: string,
  { id, line, prompt }: CaseResult,
  literal: Literal,
): string {
  const name = id === `line ${line}` ? "" : ` (${literal(clip(id, 64))})`;
  return `${literal(`${file}:${line}`)}${name}: ${literal(clip(prompt, LONGEST))}`;
}

export function expectedOf({ expect }: CaseResult, literal: Literal): string {
  if (expect === null) return "no call";
  return literal(clip(`${expect.name} ${expect.arguments ?? ""}`.trimEnd(), LONGEST));
}

/** The arm's score, with its commonest right answer if it did better, and else its commonest wrong one. */
export function answerOf(result: CaseResult, arm: ArmName, literal: Literal): string {
  const { correct, answers } = result[arm];
  const isBetter = ARMS.some((other) => result[other].correct < correct);
  const answer = answers.find(({ outcome }) => (outcome === "correct") === isBetter);
  const score = `${correct}/${result.trials}`;
  if (answer === undefined) return score;
  const { call, text = "" } = answer;
  const written = call ? `${call.name} ${call.arguments}` : text.trim();
  return [score, faultOf(answer, literal), written && literal(clip(written, LONGEST))]
    .filter(Boolean)
    .join(" ");
}

function faultOf(
  { outcome, call, error, wrong_fields = [] }: AnswerResult,
  literal: Literal,
): string {
  if (call === null) return outcome === "invalid" ? "malformed call:" : "no call:";
  if (outcome === "wrong_arguments") return `wrong ${listed(wrong_fields.map(literal), 3)}:`;
  if (outcome === "invalid") return `refused (${error}):`;
  if (outcome !== "wrong_tool") return "";
  return error === undefined ? "wrong tool:" : `wrong tool, refused (${error}):`;
}

export function noteLines(report: EvalReport, literal: Literal): string[] {
  const { unscored_fields, skipped, repeated, provider_errors } = report;
  const fields = unscored_fields.map(
    ({ tool, path, cases }) => `${literal(`${tool}.${path}`)} (${plural(cases, "case")})`,
  );
  const { lost_trials, messages } = provider_errors;
  const lines = skipped.map(({ line }) => String(line));
  return [
    fields.length > 0 && `Not scored, since not both arms can send it: ${listed(fields)}.`,
    lines.length > 0 &&
      `Skipped ${plural(lines.length, "case")} whose tool only the candidate lists: ${lines.length === 1 ? "line" : "lines"} ${listed(lines)}.`,
    repeated > 0 && `Left out ${plural(repeated, "repeat")} of an earlier case.`,
    lost_trials > 0 &&
      `Left ${plural(lost_trials, "trial")} out of both arms, for provider errors.`,
    ...messages
      .slice(0, 3)
      .map(
        ({ message, count }) =>
          `${plural(count, "provider error")}: ${literal(clip(message, 300))}`,
      ),
  ].filter((line) => line !== false);
}

/** What follows the verdict's own word. */
export function verdictReason(report: EvalReport): string {
  const { verdict, unreliable, margin, cases_to_settle, measures } = report;
  const drop = `a drop of ${Number((margin * 100).toFixed(2))} points`;
  if (verdict === "worse") {
    const { difference = 0, p = 0 } = measures.correct ?? {};
    const chance = p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`;
    return `Correct answers fell by ${(-difference * 100).toFixed(1)} points (${chance}). ${unreliable ?? ""}`.trimEnd();
  }
  if (unreliable !== null) return unreliable;
  if (verdict === "no_worse") return `These cases rule out ${drop}.`;
  const isHeldBackByErrors = (measures.correct?.interval[0] ?? -1) > -margin;
  if (isHeldBackByErrors)
    return `The trials that provider errors took could hide ${drop}. ${RUN_AGAIN}`;
  const more =
    cases_to_settle === null
      ? ""
      : ` About ${plural(cases_to_settle, "case")} in all would settle it.`;
  return `These cases neither prove a drop nor rule out ${drop}.${more}`;
}
