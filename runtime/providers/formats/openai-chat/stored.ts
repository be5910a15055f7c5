import { isRecord } from "../../../core/json.js";
import type { ListShape } from "../../stored/list-shape.js";
import {
  callIn,
  hasArguments,
  resultIn,
  textOf,
  type Fields,
  type MessageReader,
} from "../../stored/messages.js";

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
    if (hasArguments(item.function) || (item.type === "function" && item.id)) {
      const call = callIn(item.function, [...at, "function"], { ...CALL, id: item.id });
      // No provider writes a version there. The cases of `eval` do.
      return call?.schema_version === undefined ? call : { ...call, isVersionExact: true };
    }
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
    (item.role === "tool" || item.role === "function") && !holdsParts(item)
      ? resultIn(item, at, item.tool_call_id, "content")
      : undefined,
};

/** Gemini, OpenTelemetry and the AI SDK use the same role, with each result in a part of its own. */
function holdsParts({ parts, content, tool_call_id }: Fields): boolean {
  if (Array.isArray(parts)) return true;
  const isSdkPart = (part: unknown): boolean =>
    isRecord(part) && textOf(part.type)?.startsWith("tool-") === true;
  return tool_call_id === undefined && Array.isArray(content) && content.every(isSdkPart);
}
