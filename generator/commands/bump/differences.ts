// Recognises the same edit in two contracts. Paths cannot be compared for this, since a shared
// schema has another path in each contract that uses it.
import type { Contract } from "../../../runtime/core/catalog.js";
import { canonicalJson, isRecord, own } from "../../../runtime/core/json.js";
import { list } from "../../support/syntax.js";

/** Two differences are the same edit if they have a mark in common. */
type Marks = string[];

/** A keyword, the nearest field above it, and the object that holds it, before and after. */
type Place = { key: string; field: string; holder: [before: unknown, after: unknown] };

export function differences(before: Contract | undefined, after: Contract): Marks[] {
  return [...walk({ key: "", field: "", holder: [before, after] }, before, after)];
}

function* walk(place: Place, before: unknown, after: unknown): Generator<Marks> {
  const { key, field } = place;
  if (key === "required" && [before, after].some((side) => Array.isArray(side))) {
    const [old, now] = [list(before), list(after)];
    for (const name of now) if (!old.includes(name)) yield [mark("required", name)];
    for (const name of old) if (!now.includes(name)) yield [mark("optional", name)];
  } else if (isRecord(after) || (Array.isArray(after) && after.some(isRecord))) {
    const [old, now] = [childrenOf(before), childrenOf(after)];
    if (before === undefined) yield marksOf(place, "added");
    if (key === "properties" && sharedKeys(old, now) !== sharedKeys(now, old))
      yield [mark("order", sharedKeys(now, old))];
    for (const name of new Set([...Object.keys(old), ...Object.keys(now)])) {
      const inner = { key: name, field: key === "properties" ? name : field };
      yield* walk({ ...inner, holder: [before, after] }, own(old, name), own(now, name));
    }
  } else if (before === undefined || after === undefined) {
    if (before !== after) yield marksOf(place, after === undefined ? "removed" : [after]);
  } else if (canonicalJson(before) !== canonicalJson(after)) {
    // A shared text or number may sit in unlike fields.
    yield [...marksOf(place, [after]), ...(key === "type" ? [] : [mark(key, before, after)])];
  }
}

/** In a field of the same name, or in the same schema under any name. */
function marksOf({ key, field, holder }: Place, change: unknown): Marks {
  const byName = mark("field", field, key, change);
  // A schema that is only `{ type: "string" }` is too common to identify an edit.
  const isBare = holder.every((side) => Object.keys(childrenOf(side)).join() === "type");
  return isBare ? [byName] : [byName, mark("schema", ...holder, key)];
}

function mark(...parts: unknown[]): string {
  return canonicalJson(parts);
}

function sharedKeys(side: object, other: object): string {
  return Object.keys(side)
    .filter((name) => Object.hasOwn(other, name))
    .join();
}

function childrenOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : Object.fromEntries(list(value).entries());
}
