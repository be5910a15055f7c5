// One arm's try at one case: an answer and, after a refusal, one more.
import { isJsonObject, type JsonObject } from "../../../runtime/core/json.js";
import { valueAt } from "../../../runtime/core/path.js";
import { messageOf } from "../../support/problem.js";
import type { Arm, Reading } from "./arm.js";
import type { ChatMessage } from "./cases/index.js";
import type { Key } from "./keys/key.js";
import { MALFORMED_CALL, type Answer, type ModelRequest, type Usage } from "./model/index.js";
import { noAnswer, scoreAnswer, type Score } from "./score.js";

export type Ask = (request: ModelRequest) => Promise<Answer>;

export type ProviderError = { error: string };

export type Turn = Reading & { score: Score; message: JsonObject; usage: Usage | undefined };

/** `retry` follows a first turn whose scored call was refused. */
export type Trial = { first: Turn; retry?: Turn | ProviderError };

export function isError(outcome: object): outcome is ProviderError {
  return "error" in outcome;
}

export async function runTrial(
  ask: Ask,
  arm: Arm,
  messages: readonly ChatMessage[],
  key: Key | null,
): Promise<Trial | ProviderError> {
  async function turn(shown: readonly object[]): Promise<Turn | ProviderError> {
    const answer = await ask({ messages: shown, tools: arm.tools });
    if (!answer.ok) return { error: answer.error };
    const { response, usage } = answer;
    const message = valueAt(response, ["choices", 0, "message"]);
    if (!isJsonObject(message)) return { error: "The answer holds no message." };
    let reading: Reading;
    try {
      reading = await arm.read(response);
    } catch (thrown) {
      return { error: messageOf(thrown) };
    }
    if (valueAt(response, ["choices", 0, "finish_reason"]) === MALFORMED_CALL)
      return { calls: [], isCutOff: false, score: noAnswer({ valid: false }), message, usage };
    const hasText = typeof message.content === "string" && message.content.trim() !== "";
    const neverBegan = reading.isCutOff && reading.calls.length === 0 && !hasText;
    const score = neverBegan ? noAnswer({ valid: true }) : scoreAnswer(key, reading.calls);
    return { ...reading, score, message, usage };
  }

  const first = await turn(messages);
  if (isError(first)) return first;
  // A hint is the reply to a call, so a call that the provider kept back gets none.
  if (first.score.valid || first.calls.length === 0) return { first };
  return { first, retry: await turn([...messages, ...withReplies(first, messages.length)]) };
}

/** The turn and the replies to it. Some servers give a call no id, which a reply needs. */
function withReplies({ message, calls }: Turn, position: number): object[] {
  const written = [message.tool_calls].flat();
  const idOf = (index: number): string => calls[index]?.id ?? `call_${position}_${index}`;
  const tool_calls = calls.map(({ name, arguments: args = {} }, index) => {
    const original = written[index];
    return {
      ...(isJsonObject(original) && original),
      id: idOf(index),
      type: "function",
      function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
    };
  });
  return [
    { ...message, role: "assistant", tool_calls },
    ...calls.map(({ reply }, index) => ({
      role: "tool",
      tool_call_id: idOf(index),
      content: reply,
    })),
  ];
}
