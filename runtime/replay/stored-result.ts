// What a result message holds, and how to put another result in its place.
import { Failed, readArguments, type LinkedVersion } from "../call/index.js";
import { isJsonObject, type Json } from "../json.js";
import type { RecordedResult } from "./find.js";

export type StoredResult = { value: Json; write(result: Json): Json };

const UNLIMITED = { maxBytes: Infinity, maxDepth: 1000 };

/** The result, if it is one that `version` could have returned. */
export function readStored(
  result: RecordedResult,
  version: LinkedVersion,
): StoredResult | undefined {
  return readingsOf(result).find(({ value }) => version.compiled.acceptsOutput?.(value));
}

/** OpenAI has no flag for a failure, so it is also told by the ways in which failures are written. */
export function isFailure(result: RecordedResult, version: LinkedVersion): boolean {
  if (result.isFlaggedError) return true;
  const [first] = readingsOf(result);
  const value = first?.value;
  if (typeof value === "string") return /^\s*error\b/i.test(value);
  if (!isJsonObject(value) || !(value.error || value.isError === true)) return false;
  const isDeclared = Object.hasOwn(version.output?.properties ?? {}, "error");
  return !isDeclared || readStored(result, version) === undefined;
}

/** JSON text may be followed by a blank line and warnings, which stay. Any text is also itself. */
function readingsOf({ body }: RecordedResult): StoredResult[] {
  if (body === undefined) return [];
  const { value: stored } = body;
  if (typeof stored !== "string") {
    const value = readArguments(stored, UNLIMITED);
    return value instanceof Failed || stored === null ? [] : [{ value, write: (result) => result }];
  }
  const asText = (result: Json): string =>
    typeof result === "string" ? result : JSON.stringify(result);
  const parsed = [stored.length, stored.indexOf("\n\n")].flatMap((end): StoredResult[] => {
    const text = stored.slice(0, Math.max(end, 0));
    const value = /^\s*(null)?\s*$/.test(text) ? undefined : readArguments(text, UNLIMITED);
    if (value === undefined || value instanceof Failed) return [];
    return [{ value, write: (result) => JSON.stringify(result) + stored.slice(end) }];
  });
  return [...parsed, { value: stored, write: asText }];
}
