import { isRecord } from "../../../core/json.js";
import type { ListShape } from "../../stored/list-shape.js";
import { callIn, resultIn, textOf, type MessageReader } from "../../stored/messages.js";
import { recordsIn } from "../../stored/result-forms.js";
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
  // Bedrock's requests, and the AI SDK's, keep it under the same key.
  request: ({ system, messages }) => (system && messages ? { system } : undefined),
  references({ type, content }, at) {
    const isSearch = type === "tool_search_tool_result" && isRecord(content);
    if (!isSearch && type !== "tool_result") return [];
    const place = isSearch ? [...at, "content", "tool_references"] : [...at, "content"];
    return recordsIn(isSearch ? content.tool_references : content).flatMap(
      ([{ type, tool_name: name }, index]) =>
        type === "tool_reference" && typeof name === "string"
          ? [{ kind: "reference" as const, at: [...place, index, "tool_name"], name }]
          : [],
    );
  },
  isOpaque: ({ type }) => SERVER_BLOCK.test(textOf(type) ?? ""),
  withdrawn: (blocks) =>
    blocks
      .slice(0, declinedLength(blocks))
      .flatMap((block, index) => (isRecord(block) && block.type === "tool_use" ? [index] : [])),
};
