import { canonicalJson, isRecord, sameJson, type Json } from "../core/json.js";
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

/** The opposite of `withoutWording`: only the keywords that describe. */
export function wordingOf(schema: SchemaObject): SchemaObject {
  return withoutKeywords(schema, ...Object.keys(schema).filter(isAssertion));
}

export function hasType(value: unknown, type: JsonType): boolean {
  if (type === "null") return value === null;
  if (type === "array") return Array.isArray(value);
  if (type === "object") return isRecord(value);
  if (type === "integer") return Number.isInteger(value);
  return type === "number" ? Number.isFinite(value) : typeof value === type;
}

/** The `type` keyword as a list, or `undefined` where the schema has none. */
export function declaredTypes(schema: SchemaObject): JsonType[] | undefined {
  return typeof schema.type === "string" ? [schema.type] : schema.type;
}

/** The values that `const` or `enum` lists, or `undefined` where the schema has neither. */
export function listedBy(schema: SchemaObject): SchemaObject["enum"] {
  return schema.const === undefined ? schema.enum : [schema.const];
}

const indexedLists = new WeakMap<Json[], Set<string>>();

/** Whether `value` is one of an enum's `members`. A long list is indexed when it is first asked. */
export function isListed(members: Json[], value: unknown): boolean {
  if (members.length <= 16) return members.some((member) => sameJson(member, value));
  const index = indexedLists.get(members) ?? new Set(members.map(canonicalJson));
  indexedLists.set(members, index);
  return value !== undefined && index.has(canonicalJson(value));
}

/** A schema for what all of `schemas` accept, with no `allOf` where one of them says it all. */
export function both(...schemas: Schema[]): Schema {
  return schemas.reduce((first, second) => {
    if (first === false || second === false) return false;
    if (sameJson(asObject(first), {}) || sameJson(first, second)) return second;
    return sameJson(asObject(second), {}) ? first : { allOf: [first, second] };
  });
}

/** `true` and `false` spelled as schema objects. */
export function asObject(schema: Schema): SchemaObject {
  if (typeof schema !== "boolean") return schema;
  return schema ? {} : { not: {} };
}
