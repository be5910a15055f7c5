import { failure, type CallFailure } from "../call/result.js";
import { PROVIDERS } from "./formats/index.js";
import { reasonOtherThan } from "./replies/dialect.js";

const NORMAL_ENDS = Object.values(PROVIDERS).flatMap(({ dialect }) => dialect.normalEnds ?? []);

/**
 * The rule of `respond`, for a framework that does not say which provider it called: the reason,
 * unless it is some provider's word for a normal end. `null` is that of an unfinished stream.
 */
export function earlyStopReason(reason: string | null | undefined): string | undefined {
  return reasonOtherThan(NORMAL_ENDS, reason);
}

/** By the words that providers' reasons share. The first that matches is used. */
const HINTS: [RegExp, string][] = [
  [
    /schema|malformed/i,
    "Send the call again, with arguments that match the tool's schema exactly.",
  ],
  [/too.many/i, "Send fewer calls at a time."],
  [/unexpected.tool/i, "Call only the tools that were offered."],
  [
    /refusal|filter|guardrail|safety|recitation|blocklist|prohibited|spii/i,
    "It was stopped for its content, so do not send it again unchanged.",
  ],
];

/** The answer to each call of a response that ended early. */
export function endedEarly(reason: string): CallFailure {
  return failure("arguments_truncated", {
    message: `The response ended early (${reason}), so none of its calls was run.`,
    hint:
      HINTS.find(([words]) => words.test(reason))?.[1] ??
      "Send the call again. If it was long, send less at a time.",
  });
}
