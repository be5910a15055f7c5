import { mapValues, own, sameJson } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { withoutWording, wordingOf } from "../../../runtime/schema/keywords.js";
import { dereference } from "../../../runtime/schema/refs.js";
import { conflicts } from "../../../runtime/schema/view/index.js";
import { withoutKeywords } from "../../../runtime/schema/walk.js";

/** An intersection of unions has a branch for each combination; past this it stays an `allOf`. */
const MAX_BRANCHES = 64;

/**
 * An `allOf` of objects as one object, which is what `Type.Intersect` means: kept apart, closed
 * objects would refuse each other's fields. Anything else is returned as it is.
 */
export function mergeIntersection(schema: SchemaObject, root: SchemaObject): SchemaObject {
  if (schema.allOf === undefined) return schema;
  const parts = schema.allOf.map((part) => mergeIntersection(dereference(part, root), root));
  if (!parts.some((part) => part.type === "object" || part.anyOf !== undefined)) return schema;

  const outer = withoutKeywords(schema, "allOf", "unevaluatedProperties");
  const constraints = withoutWording(outer);
  if (schema.unevaluatedProperties !== undefined)
    constraints.additionalProperties = schema.unevaluatedProperties;

  const union = parts.find((part) => part.anyOf !== undefined && part.properties === undefined);
  if (union?.anyOf === undefined) {
    const merged = [constraints, ...parts].reduce<SchemaObject | undefined>(
      (sofar, part) => sofar && mergeObjects(sofar, part),
      {},
    );
    return merged === undefined ? schema : { ...outer, ...merged, ...wordingOf(outer) };
  }

  const combinations = parts.reduce((count, part) => count * (part.anyOf?.length ?? 1), 1);
  if (combinations > MAX_BRANCHES) return schema;
  const beside = [constraints, withoutKeywords(union, "anyOf")];
  const anyOf = union.anyOf.map((branch): Schema => {
    return { allOf: [...parts.map((part) => (part === union ? branch : part)), ...beside] };
  });
  return { ...wordingOf(outer), anyOf };
}

/**
 * Unlike `intersect`, this lets closed objects share their fields, and gives `undefined` where any
 * other constraint differs. Contract hashes depend on exactly what it writes.
 */
function mergeObjects(first: SchemaObject, second: SchemaObject): SchemaObject | undefined {
  if (conflicts(first, second).some((key) => key !== "properties" && key !== "required"))
    return undefined;
  const merged = { ...first, ...second, ...first };
  if (second.required)
    merged.required = [...new Set([...(first.required ?? []), ...second.required])];
  if (merged.properties === undefined) return merged;
  merged.properties = mapValues({ ...first.properties, ...second.properties }, (field, name) => {
    const [earlier = field, later = field] = [first, second].map((part) =>
      own(part.properties, name),
    );
    return sameJson(earlier, later) ? field : { allOf: [earlier, later] };
  });
  return merged;
}
