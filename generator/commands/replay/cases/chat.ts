// The messages of a case, which `replay --cases` writes and `eval` reads.
import { createHash } from "node:crypto";
import { Failed, readArguments } from "../../../../runtime/call/index.js";
import { canonicalJson, type JsonObject } from "../../../../runtime/core/json.js";

/** `schema_version` is toolpin's own, for a call whose name does not give its version. */
export type ChatToolCall = {
  id: string;
  type: "function";
  function: { name: string; arguments: string; schema_version?: number };
};

/** A message of Chat Completions. */
export type ChatMessage = {
  role: "system" | "developer" | "user" | "assistant" | "tool";
  content?: string | JsonObject[] | null;
  name?: string;
  tool_calls?: ChatToolCall[];
  tool_call_id?: string;
};

/** Of one file of cases, which is held whole. */
export const MOST_CASES = 100_000;
export const MOST_MEBIBYTES = 256;

/** The same for two lists of messages that differ only in the ids of calls, or in how JSON is laid out. */
export function questionOf(messages: readonly ChatMessage[]): string {
  const hash = createHash("sha256");
  for (const { role, content, tool_calls: calls = [] } of messages) {
    const made = calls.map(({ function: call }) => {
      const args = readArguments(call.arguments);
      return args instanceof Failed ? call : { ...call, arguments: args };
    });
    hash.update(canonicalJson([role, content || "", made]));
  }
  return hash.digest("base64");
}
