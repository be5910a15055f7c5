import type { ListShape } from "../../stored/list-shape.js";
import { callIn, hasArguments, resultIn, type MessageReader } from "../../stored/messages.js";

export const listShape: ListShape = {
  // Of a line in a batch.
  envelopes: ["body"],
  lists: ["functions"],
  wrappers: ["function"],
};

const CALL = { format: "openai-chat", argumentsKey: "arguments" } as const;

export const messageReader: MessageReader = {
  call(item, at) {
    // A tool's definition also has a `function`, but no arguments and no id.
    if (hasArguments(item.function) || (item.type === "function" && item.id))
      return callIn(item.function, [...at, "function"], { ...CALL, id: item.id });
    return hasArguments(item.function_call)
      ? callIn(item.function_call, [...at, "function_call"], CALL)
      : undefined;
  },
  // Chat templates of open models leave out the `function` around a call.
  bareCall: (call) =>
    call.result === undefined && call.at.at(-2) === "tool_calls"
      ? { ...call, format: CALL.format }
      : undefined,
  result: (item, at) =>
    (item.role === "tool" || item.role === "function") && !Array.isArray(item.parts)
      ? resultIn(item, at, item.tool_call_id, "content")
      : undefined,
};
