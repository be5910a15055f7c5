import type { ListShape } from "../../stored/list-shape.js";
import { callIn, resultIn, textOf, type MessageReader } from "../../stored/messages.js";

export const listShape: ListShape = {
  // Of a line in a batch.
  envelopes: ["body"],
  groups: ["namespace"],
  outputKeys: ["output_schema"],
};

export const messageReader: MessageReader = {
  call: (item, at) =>
    item.type === "function_call"
      ? callIn(item, at, {
          format: "openai-responses",
          argumentsKey: "arguments",
          id: item.call_id,
          isForeign: Boolean(item.namespace) && item.namespace !== item.name,
        })
      : undefined,
  request: ({ instructions, input, previous_response_id: previous, conversation }) =>
    input === undefined
      ? undefined
      : {
          system: instructions,
          prompt: textOf(input),
          isContinued: Boolean(previous ?? conversation),
        },
  // With a label, OpenAI's own connector ran it.
  bareCall: (call, item) => (item.server_label ? { ...call, isForeign: true } : undefined),
  result: (item, at) =>
    item.type === "function_call_output" ? resultIn(item, at, item.call_id, "output") : undefined,
};
