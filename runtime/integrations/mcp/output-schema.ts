import { sameJson } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { modernise } from "../../schema/modernise.js";
import { mapSubschemas, withoutKeywords } from "../../schema/walk.js";

/**
 * An output schema without what makes the official clients refuse the list, or throw away a valid
 * result after the handler has run. The toolbox still checks results against the whole schema.
 */
export function forClients(schema: SchemaObject): SchemaObject {
  // The clients keep validators by `$id`, across tools and versions, and v2 cannot read a draft-07 tuple.
  const readable = loosen(modernise(schema));
  return sameJson(readable, withoutKeywords(schema, "$schema")) ? schema : readable;
}

function loosen(schema: SchemaObject): SchemaObject {
  const node = mapSubschemas(withoutKeywords(schema, ...misreadKeywords(schema)), loosenChild);
  // Loosened branches may overlap.
  if (node.oneOf === undefined || sameJson(node.oneOf, schema.oneOf)) return node;
  return { ...withoutKeywords(node, "oneOf"), anyOf: node.anyOf ?? node.oneOf };
}

function loosenChild(child: Schema): Schema {
  return typeof child === "boolean" ? child : loosen(child);
}

function misreadKeywords(schema: SchemaObject): string[] {
  const { multipleOf, prefixItems, pattern = "", patternProperties = {} } = schema;
  // Loosening a condition could refuse more results, so the whole condition is removed.
  const isMisread = (condition: Schema = true): boolean =>
    !sameJson(loosenChild(condition), condition);
  return [
    // The clients divide in floating point, so 19.99 is no multiple of 0.01.
    ...(Number.isInteger(multipleOf) ? [] : ["multipleOf"]),
    // The v1 client reads draft-07, in which `items` covers a tuple's own members too.
    ...(prefixItems === undefined ? [] : ["items"]),
    ...(isUnicodePattern(pattern) ? [] : ["pattern"]),
    ...(Object.keys(patternProperties).every(isUnicodePattern)
      ? []
      : ["patternProperties", "additionalProperties", "unevaluatedProperties"]),
    ...(isMisread(schema.not) ? ["not"] : []),
    ...(isMisread(schema.if) ? ["if", "then", "else", "unevaluatedProperties"] : []),
  ];
}

/** The clients compile patterns with the `u` flag, under which an escape such as `\_` is an error. */
function isUnicodePattern(pattern: string): boolean {
  try {
    return new RegExp(pattern, "u").unicode;
  } catch {
    return false;
  }
}
