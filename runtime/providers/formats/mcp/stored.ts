import type { ListShape } from "../../stored/list-shape.js";
import { mcpResultIn } from "../../stored/result-forms.js";
import {
  callIn,
  resultIn,
  textOf,
  type Fields,
  type MessageReader,
} from "../../stored/messages.js";

export const listShape: ListShape = {
  // Of a JSON-RPC response.
  envelopes: ["result"],
  cursors: ["nextCursor"],
  inputKeys: ["inputSchema"],
  outputKeys: ["outputSchema"],
  hasMetadata: (tool) => tool.inputSchema !== undefined,
};

/** Reads a log of JSON-RPC traffic. */
export const messageReader: MessageReader = {
  call(item, at) {
    if (item.method !== "tools/call") return undefined;
    const id = rpcId(item);
    const call = callIn(item.params, [...at, "params"], { argumentsKey: "arguments", id });
    return call && { ...call, isInFramework: id !== undefined };
  },
  result(item, at) {
    const id = rpcId(item);
    if (id === undefined) return undefined;
    const form = item.error
      ? { isFlaggedError: true }
      : mcpResultIn(item.result, [...at, "result"]);
    return form && { ...resultIn(item, at, id, "result"), ...form };
  },
  // Its `params` are a name and arguments too.
  isOpaque: ({ method }) => method === "prompts/get",
  mention: (item) => ("result" in item || "error" in item ? rpcId(item) : undefined),
};

function rpcId({ jsonrpc, id }: Fields): string | undefined {
  if (jsonrpc === undefined) return undefined;
  return typeof id === "number" ? String(id) : textOf(id);
}
