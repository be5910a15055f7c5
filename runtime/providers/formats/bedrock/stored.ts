import { isRecord } from "../../../core/json.js";
import type { ListShape } from "../../stored/list-shape.js";
import { callIn, resultIn, type MessageReader } from "../../stored/messages.js";

export const listShape: ListShape = {
  envelopes: ["toolConfig", "tool_config"],
  markers: ["cachePoint"],
  wrappers: ["toolSpec"],
  inputKeys: ["inputSchema"],
  schemaWrappers: ["json"],
};

export const messageReader: MessageReader = {
  call: ({ toolUse }, at) =>
    isRecord(toolUse)
      ? callIn(toolUse, [...at, "toolUse"], {
          format: "bedrock",
          argumentsKey: "input",
          isForeign: toolUse.type === "server_tool_use",
        })
      : undefined,
  result: ({ toolResult }, at) =>
    isRecord(toolResult)
      ? resultIn(toolResult, [...at, "toolResult"], toolResult.toolUseId, "content")
      : undefined,
};
