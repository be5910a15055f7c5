// The items of OpenAI's Agents SDK, which differ from the Responses API's in their ids and results.
import { isRecord } from "../../../core/json.js";
import type { Answer } from "../../replies/dialect.js";
import { callIn, resultIn, type MessageReader } from "../messages.js";

export const agentsReader: MessageReader = {
  call(item, at) {
    if (item.type !== "function_call" || typeof item.callId !== "string") return undefined;
    const call = callIn(item, at, {
      format: "openai-responses",
      argumentsKey: "arguments",
      id: item.callId,
      isForeign: Boolean(item.namespace) && item.namespace !== item.name,
    });
    return call && { ...call, writeFailures };
  },
  result(item, at) {
    if (item.type !== "function_call_result") return undefined;
    const result = resultIn(item, at, item.callId, "output");
    const { output } = item;
    return {
      ...result,
      isFlaggedError: item.status === "incomplete",
      ...(isRecord(output) && { body: { at: [...at, "output", "text"], value: output.text } }),
    };
  },
  references: ({ type, functionName: name }, at) =>
    type === "tool_reference" && typeof name === "string"
      ? [{ kind: "reference", at: [...at, "functionName"], name }]
      : [],
};

function writeFailures(answers: Answer[]): unknown[] {
  return answers.map(({ call, reply }) => ({
    type: "function_call_result",
    name: call.name,
    callId: call.id,
    status: "completed",
    output: { type: "text", text: reply.text },
  }));
}
