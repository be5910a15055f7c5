import type { ListShape } from "../../stored/list-shape.js";
import {
  callIn,
  resultIn,
  textOf,
  type Fields,
  type MessageReader,
} from "../../stored/messages.js";
import { messageIn } from "../../stored/speech.js";

/** Its list is the plain `{ tools: [{ name, parameters }] }`. */
export const listShape: ListShape = {};

/** Steps of the tools that Google runs itself, such as `mcp_server_tool_call`. */
const SERVER_STEP =
  /^(mcp_server_tool|code_execution|url_context|google_search|google_maps|file_search|retrieval|processing)_(call|result)$/;

export const messageReader: MessageReader = {
  call: (item, at) =>
    isCall(item)
      ? callIn(item, at, { format: "gemini-interactions", argumentsKey: "arguments", id: item.id })
      : undefined,
  result: (item, at) =>
    item.type === "function_result" ? resultIn(item, at, item.call_id, "result") : undefined,
  message: (item, at) =>
    item.type === "user_input" || item.type === "model_output"
      ? messageIn(item, at, item.type === "user_input" ? "user" : "model")
      : undefined,
  request: ({ system_instruction: system, input, previous_interaction_id: previous }) =>
    input !== undefined && (system || previous)
      ? { system, prompt: textOf(input), isContinued: Boolean(previous) }
      : undefined,
  isOpaque: ({ type }) => SERVER_STEP.test(textOf(type) ?? ""),
  startsTurn: ({ type }) => type === "user_input",
};

/** OpenAI's Responses use the same `type`, with a `call_id` and with the arguments as text. */
function isCall(item: Fields): boolean {
  return (
    item.type === "function_call" &&
    typeof item.id === "string" &&
    !item.call_id &&
    typeof item.arguments !== "string"
  );
}
