import { isRecord, mapValues, setOwn } from "../core/json.js";
import type { Schema, SchemaObject } from "../core/schema-types.js";

/** Keywords that hold a schema or a list of schemas. */
const POSITIONAL = new Set([
  "items",
  "prefixItems",
  "additionalItems",
  "contains",
  "unevaluatedItems",
  "additionalProperties",
  "propertyNames",
  "unevaluatedProperties",
  "anyOf",
  "oneOf",
  "allOf",
  "not",
  "if",
  "then",
  "else",
]);

/** Keywords that hold schemas by name. */
const NAMED = new Set([
  "properties",
  "patternProperties",
  "dependentSchemas",
  "dependencies",
  "$defs",
  "definitions",
]);

/** Keywords whose schemas judge the same value as the schema that holds them. */
export const IN_PLACE = [
  "allOf",
  "anyOf",
  "oneOf",
  "not",
  "if",
  "then",
  "else",
  "dependentSchemas",
];

/** Where a sub-schema sits in its parent: `["items"]`, `["anyOf", 0]`, `["properties", "title"]`. */
export type Slot = [keyword: string] | [keyword: string, key: string | number];

export function isSchema(value: unknown): value is Schema {
  return typeof value === "boolean" || isRecord(value);
}

/**
 * A copy of `schema` with each direct sub-schema replaced. This is the one place that knows which
 * keywords hold schemas, so a property named `type` or a `default` that looks like a schema is safe.
 */
export function mapSubschemas(
  schema: SchemaObject,
  change: (child: Schema, slot: Slot) => Schema,
): SchemaObject {
  const visit = (child: unknown, slot: Slot): unknown =>
    isSchema(child) ? change(child, slot) : child;
  const copy: Record<string, unknown> = {};
  for (const keyword of Object.keys(schema)) {
    let value: unknown = schema[keyword];
    if (NAMED.has(keyword) && isRecord(value)) {
      value = mapValues(value, (child, name) => visit(child, [keyword, name]));
    } else if (POSITIONAL.has(keyword)) {
      value = Array.isArray(value)
        ? value.map((child, index) => visit(child, [keyword, index]))
        : visit(value, [keyword]);
    }
    setOwn(copy, keyword, value);
  }
  return copy;
}

/** Visits `schema` and every schema object below it, parents first. References are not followed. */
export function visitSchemas(
  schema: Schema,
  visit: (node: SchemaObject, location: (string | number)[]) => void,
  location: (string | number)[] = [],
): void {
  if (typeof schema === "boolean") return;
  visit(schema, location);
  mapSubschemas(schema, (child, slot) => {
    visitSchemas(child, visit, [...location, ...slot]);
    return child;
  });
}

export function withoutKeywords(schema: SchemaObject, ...keywords: string[]): SchemaObject {
  const kept: SchemaObject = {};
  for (const keyword of Object.keys(schema)) {
    if (!keywords.includes(keyword)) setOwn(kept, keyword, schema[keyword]);
  }
  return kept;
}

/** The sub-schemas that describe the same value as `schema`, rather than a part of it. */
export function inPlaceSchemas(schema: SchemaObject): Schema[] {
  const { allOf = [], anyOf = [], oneOf = [], dependentSchemas = {} } = schema;
  const conditional = [schema.not, schema.if, schema.then, schema.else].filter(isSchema);
  return [...allOf, ...anyOf, ...oneOf, ...conditional, ...Object.values(dependentSchemas)];
}
