// Chat Completions as OpenAI and compatible servers spell it.
import { ifList } from "../../replies/dialect.js";

/** A whole call, or a stream's delta of one. */
export type ToolCall = {
  index?: number | null;
  id?: string | number | null;
  type?: string | null;
  function?: { name?: string | null; arguments?: unknown } | null;
  custom?: { name?: string; input?: string } | null;
};

/** OpenAI's words, then those of compatible servers, then those that proxies pass on from Claude. */
export const NORMAL_ENDS = [
  "stop",
  "tool_calls",
  "function_call",
  "eos_token",
  "eos",
  "end_turn",
  "tool_use",
];

/** Some versions of TGI send one call with no list around it. */
export function toolCallsOf(message: {
  tool_calls?: readonly ToolCall[] | null;
}): readonly ToolCall[] {
  const calls = message.tool_calls ?? [];
  return ifList(calls) ?? [calls].flat();
}
