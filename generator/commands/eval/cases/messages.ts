// Reads a case's messages. What an endpoint would refuse is found here, before any request is paid for.
import { isJsonObject, type Json, type JsonObject } from "../../../../runtime/core/json.js";
import { listOf, quote } from "../../../../runtime/core/text.js";
import { findInRecording } from "../../../../runtime/operations/replay/index.js";
import type { ChatMessage, ChatToolCall } from "../../replay/cases/chat.js";
import { misspeltKeys, type Fault } from "./keys.js";

const ROLES = ["system", "developer", "user", "assistant", "tool"] as const;
const KEYS = ["role", "content", "tool_calls", "tool_call_id"];
const CONVERT =
  "Write messages as Chat Completions has them. toolpin replay --cases converts other formats.";

/** Adds to `faults` unless `list` is a conversation that waits for the model's turn. */
export function readMessages(list: Json, faults: Fault[]): ChatMessage[] {
  if (!Array.isArray(list) || list.length === 0) {
    faults.push({ message: '"messages" is not a list of one or more messages.', remedy: CONVERT });
    return [];
  }
  const before = faults.length;
  const messages = list.flatMap((item, index) => readMessage(item, `messages[${index}]`, faults));
  if (faults.length === before) faults.push(...findOrderFaults(messages));
  return messages;
}

/** Keys that only a response has, such as `refusal`, are left out. */
function readMessage(item: Json, label: string, faults: Fault[]): ChatMessage[] {
  const fail = (what: string, remedy = CONVERT): [] => {
    faults.push({ message: `${label} ${what}.`, remedy });
    return [];
  };
  if (!isJsonObject(item)) return fail("is not an object");
  const misspelt = misspeltKeys(label, item, KEYS);
  faults.push(...misspelt);
  if (misspelt.length > 0) return [];
  const { content = null, name, tool_call_id: id } = item;
  const role = ROLES.find((known) => known === item.role);
  if (role === undefined) return fail(`needs a "role" of ${listOf(ROLES, quote, "or")}`);
  const listed = item.tool_calls ?? [];
  const calls = Array.isArray(listed) ? listed.flatMap(readCall) : [];
  if (!Array.isArray(listed) || calls.length < listed.length)
    return fail('needs an "id" and a "function" with "name" and "arguments" in each tool call');
  if (calls.length > 0 && role !== "assistant")
    return fail("has calls, but is not the assistant's");
  if (role === "tool" && typeof id !== "string") return fail('has no "tool_call_id"');
  if (content === null && calls.length === 0) return fail('has no "content"');
  if (content !== null && typeof content !== "string" && !areParts(content))
    return fail('has a "content" that is neither text nor a list of Chat Completions parts');
  return [
    {
      role,
      content,
      ...(typeof name === "string" && { name }),
      ...(calls.length > 0 && { tool_calls: calls }),
      ...(role === "tool" && typeof id === "string" && { tool_call_id: id }),
    },
  ];
}

/** Another format's call or result may stand among the parts. */
function areParts(content: Json): content is JsonObject[] {
  return (
    Array.isArray(content) &&
    content.every((part) => isJsonObject(part) && typeof part.type === "string") &&
    findInRecording(content, () => false).length === 0
  );
}

function readCall(item: Json): ChatToolCall[] {
  if (!isJsonObject(item) || typeof item.id !== "string" || !isJsonObject(item.function)) return [];
  const { name, arguments: args, schema_version, ...others } = item.function;
  if (typeof name !== "string" || args === undefined) return [];
  if (schema_version !== undefined && typeof schema_version !== "number") return [];
  if (misspeltKeys("", others, ["schema_version"]).length > 0) return [];
  const text = typeof args === "string" ? args : JSON.stringify(args);
  const call = { name, arguments: text, ...(schema_version !== undefined && { schema_version }) };
  return [{ id: item.id, type: "function", function: call }];
}

/** Each call needs its result before the next message, and the model's turn must come next. */
function findOrderFaults(messages: readonly ChatMessage[]): Fault[] {
  const remedy = 'Put one "tool" message for each call right after the message that makes it.';
  const unanswered = (id: string): Fault[] => [
    { message: `The call ${quote(id)} has no result.`, remedy },
  ];
  let waiting = new Set<string>();
  for (const [
    index,
    { role, tool_calls: calls = [], tool_call_id: id = "" },
  ] of messages.entries()) {
    if (role === "tool") {
      if (!waiting.delete(id)) return [{ message: `messages[${index}] answers no call.`, remedy }];
      continue;
    }
    for (const first of waiting) return unanswered(first);
    waiting = new Set(calls.map((call) => call.id));
  }
  for (const first of waiting) return unanswered(first);
  if (messages.at(-1)?.role !== "assistant") return [];
  const message = "The last message is the assistant's, so the model has nothing to answer.";
  return [{ message, remedy: 'End with a message from "user" or "tool".' }];
}
