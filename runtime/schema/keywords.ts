import type { JsonType, Schema, SchemaObject } from "../core/schema-types.js";
import { withoutKeywords } from "./walk.js";

/** Narrowest first, so the first that a value has is its own. */
export const JSON_TYPES: readonly JsonType[] = [
  "null",
  "boolean",
  "integer",
  "number",
  "string",
  "array",
  "object",
];

/** Keywords that decide which values a modern schema accepts. Every other keyword only describes. */
const ASSERTIONS = new Set(
  `$ref type enum const minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength
  maxLength pattern format items prefixItems minItems maxItems uniqueItems contains minContains
  maxContains unevaluatedItems properties required additionalProperties patternProperties
  propertyNames minProperties maxProperties dependentRequired dependentSchemas
  unevaluatedProperties anyOf oneOf allOf not if then else`.split(/\s+/),
);

export function isAssertion(keyword: string): boolean {
  return ASSERTIONS.has(keyword);
}

/** `schema` less its own keywords that only describe, but for those to `keep`. */
export function withoutWording(schema: SchemaObject, ...keep: string[]): SchemaObject {
  const wording = Object.keys(schema).filter((key) => !isAssertion(key) && !keep.includes(key));
  return withoutKeywords(schema, ...wording);
}

/** The `type` keyword as a list, or `undefined` where the schema has none. */
export function declaredTypes(schema: SchemaObject): JsonType[] | undefined {
  return typeof schema.type === "string" ? [schema.type] : schema.type;
}

/** The values that `const` or `enum` lists, or `undefined` where the schema has neither. */
export function listedBy(schema: SchemaObject): SchemaObject["enum"] {
  return schema.const === undefined ? schema.enum : [schema.const];
}

/** `true` and `false` spelled as schema objects. */
export function asObject(schema: Schema): SchemaObject {
  if (typeof schema !== "boolean") return schema;
  return schema ? {} : { not: {} };
}
