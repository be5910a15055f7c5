// Holds a hand-written adapter to the step's changes, which a generated one has in its code.
import { cloneJson } from "../../core/json-copy.js";
import { isJsonObject, sameJson, type Json, type JsonObject } from "../../core/json.js";
import { EACH, follow, isUnder, placesOf, samePath, setAt, type Path } from "../../core/path.js";
import { refuse } from "../../core/signals.js";
import { nameOf, quote } from "../../core/text.js";
import { sourcePaths, type Changes } from "../changes/changes.js";
import type { TypedValue } from "../changes/typed-value.js";
import { orderCheck } from "./carry.js";

/** Whether the field at `place` has no counterpart, in the union branch that `output` takes. */
export function isRemoved(
  { forward, back }: Changes,
  place: Path,
  input: TypedValue,
  output: TypedValue,
): boolean {
  if (input.kindOf(place) !== "field") return false;
  const target = follow(place, forward);
  return !samePath(follow(target, back), place) || output.kindOf(target) !== "field";
}

/** Refuses a call whose `dropped` field has any value but the one that the newer handler behaves as. */
export function refuseDropped(changes: Changes, input: TypedValue, output: TypedValue): void {
  for (const { path, as, default: empty } of changes.drops) {
    for (const place of placesOf(input.value, path)) {
      if (
        sameJson(input.at(place), as === undefined ? empty : as) ||
        !isRemoved(changes, place, input, output)
      )
        continue;
      const exception = as === undefined ? "" : `, except as ${quote(as)}`;
      refuse(`${nameOf(path)} is no longer supported${exception}.`);
    }
  }
}

/** A value that a change asks for at a place, or `undefined` where an old name is to be removed. */
export type Edit = {
  change: "renamed" | "backfilled" | "renamedValues" | "old name";
  place: Path;
  value: Json | undefined;
};

export function applyEdits(output: JsonObject, edits: Edit[]): JsonObject {
  if (edits.length === 0) return output;
  const edited = cloneJson(output);
  for (const { place, value } of edits) {
    setAt(edited, place, value === undefined ? value : cloneJson(value));
  }
  return edited;
}

/**
 * What the changes ask for and the adapter left undone. Where the adapter wrote something else, it
 * is left alone: only the fixtures can tell a mistake from a conversion.
 */
export function missingEdits(changes: Changes, input: TypedValue, output: TypedValue): Edit[] {
  const keptOrder = orderCheck((path) => follow(path, changes.forward), input.value, output.value);
  const isVacant = (place: Path): boolean =>
    output.at(place) === undefined &&
    isJsonObject(output.at(place.slice(0, -1))) &&
    output.kindOf(place) === "field";
  const edits = oldNamesLeft(changes, input, output);

  for (const { from } of changes.renames) {
    for (const source of placesOf(input.value, from)) {
      const [place, value = null] = [follow(source, changes.forward), input.at(source)];
      const isMissing = isVacant(place) && input.kindOf(source) === "field";
      if (!isMissing || !isOnlyRenamed(changes, from)) continue;
      if (output.allows(place, value) && keptOrder(source))
        edits.push({ change: "renamed", place, value });
    }
  }
  for (const { path, value } of changes.backfills) {
    for (const parent of placesOf(output.value, path.slice(0, -1))) {
      const place = [...parent, ...path.slice(-1)];
      if (!isVacant(place)) continue;
      const source = follow(place, changes.back);
      const isTaken = !samePath(follow(source, changes.forward), place);
      const wasSent = !isTaken && input.at(source) !== undefined;
      if (!wasSent && output.allows(place, value) && keptOrder(source))
        edits.push({ change: "backfilled", place, value });
    }
  }
  return [...edits, ...valuesLeft(changes, input, output)];
}

/** Whether the rename is all that is declared about the value, so that it can be moved as it is. */
function isOnlyRenamed(changes: Changes, from: Path): boolean {
  const within = sourcePaths(changes).filter((path) => isUnder(path, from));
  return within.length === 1 && !changes.converts.some((path) => isUnder(from, path));
}

/** `{ ...args }` leaves a renamed or dropped field in an open object, where a later version may read it. */
function oldNamesLeft(changes: Changes, input: TypedValue, output: TypedValue): Edit[] {
  const { renames, drops, ignores, forward } = changes;
  return [...renames.map(({ from }) => from), ...drops.map(({ path }) => path), ...ignores]
    .flatMap((path) => [...placesOf(input.value, path)])
    .flatMap((source): Edit[] => {
      const place = [...follow(source.slice(0, -1), forward), ...source.slice(-1)];
      const isLeft =
        output.at(place) !== undefined &&
        sameJson(output.at(place), input.at(source)) &&
        input.kindOf(source) === "field" &&
        output.kindOf(place) === "undeclared";
      return isLeft ? [{ change: "old name", place, value: undefined }] : [];
    });
}

/** The values that `renamedValues` lists and the adapter passed on as they were. */
function valuesLeft({ values, forward }: Changes, input: TypedValue, output: TypedValue): Edit[] {
  return values.flatMap(({ path, renamed }) => {
    const sent = new Set([...placesOf(input.value, path)].map((place) => input.at(place)));
    // The adapter may reorder a list, so after `{ a: "b", b: "a" }` an item "a" may be a new value.
    const ambiguous = new Set(path.includes(EACH) ? renamed.values() : []);
    return [...placesOf(output.value, follow(path, forward))].flatMap((place): Edit[] => {
      const old = output.at(place) ?? null;
      const value = sent.has(old) && !ambiguous.has(old) ? renamed.get(old) : undefined;
      return value === undefined ? [] : [{ change: "renamedValues", place, value }];
    });
  });
}
