// The `parts` of a message in OpenTelemetry's conventions for generative AI.
import type { Answer } from "../../replies/dialect.js";
import { callIn, resultIn, type MessageReader } from "../messages.js";

export const openTelemetryReader: MessageReader = {
  call(part, at) {
    if (part.type !== "tool_call" || at.at(-2) !== "parts") return undefined;
    const call = callIn(part, at, { argumentsKey: "arguments" });
    return call && { ...call, isInFramework: true, writeFailures };
  },
  result(part, at) {
    if (part.type !== "tool_call_response") return undefined;
    // The conventions' schema says `response`, and their examples have said `result`.
    const key = "response" in part ? "response" : "result";
    return { ...resultIn(part, at, part.id, key), body: { at: [...at, key], value: part[key] } };
  },
};

function writeFailures(answers: Answer[]): unknown[] {
  const parts = answers.map(({ call, reply }) => ({
    type: "tool_call_response",
    id: call.id,
    response: reply.value,
  }));
  return [{ role: "tool", parts }];
}
