import type { ListShape } from "../../stored/list-shape.js";
import { callIn, textOf, type Fields, type MessageReader } from "../../stored/messages.js";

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
  call: (item, at) =>
    item.method === "tools/call"
      ? callIn(item.params, [...at, "params"], { argumentsKey: "arguments", id: rpcId(item) })
      : undefined,
  mention: (item) => ("result" in item || "error" in item ? rpcId(item) : undefined),
};

function rpcId({ jsonrpc, id }: Fields): string | undefined {
  if (jsonrpc === undefined) return undefined;
  return typeof id === "number" ? String(id) : textOf(id);
}
