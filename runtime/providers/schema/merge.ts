import { own, sameJson, setOwn } from "../../core/json.js";
import type { JsonType, Schema, SchemaObject } from "../../core/schema-types.js";
import { fieldSchemas, hasType } from "../../schema/faults.js";
import { asObject, declaredTypes, isAssertion } from "../../schema/keywords.js";
import { dereference } from "../../schema/refs.js";
import { withoutKeywords } from "../../schema/walk.js";

/**
 * A part of a modern schema with its `$ref` opened and its `allOf` folded in. Constraints that have
 * no common spelling, such as two patterns, stay behind in `allOf`.
 */
export function flatten(schema: Schema, root: SchemaObject): SchemaObject {
  const node = dereference(schema, root);
  return (node.allOf ?? []).reduce<SchemaObject>(
    (merged, part) => merge(merged, flatten(part, root)),
    withoutKeywords(node, "allOf"),
  );
}

/** What both accept. Wording comes from `first` where both have some. */
export function merge(first: SchemaObject, second: SchemaObject): SchemaObject {
  const merged = { ...first };
  const leftOver: Schema[] = [...(first.allOf ?? []), ...(second.allOf ?? [])];
  for (const [keyword, value] of Object.entries(withoutKeywords(second, "allOf", "properties"))) {
    if (!Object.hasOwn(first, keyword)) setOwn(merged, keyword, value);
    else if (isAssertion(keyword) && !sameJson(first[keyword], value)) {
      const both = mergeKeyword(keyword, first, second);
      if (both === undefined) leftOver.push({ [keyword]: value });
      else merged[keyword] = both;
    }
  }
  if (first.properties || second.properties) merged.properties = mergeProperties(first, second);
  return leftOver.length === 0 ? merged : { ...merged, allOf: leftOver };
}

function mergeKeyword(keyword: string, first: SchemaObject, second: SchemaObject): unknown {
  switch (keyword) {
    case "type":
      return commonTypes(declaredTypes(first) ?? [], declaredTypes(second) ?? []);
    case "required":
      return [...new Set([...(first.required ?? []), ...(second.required ?? [])])];
    case "enum":
      return first.enum?.filter((one) => second.enum?.some((other) => sameJson(one, other)));
    case "items":
    case "additionalProperties":
      return allOf([first[keyword] ?? true, second[keyword] ?? true]);
    default:
      return undefined;
  }
}

function commonTypes(first: JsonType[], second: JsonType[]): JsonType | JsonType[] {
  const allows = (types: JsonType[], type: JsonType): boolean =>
    types.includes(type) || (type === "integer" && types.includes("number"));
  const common = [...new Set([...first, ...second])].filter(
    (type) => allows(first, type) && allows(second, type),
  );
  return common.length === 1 && common[0] !== undefined ? common[0] : common;
}

function mergeProperties(first: SchemaObject, second: SchemaObject): Record<string, Schema> {
  const demands = (side: SchemaObject, name: string): Schema =>
    own(side.properties, name) ??
    (fieldSchemas(side, name).length > 0 ? true : (side.additionalProperties ?? true));
  return Object.fromEntries(
    Object.keys({ ...first.properties, ...second.properties }).map((name) => [
      name,
      allOf([demands(first, name), demands(second, name)]),
    ]),
  );
}

function allOf([first, second]: [Schema, Schema]): Schema {
  if (first === false || second === false) return false;
  if (sameJson(asObject(first), {}) || sameJson(first, second)) return second;
  return sameJson(asObject(second), {}) ? first : { allOf: [first, second] };
}

/** The keyword under which `node` offers alternatives. */
export function unionKeyword(node: SchemaObject): "anyOf" | "oneOf" | undefined {
  return (["anyOf", "oneOf"] as const).find((keyword) => node[keyword] !== undefined);
}

/** Whether a schema is plainly unsatisfiable, as `false` is, or a merge of two different types. */
export function acceptsNothing(schema: Schema, root: SchemaObject): boolean {
  const node = flatten(schema, root);
  const types = declaredTypes(node);
  const isOfType = (member: unknown): boolean =>
    types?.some((type) => hasType(member, type)) ?? true;
  const empty = types?.length === 0 || node.enum?.some(isOfType) === false;
  return empty || (node.not !== undefined && sameJson(asObject(node.not), {}));
}
