// MCP's stdio framing. The SDK's transports skip a broken line in silence and cannot end a process
// group, and with these few lines a proxy on stdio needs no SDK installed.
import type { Readable } from "node:stream";
import type { JSONRPCMessage } from "@modelcontextprotocol/client";
import { isMessage } from "./messages.js";

export const MAX_MESSAGE_MIB = 64;
const MAX_MESSAGE_BYTES = MAX_MESSAGE_MIB * 2 ** 20;

export type LineReader = {
  message(message: JSONRPCMessage): void;
  /** A line that is not a message. `parsed` is its value, if it is JSON. */
  other(line: string, parsed?: unknown): void;
  /** The rest of the line is skipped. */
  tooLong(): void;
};

export function readMessages(stream: Readable, reader: LineReader): void {
  let start = "";
  let isSkipping = false;
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    let from = 0;
    for (let end = chunk.indexOf("\n"); end !== -1; end = chunk.indexOf("\n", from)) {
      if (!isSkipping) readLine(start + chunk.slice(from, end), reader);
      start = "";
      isSkipping = false;
      from = end + 1;
    }
    if (!isSkipping) start += chunk.slice(from);
    if (start.length <= MAX_MESSAGE_BYTES) return;
    start = "";
    isSkipping = true;
    reader.tooLong();
  });
}

function readLine(line: string, reader: LineReader): void {
  let parsed: unknown;
  try {
    parsed = JSON.parse(line);
  } catch {
    if (line.trim() !== "") reader.other(line);
    return;
  }
  if (isMessage(parsed)) reader.message(parsed);
  else reader.other(line, parsed);
}

export function asLine(message: JSONRPCMessage): string {
  return `${JSON.stringify(message)}\n`;
}
