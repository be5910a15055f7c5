// Exceptions that a handler throws for the host, on their way through a framework.
import { isRecord } from "../../core/json.js";

/** What LangGraph throws to stop a node, as in `interrupt()`. */
export function isGraphPause(error: unknown): boolean {
  return isRecord(error) && error.is_bubble_up === true;
}

const forHost = new WeakSet<object>();

export function throwForHost(error: unknown): never {
  if (isRecord(error)) forHost.add(error);
  throw error;
}

/** Whether it came from `throwForHost`. Only a handler throws what is no object. */
export function isForHost(error: unknown): boolean {
  return !isRecord(error) || forHost.has(error);
}

/** For where a framework shows the model the message of whatever a tool throws. */
export function withoutItsText(cause: unknown): Error {
  return new Error("The tool failed while it was running.", { cause });
}
