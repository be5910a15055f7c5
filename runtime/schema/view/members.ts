// What one schema object says about an object's fields and an array's items.
import { own } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { both, declaredTypes, isAssertion } from "../keywords.js";
import { compilePattern } from "../primitives.js";
import { inPlaceSchemas } from "../walk.js";

const knownFields = new WeakMap<SchemaObject, ReadonlyMap<string, Schema>>();

/** An object's fields: those that it describes and does not forbid, and those that it only requires. */
export function fieldsOf(node: SchemaObject): ReadonlyMap<string, Schema> {
  const fields = knownFields.get(node) ?? findFields(node);
  knownFields.set(node, fields);
  return fields;
}

function findFields(node: SchemaObject): Map<string, Schema> {
  const fields = new Map(Object.entries(node.properties ?? {}));
  const isObject = declaredTypes(node)?.includes("object") ?? node.properties !== undefined;
  for (const name of isObject ? (node.required ?? []) : []) {
    if (!fields.has(name)) fields.set(name, both(...schemasOfField(node, name)));
  }
  return new Map([...fields].filter(([, field]) => field !== false));
}

/** The schemas that `properties` and `patternProperties` give a field; none if it is additional. */
export function fieldSchemas(node: SchemaObject, name: string): Schema[] {
  const declared = own(node.properties, name);
  if (!node.patternProperties) return declared === undefined ? [] : [declared];
  const matched = Object.entries(node.patternProperties)
    .filter(([pattern]) => compilePattern(pattern).test(name))
    .map(([, field]) => field);
  return declared === undefined ? matched : [declared, ...matched];
}

/** Every schema that the field `name` must fit, whether it is declared or additional. */
export function schemasOfField(node: SchemaObject, name: string): Schema[] {
  const schemas = fieldSchemas(node, name);
  return schemas.length > 0 ? schemas : [node.additionalProperties ?? true];
}

export function schemaOfItem(node: SchemaObject, index: number): Schema {
  return node.prefixItems?.[index] ?? node.items ?? true;
}

/** The schema of the fields that neither a name nor a pattern covers. */
export function restOf(node: SchemaObject): Schema | undefined {
  return node.additionalProperties ?? node.unevaluatedProperties;
}

export function hasPatterns(node: SchemaObject): boolean {
  return Object.keys(node.patternProperties ?? {}).length > 0;
}

/** Zod writes `additionalProperties: {}` for an object that is merely open, which does not count. */
export function hasTypedRest(node: SchemaObject): boolean {
  const rest = restOf(node);
  return typeof rest === "object" && Object.keys(rest).some(isAssertion);
}

/** Whether the schema describes values under keys that the caller chooses. It may have fields too. */
export function isMap(node: SchemaObject): boolean {
  return hasPatterns(node) || hasTypedRest(node);
}

/** Whether a valid object can hold no field but those in the schema's own `properties`. */
export function isClosed(node: SchemaObject): boolean {
  if (restOf(node) !== false || hasPatterns(node)) return false;
  return node.additionalProperties === false || !partsAddFields(node);
}

/** Whether a part, branch or condition may describe a field that `properties` lacks. */
export function partsAddFields(node: SchemaObject, properties = node.properties ?? {}): boolean {
  const addsFields = (part: Schema): boolean =>
    typeof part === "object" &&
    (hasPatterns(part) ||
      Boolean(restOf(part)) ||
      Object.keys(part.properties ?? {}).some((name) => !Object.hasOwn(properties, name)) ||
      partsAddFields(part, properties));
  return node.$ref !== undefined || inPlaceSchemas(node).some(addsFields);
}
