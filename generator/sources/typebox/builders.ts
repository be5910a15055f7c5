// Which TypeBox builder yields exactly a given schema, with nothing added and nothing dropped.
import { isRecord } from "../../../runtime/core/json.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { isAssertion } from "../../../runtime/schema/keywords.js";

type Builder = {
  name: string;
  /** The keywords that the builder writes by itself. The others become its options. */
  writes: string[];
};

const SCALARS = new Map([
  ["string", "String"],
  ["number", "Number"],
  ["integer", "Integer"],
  ["boolean", "Boolean"],
  ["null", "Null"],
]);

export function builderFor(schema: SchemaObject): Builder {
  const builder = schema.type === undefined ? untyped(schema) : typed(schema);
  return builder ?? { name: "Unsafe", writes: [] };
}

function typed(schema: SchemaObject): Builder | undefined {
  const { type } = schema;
  if (type === "object") return objectBuilder(schema);
  if (type === "array") return arrayBuilder(schema);
  const name = typeof type === "string" ? SCALARS.get(type) : undefined;
  // TypeBox's option types refuse draft-04's `exclusiveMinimum: true`.
  const bounds: unknown[] = [schema.exclusiveMinimum, schema.exclusiveMaximum];
  if (name === undefined || bounds.some((bound) => typeof bound === "boolean")) return undefined;
  if (typeof schema.const === type) return { name: "Literal", writes: ["type", "const"] };
  return { name, writes: ["type"] };
}

function objectBuilder(schema: SchemaObject): Builder | undefined {
  const { properties, patternProperties = {}, required = [] } = schema;
  if (properties === undefined) {
    const patterns = Object.values(patternProperties);
    if (patterns.length === 1 && patterns.every(isRecord)) {
      return { name: "Record", writes: ["type", "patternProperties"] };
    }
    if (!isSeveral(schema.allOf) || !intersectsAsObject(schema)) return undefined;
    return { name: "Intersect", writes: ["type", "allOf"] };
  }
  const derivesRequired =
    isRecord(properties) &&
    Array.isArray(required) &&
    new Set(required).size === required.length &&
    required.every((name) => Object.hasOwn(properties, name));
  if (!derivesRequired || !Object.values(properties).every(isRecord)) return undefined;
  return { name: "Object", writes: ["type", "properties", "required"] };
}

function arrayBuilder(schema: SchemaObject): Builder | undefined {
  const { items, minItems, maxItems } = schema;
  if (Array.isArray(items)) {
    const fixed = minItems === items.length && maxItems === items.length && items.length > 0;
    if (!fixed || schema.additionalItems !== false || !items.every(isRecord)) return undefined;
    return { name: "Tuple", writes: ["type", "items", "additionalItems", "minItems", "maxItems"] };
  }
  const plain = schema.prefixItems === undefined && typeof schema.contains !== "boolean";
  return plain && isRecord(items) ? { name: "Array", writes: ["type", "items"] } : undefined;
}

function untyped(schema: SchemaObject): Builder | undefined {
  if (typeof schema.$ref === "string") return { name: "Ref", writes: ["$ref"] };
  if (isSeveral(schema.anyOf)) return { name: "Union", writes: ["anyOf"] };
  if (isSeveral(schema.allOf) && !intersectsAsObject(schema)) {
    return { name: "Intersect", writes: ["allOf"] };
  }
  const assertions = Object.keys(schema).filter(isAssertion);
  if (isRecord(schema.not) && assertions.length === 1) {
    return { name: Object.keys(schema.not).length === 0 ? "Never" : "Not", writes: ["not"] };
  }
  return assertions.length > 0 ? undefined : { name: "Unknown", writes: [] };
}

/** `Union` and `Intersect` of one member give the member itself. */
function isSeveral(members: unknown): boolean {
  return Array.isArray(members) && members.length > 1 && members.every(isRecord);
}

/** Whether `Intersect` would add `type: "object"`. */
function intersectsAsObject({ allOf = [], unevaluatedProperties = true }: SchemaObject): boolean {
  return (
    unevaluatedProperties !== true ||
    allOf.every((member) => isRecord(member) && builderFor(member).name === "Object")
  );
}
