import type { Rename } from "../../runtime/catalog.js";
import { own } from "../../runtime/json.js";
import { formatPath } from "../../runtime/schema/path.js";
import type { SchemaObject } from "../../runtime/schema/types.js";

/**
 * Fields of the older modern schema that seem to live on under another name in the newer, at any
 * depth. They are for suggesting `renamed(...)`, never for assuming it.
 */
export function likelyRenames(older: SchemaObject, newer: SchemaObject): Rename[] {
  const only = (a: SchemaObject, b: SchemaObject): string[] =>
    Object.keys(a.properties ?? {}).filter((name) => own(b.properties, name) === undefined);
  const [from, ...otherRemoved] = only(older, newer);
  const [to, ...otherAdded] = only(newer, older);
  if (from === undefined || to === undefined || otherRemoved.length + otherAdded.length > 0)
    return [];
  return [{ from: formatPath([from]), to: formatPath([to]) }];
}
