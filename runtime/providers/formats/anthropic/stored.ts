import { isRecord } from "../../../core/json.js";
import type { ListShape } from "../../stored/list-shape.js";
import { callIn, resultIn, textOf, type MessageReader } from "../../stored/messages.js";
import { declinedLength } from "./fallback.js";

export const listShape: ListShape = {
  // Of a request in a batch.
  envelopes: ["params"],
  inputKeys: ["input_schema"],
};

/** Blocks of the tools that Anthropic runs itself, such as `mcp_tool_use`. */
const SERVER_BLOCK = /_tool_(use|result)$/;

export const messageReader: MessageReader = {
  call: (item, at) =>
    item.type === "tool_use"
      ? callIn(item, at, {
          format: "anthropic",
          argumentsKey: "input",
          id: item.id,
          isForeign: Boolean(item.toolset_name),
        })
      : undefined,
  result: (item, at) =>
    item.type === "tool_result" ? resultIn(item, at, item.tool_use_id, "content") : undefined,
  isOpaque: ({ type }) => SERVER_BLOCK.test(textOf(type) ?? ""),
  withdrawn: (blocks) =>
    blocks
      .slice(0, declinedLength(blocks))
      .flatMap((block, index) => (isRecord(block) && block.type === "tool_use" ? [index] : [])),
};
