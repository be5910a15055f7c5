// Where renderer 1 reads a schema differently from schema/view. Its bytes are frozen, so these stay.
import type { JsonType, Schema, SchemaObject } from "../../core/schema-types.js";
import { dereference } from "../../schema/refs.js";
import { isMap, mergeKeywords, restOf, typesOf } from "../../schema/view/index.js";
import { withoutKeywords } from "../../schema/walk.js";

/**
 * A schema with its `$ref` opened and its `allOf` folded in keyword by keyword, and not by
 * `intersect`. So of two minimums the first is shown, and the second stays behind in `allOf`.
 */
export function flatten(schema: Schema, root: SchemaObject): SchemaObject {
  const node = dereference(schema, root);
  return (node.allOf ?? []).reduce<SchemaObject>(
    (merged, part) => mergeKeywords(merged, flatten(part, root)),
    withoutKeywords(node, "allOf"),
  );
}

/** `additionalProperties` alone does not imply an object. */
export function renderedTypes(node: SchemaObject): JsonType[] | undefined {
  return typesOf(withoutKeywords(node, "additionalProperties"));
}

/** An object with no fields also counts as a map if it invites other keys, even of any value. */
export function rendersAsMap(node: SchemaObject, hasFields: boolean): boolean {
  return (
    isMap(node) || (!hasFields && (restOf(node) ?? node.propertyNames !== undefined) !== false)
  );
}
