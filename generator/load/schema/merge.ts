import { own, sameJson, setOwn } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { isAssertion } from "../../../runtime/schema/keywords.js";
import { dereference } from "../../../runtime/schema/refs.js";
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
  const constraints = withoutKeywords(
    outer,
    ...Object.keys(outer).filter((key) => !isAssertion(key)),
  );
  if (schema.unevaluatedProperties !== undefined)
    constraints.additionalProperties = schema.unevaluatedProperties;

  const union = parts.find((part) => part.anyOf !== undefined && part.properties === undefined);
  if (union?.anyOf === undefined) {
    const merged = [constraints, ...parts].reduce<SchemaObject | undefined>(
      (sofar, part) => sofar && mergeObjects(sofar, part),
      {},
    );
    return merged === undefined ? schema : { ...outer, ...merged, ...wording(outer) };
  }

  const combinations = parts.reduce((count, part) => count * (part.anyOf?.length ?? 1), 1);
  if (combinations > MAX_BRANCHES) return schema;
  const beside = [constraints, withoutKeywords(union, "anyOf")];
  const anyOf = union.anyOf.map((branch): Schema => {
    return { allOf: [...parts.map((part) => (part === union ? branch : part)), ...beside] };
  });
  return { ...wording(outer), anyOf };
}

function wording(schema: SchemaObject): SchemaObject {
  return withoutKeywords(schema, ...Object.keys(schema).filter(isAssertion));
}

/** `undefined` where the two disagree on a keyword that has no single merged value. */
function mergeObjects(first: SchemaObject, second: SchemaObject): SchemaObject | undefined {
  const merged = { ...first };
  for (const [keyword, value] of Object.entries(second)) {
    if (keyword === "properties") {
      merged.properties = mergeProperties(first.properties, second.properties);
    } else if (keyword === "required") {
      merged.required = [...new Set([...(first.required ?? []), ...(second.required ?? [])])];
    } else if (own(first, keyword) === undefined) {
      setOwn(merged, keyword, value);
    } else if (isAssertion(keyword) && !sameJson(first[keyword], value)) {
      return undefined;
    }
  }
  return merged;
}

function mergeProperties(
  first: Record<string, Schema> = {},
  second: Record<string, Schema> = {},
): Record<string, Schema> {
  const merged = { ...first };
  for (const [name, field] of Object.entries(second)) {
    const earlier = own(first, name);
    setOwn(
      merged,
      name,
      earlier === undefined || sameJson(earlier, field) ? field : { allOf: [earlier, field] },
    );
  }
  return merged;
}
