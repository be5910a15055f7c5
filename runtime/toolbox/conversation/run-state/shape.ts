// What toolpin reads of a serialised RunState of OpenAI's Agents SDK. The rest is passed on unread.
import { isRecord } from "../../../core/json.js";
import type { Fields } from "../../../providers/stored/index.js";

export type RunState = Fields & { generatedItems: unknown[]; context: Fields };

export type FunctionCall = Fields & { callId: string; name: string; arguments: string };

/** A call that has no result yet, and the identity of the agent that made it. */
export type PendingCall = { call: FunctionCall; agent: unknown };

export function isRunState(value: unknown): value is RunState {
  if (!isRecord(value) || typeof value.$schemaVersion !== "string") return false;
  return Array.isArray(value.generatedItems) && isRecord(value.context);
}

export function isFunctionCall(item: unknown): item is FunctionCall {
  if (!isRecord(item) || item.type !== "function_call") return false;
  return [item.callId, item.name, item.arguments].every((field) => typeof field === "string");
}

export function isResult(item: unknown): item is Fields {
  return isRecord(item) && item.type === "function_call_result";
}

/** A state holds several copies of each call and result. All copies of one have the same key. */
export function keyOf({ type, callId, name, arguments: args, output }: Fields): string {
  return JSON.stringify([type, callId, name, args, output]);
}

export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function recordsIn(list: unknown): Fields[] {
  return listOf(list).filter(isRecord);
}

export function mapFields(value: unknown, map: (field: unknown, key: string) => unknown): Fields {
  const entries = Object.entries(fieldsOf(value));
  return Object.fromEntries(entries.map(([key, field]) => [key, map(field, key)]));
}

/** The SDK's key for a function tool that is in no namespace. */
export function stateKeyOf(name: string): string {
  return JSON.stringify(["bare", name]);
}

export function identityOf(agent: unknown): unknown {
  const { identity, name } = fieldsOf(agent);
  return identity ?? name;
}

/** The state of an agent that runs as a tool is kept as JSON text in its caller's. */
export function nestedState(text: unknown): RunState | undefined {
  try {
    const parsed: unknown = typeof text === "string" ? JSON.parse(text) : undefined;
    return isRunState(parsed) ? parsed : undefined;
  } catch {
    // The SDK reports it, when it comes to resume that agent.
    return undefined;
  }
}

/** The state, and those nested in it at any depth. */
export function statesIn(state: RunState): RunState[] {
  const nested = Object.values(fieldsOf(state.pendingAgentToolRuns));
  return [state, ...nested.flatMap((text) => nestedState(text) ?? []).flatMap(statesIn)];
}

export function pendingCalls({ generatedItems }: RunState): PendingCall[] {
  const pending = new Map<unknown, PendingCall>();
  for (const { type, rawItem, agent } of recordsIn(generatedItems)) {
    if (isResult(rawItem)) pending.delete(rawItem.callId);
    else if (type === "tool_call_item" && isFunctionCall(rawItem))
      pending.set(rawItem.callId, { call: rawItem, agent: identityOf(agent) });
  }
  return [...pending.values()];
}
