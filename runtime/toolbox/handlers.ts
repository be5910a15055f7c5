// Finding the functions in the objects of handlers that the user gave.
import type { Catalog } from "../core/catalog.js";
import { ToolpinError } from "../core/toolpin-error.js";
import type { HandlerCall } from "./types.js";

export type AnyHandler = (args: unknown, call: HandlerCall<unknown>) => unknown;

/** A member of the user's object or class instance, but not one that every object has. */
export function memberOf(holder: unknown, key: string): unknown {
  if (typeof holder !== "object" || holder === null) return undefined;
  const isInherited = key in Object.prototype && !Object.hasOwn(holder, key);
  return isInherited ? undefined : Reflect.get(holder, key);
}

export function handlerOf(holder: unknown, key: string): AnyHandler | undefined {
  const member = memberOf(holder, key);
  return typeof member === "function" ? member.bind(holder) : undefined;
}

export function requireHandlers({ tools }: Catalog, handlers: unknown): void {
  const missing = tools
    .filter(
      (tool) =>
        tool.versions.length > 0 && tool.replacedBy === undefined && tool.removed === undefined,
    )
    .filter((tool) => typeof memberOf(handlers, tool.name) !== "function")
    .map((tool) => tool.name);
  if (missing.length === 0) return;
  throw new ToolpinError(
    "invalid_options",
    `createToolbox has no handler for ${missing.join(", ")}. Add a function to "handlers" under each tool's name.`,
  );
}
