// Which JSON types a schema is about.
import type { JsonType, Schema, SchemaObject } from "../../core/schema-types.js";
import { declaredTypes, hasType, JSON_TYPES, listedBy } from "../keywords.js";
import { NOTHING, partsOf, unionKeywords } from "./parts.js";

/** The narrowest type of a JSON value. */
export function typeOf(value: unknown): JsonType {
  return JSON_TYPES.find((type) => hasType(value, type)) ?? "null";
}

/** The type that a schema means when it describes fields or items, whether or not it has a `type`. */
export function impliedType(node: SchemaObject): "object" | "array" | undefined {
  if (node.properties !== undefined || typeof node.additionalProperties === "object")
    return "object";
  return node.items !== undefined || node.prefixItems !== undefined ? "array" : undefined;
}

/** The types that a schema object declares, lists values of, or implies. None for a free-form value. */
export function typesOf(node: SchemaObject): JsonType[] | undefined {
  const [listed, implied] = [listedBy(node), impliedType(node)];
  return declaredTypes(node) ?? (listed ? [...new Set(listed.map(typeOf))] : implied && [implied]);
}

/** The types that both lists allow. "number" includes "integer". */
export function commonTypes(first: readonly JsonType[], second: readonly JsonType[]): JsonType[] {
  const allows = (types: readonly JsonType[], type: JsonType): boolean =>
    types.includes(type) || (type === "integer" && types.includes("number"));
  return [...new Set([...first, ...second])].filter(
    (type) => allows(first, type) && allows(second, type),
  );
}

/** The types that a valid value can have. Nothing is implied here: `{ items: {} }` accepts a string. */
export function possibleTypes(schemas: readonly Schema[], root: SchemaObject): JsonType[] {
  const known = new Map<SchemaObject, readonly JsonType[]>([[NOTHING, []]]);
  const underAll = (all: readonly Schema[]): JsonType[] =>
    partsOf(all, root)
      .map(under)
      .reduce<JsonType[]>(commonTypes, [...JSON_TYPES]);
  function under(part: SchemaObject): readonly JsonType[] {
    const found = known.get(part);
    if (found !== undefined) return found;
    // A union that has itself as a branch rules out no type by that.
    known.set(part, JSON_TYPES);
    const types = unionKeywords(part)
      .map((keyword) => (part[keyword] ?? []).flatMap((branch) => underAll([branch])))
      .reduce(
        commonTypes,
        commonTypes(declaredTypes(part) ?? JSON_TYPES, listedBy(part)?.map(typeOf) ?? JSON_TYPES),
      );
    known.set(part, types);
    return types;
  }
  return underAll(schemas);
}
