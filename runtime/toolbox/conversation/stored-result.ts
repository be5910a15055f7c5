// What a result message holds, and how to put another result in its place.
import { Failed, readArguments, type LinkedVersion } from "../../call/index.js";
import { isJsonObject, isRecord, type Json } from "../../core/json.js";
import { withoutWarnings } from "../../providers/replies/warnings.js";
import type { Body, Place, RecordedResult } from "./find.js";

type StoredResult = { at: Place; value: Json; write(result: Json): Json };

const UNLIMITED = { maxBytes: Infinity, maxDepth: 1000 };

/** A failed parse is slow. Blank text and `null` are left out, since they would be read as `{}`. */
const MAY_BE_JSON = /^\s*([[{"]|-?\d|true|false)/;

/** The result, if it is one that `version` could have returned. */
export function readStored(
  result: RecordedResult,
  version: LinkedVersion,
): StoredResult | undefined {
  const { compiled } = version;
  return bodiesOf(result, version)
    .flatMap(readingsOf)
    .find(({ value }) => compiled.acceptsOutput?.(value) ?? true);
}

/** Each value that the result may be, whatever its version's output. */
export function possibleResults({ body }: RecordedResult): Json[] {
  if (body === undefined) return [];
  const { wrapper, value, at } = body;
  const inner = wrapper !== undefined && isRecord(value) ? [{ at, value: value[wrapper] }] : [];
  return [body, ...inner].flatMap(readingsOf).map((stored) => stored.value);
}

/** OpenAI has no flag for a failure, so it is also told by the ways in which failures are written. */
export function isFailure(result: RecordedResult, version: LinkedVersion): boolean {
  if (result.isFlaggedError) return true;
  const [first] = bodiesOf(result, version).slice(0, 1).flatMap(readingsOf);
  const value = first?.value;
  if (typeof value === "string") return /^\s*error\b/i.test(value);
  if (!isJsonObject(value) || !(value.error || value.isError === true)) return false;
  const isDeclared = Object.hasOwn(version.output?.properties ?? {}, "error");
  return !isDeclared || readStored(result, version) === undefined;
}

/** Where the result may be, likeliest first. `{ result: 1 }` wraps it, unless the output has `result`. */
function bodiesOf({ body }: RecordedResult, { output }: LinkedVersion): Body[] {
  if (body?.wrapper === undefined || !isRecord(body.value)) return body ? [body] : [];
  const { wrapper, at } = body;
  const inner = { at: [...at, wrapper], value: body.value[wrapper] };
  if (!Object.hasOwn(output?.properties ?? {}, wrapper)) return [inner];
  const value = readingsOf(inner)[0]?.value;
  return isJsonObject(value) && Object.hasOwn(value, wrapper) ? [inner, body] : [body, inner];
}

/** A reply's warnings are no part of its result, and stay when that is replaced. */
function readingsOf(body: Body): StoredResult[] {
  return valuesIn(body).map((stored) => {
    const { result, restore } = withoutWarnings(stored.value);
    return { at: stored.at, value: result, write: (other) => stored.write(restore(other)) };
  });
}

/** JSON text may be followed by a blank line and more text, which stays. Any text is also itself. */
function valuesIn({ at, value: stored }: Body): StoredResult[] {
  if (typeof stored !== "string") {
    const value = readArguments(stored, UNLIMITED);
    return value instanceof Failed || (stored ?? null) === null
      ? []
      : [{ at, value, write: (result) => result }];
  }
  const asText = (result: Json): string =>
    typeof result === "string" ? result : JSON.stringify(result);
  const parsed = [stored.length, stored.indexOf("\n\n")].flatMap((end): StoredResult[] => {
    const text = stored.slice(0, Math.max(end, 0));
    const value = MAY_BE_JSON.test(text) ? readArguments(text, UNLIMITED) : undefined;
    if (value === undefined || value instanceof Failed) return [];
    return [{ at, value, write: (result) => JSON.stringify(result) + stored.slice(end) }];
  });
  return [...parsed, { at, value: stored, write: asText }];
}
