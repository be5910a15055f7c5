// Where LangChain's packages keep the reason that a response ended. The provider modules judge it.
import type { AIMessage } from "@langchain/core/messages";
import { isRecord } from "../../core/json.js";
import { earlyStopReason, PROVIDERS } from "../../providers/index.js";

const REASON_KEYS = ["finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason"];

/** Words for a normal end that no provider module has: LangChain's own, and Cohere's. */
const OWN_NORMAL_ENDS = ["tool_call", "complete"];

/** How the response ended, or `undefined` if the message does not say. */
export function endOf({
  response_metadata,
  additional_kwargs,
}: AIMessage): "normal" | "early" | undefined {
  // Bedrock's streams keep the reason one level down.
  const places = [
    response_metadata,
    additional_kwargs,
    Reflect.get(response_metadata, "messageStop"),
  ].filter(isRecord);
  const wordsAt = (...keys: string[]): string[] =>
    places
      .flatMap((place) => keys.map((key) => place[key]))
      .filter((word): word is string => typeof word === "string" && word !== "");

  const reasons = wordsAt(...REASON_KEYS);
  // "other" says only that LangChain has no word for the provider's reason, which then decides.
  const normalized = wordsAt("normalized_finish_reason").filter(
    (word) => word !== "other" || reasons.length === 0,
  );
  const { dialect } = PROVIDERS["openai-responses"];
  const areNormal = [
    ...[...reasons, ...normalized].map(isNormalEnd),
    ...wordsAt("status").map((status) => dialect.cutOff({ status, output: [] }) === undefined),
  ];
  if (areNormal.length === 0) return undefined;
  return areNormal.every(Boolean) ? "normal" : "early";
}

function isNormalEnd(reason: string): boolean {
  // Joining chunks joins their strings, so a reason that a server sent twice reads "stopstop".
  const word = /^(\w{1,32}?)\1+$/.exec(reason)?.[1] ?? reason;
  return OWN_NORMAL_ENDS.includes(word.toLowerCase()) || earlyStopReason(word) === undefined;
}
