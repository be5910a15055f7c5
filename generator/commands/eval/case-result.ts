// What the report says of one case.
import { groupBy } from "../../../runtime/core/lists.js";
import { clip } from "../../../runtime/core/text.js";
import type { ChatMessage } from "./cases/index.js";
import { byArm, type ByArm } from "./lists.js";
import type { AnsweredCase } from "./summary.js";
import { isError, type Trial, type Turn } from "./trial.js";

export type Outcome = "correct" | "wrong_arguments" | "invalid" | "wrong_tool" | "no_call";

export type AnswerResult = {
  outcome: Outcome;
  /** The scored call, with its arguments as the model wrote them. */
  call: { name: string; arguments: string } | null;
  /** What the model said, where it made no call, or the provider, where it could not read one. */
  text?: string;
  /** The code of a refusal. */
  error?: string;
  /** In the newest version's names. */
  wrong_fields?: string[];
};

export type CaseResult = ByArm<{
  correct: number;
  /** Distinct answers, the commonest first. */
  answers: (AnswerResult & { count: number; after_hint?: AnswerResult })[];
}> & {
  id: string;
  line: number;
  /** The last thing that the user said. */
  prompt: string;
  expect: { name: string; arguments: string | null } | null;
  /** The number of trials that both arms answered. */
  trials: number;
};

const LONGEST_TEXT = 2000;

export function caseResult({ ready: { source }, pairs }: AnsweredCase): CaseResult {
  const { id, line, messages, expect } = source;
  const args = expect?.arguments === undefined ? null : JSON.stringify(expect.arguments);
  return {
    id,
    line,
    prompt: clip(textOf(messages.findLast(({ role }) => role === "user")), LONGEST_TEXT),
    expect: expect && { name: expect.name, arguments: args },
    trials: pairs.length,
    ...byArm((arm) => ({
      correct: pairs.filter((pair) => pair[arm].first.score.correct).length,
      answers: distinctAnswers(pairs.map((pair) => pair[arm])),
    })),
  };
}

function textOf(message: ChatMessage | undefined): string {
  const content = message?.content ?? "";
  if (typeof content === "string") return content;
  return content.flatMap(({ text }) => (typeof text === "string" ? [text] : [])).join(" ");
}

function distinctAnswers(trials: Trial[]): CaseResult["baseline"]["answers"] {
  const answers = trials.map(({ first, retry }) => ({
    ...answerOf(first),
    ...(retry && !isError(retry) && { after_hint: answerOf(retry) }),
  }));
  return [...groupBy(answers, (answer) => JSON.stringify(answer)).values()]
    .flatMap((group) => group.slice(0, 1).map((answer) => ({ count: group.length, ...answer })))
    .sort((a, b) => b.count - a.count);
}

function answerOf({ score, message: { content } }: Turn): AnswerResult {
  const { call, correct, tool, valid, wrongFields } = score;
  if (call === undefined) {
    const text = clip(typeof content === "string" ? content : "", LONGEST_TEXT);
    return { outcome: correct ? "correct" : valid ? "no_call" : "invalid", call: null, text };
  }
  const { name, arguments: args = {}, error } = call;
  const written = typeof args === "string" ? args : JSON.stringify(args);
  return {
    outcome: correct ? "correct" : !tool ? "wrong_tool" : valid ? "wrong_arguments" : "invalid",
    call: { name, arguments: clip(written, LONGEST_TEXT) },
    ...(error !== undefined && { error }),
    ...(wrongFields.length > 0 && { wrong_fields: wrongFields }),
  };
}
