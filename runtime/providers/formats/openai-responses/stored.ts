import type { ListShape } from "../../stored/list-shape.js";
import { callIn, resultIn, type Fields, type MessageReader } from "../../stored/messages.js";

export const listShape: ListShape = {
  // Of a line in a batch.
  envelopes: ["body"],
  groups: ["namespace"],
  outputKeys: ["output_schema"],
};

export const messageReader: MessageReader = {
  call: (item, at) =>
    isCall(item)
      ? callIn(item, at, {
          format: "openai-responses",
          argumentsKey: "arguments",
          id: item.call_id,
          isForeign: Boolean(item.namespace) && item.namespace !== item.name,
        })
      : undefined,
  // With a label, OpenAI's own connector ran it.
  bareCall: (call, item) => (item.server_label ? { ...call, isForeign: true } : undefined),
  result: (item, at) =>
    item.type === "function_call_output" ? resultIn(item, at, item.call_id, "output") : undefined,
};

/** Other APIs have items of this type too, with only an `id` and with arguments that are not text. */
function isCall({ type, call_id, callId, arguments: args }: Fields): boolean {
  return type === "function_call" && (Boolean(call_id ?? callId) || typeof args === "string");
}
