import { isPlainObject } from "./json-copy.js";
import { setOwn, type Json, type JsonObject } from "./json.js";

/**
 * What an adapter or a handler returned, as JSON: the value itself, a copy without its `undefined`
 * fields, or `undefined` if it holds anything else that JSON lacks. Parts that it shares with
 * `source`, which is JSON already, are not looked into. A cycle throws a RangeError.
 */
export function settle(value: unknown, source?: Json): Json | undefined {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  if (typeof value === "number") return Number.isFinite(value) ? value : undefined;
  if (typeof value !== "object") return undefined;
  if (value === source) return source;
  if (Array.isArray(value)) return settleItems(value);
  if (!isPlainObject(value)) return undefined;
  const isObject = typeof source === "object" && source !== null && !Array.isArray(source);
  return settleFields(value, isObject ? source : undefined);
}

function settleItems(items: unknown[]): Json[] | undefined {
  let settled = items;
  for (let index = 0; index < items.length; index += 1) {
    const item = settle(items[index]);
    if (item === undefined) return undefined;
    if (item === items[index]) continue;
    if (settled === items) settled = items.slice();
    settled[index] = item;
  }
  return settled as Json[];
}

function settleFields(
  fields: Record<string, unknown>,
  source?: JsonObject,
): JsonObject | undefined {
  let copy: Record<string, unknown> | undefined;
  for (const name in fields) {
    const field = fields[name];
    let settled = field;
    if (field !== undefined && !isUnchanged(field, source, name)) {
      settled = settle(field, source?.[name]);
      if (settled === undefined) return undefined;
    }
    if (field === undefined || settled !== field) copy ??= fieldsBefore(fields, name);
    if (copy !== undefined && settled !== undefined) setOwn(copy, name, settled);
  }
  return (copy ?? fields) as JsonObject;
}

/** The common cases, small enough to be inlined. */
function isUnchanged(field: unknown, source: JsonObject | undefined, name: string): boolean {
  if (typeof field === "object") return field === source?.[name];
  return typeof field === "string" || typeof field === "boolean" || Number.isFinite(field);
}

function fieldsBefore(fields: Record<string, unknown>, end: string): Record<string, unknown> {
  const copy: Record<string, unknown> = {};
  for (const name in fields) {
    if (name === end) break;
    setOwn(copy, name, fields[name]);
  }
  return copy;
}

/** Adapters are synchronous. A promise from one is dropped, so its rejection must not go unhandled. */
export function refusePromise(returned: unknown): void {
  if (!(returned instanceof Promise)) return;
  returned.catch(() => undefined);
  throw new TypeError("The adapter returned a promise. Adapters must be synchronous.");
}
