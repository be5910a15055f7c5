// What a schema allows, in words that follow "must be".
import type { JsonType, Schema, SchemaObject } from "../../core/schema-types.js";
import { clip, listOf, quote } from "../../core/text.js";
import { asObject, listedBy } from "../../schema/keywords.js";
import { intersect, partsOf, typesOf, unionKeywords } from "../../schema/view/index.js";
import { withoutKeywords } from "../../schema/walk.js";

const ANYTHING = "any value";

/** How far items and branches are followed; a schema may be recursive. */
const LEVELS = 3;

export function describeSchema(schema: Schema, root: SchemaObject, levels = LEVELS): string {
  const parts = partsOf([schema], root);
  const node = parts.map((part) => withoutKeywords(part, "$ref", "allOf")).reduce(intersect, {});
  const values = listedBy(node);
  if (values !== undefined) return listOf(values, quote, "or") || "absent";
  const inner = (child: Schema): string =>
    levels > 1 ? describeSchema(child, root, levels - 1) : ANYTHING;
  const types = typesOf(node) ?? constrainedTypes(node);
  const [branches] = unionKeywords(node).map((keyword) => node[keyword]);
  // What has no common spelling, such as a second pattern, is left in `allOf`.
  const describeAll = (type: JsonType): string => {
    const further = (node.allOf ?? []).map((part) => describeType(type, asObject(part), inner));
    const bare = describeType(type, {}, inner);
    return [describeType(type, node, inner), ...further.filter((text) => text !== bare)].join(
      " and ",
    );
  };
  const options =
    branches !== undefined && types.length === 0 ? branches.map(inner) : types.map(describeAll);
  return clip(listOf([...new Set(options)], String, "or"), 320) || ANYTHING;
}

/** A branch such as `{ required: ["id"] }` leaves the type to its parent. */
function constrainedTypes(node: SchemaObject): JsonType[] {
  const has = (...keywords: string[]): boolean => keywords.some((keyword) => keyword in node);
  if (has("required", "minProperties", "maxProperties")) return ["object"];
  if (has("minItems", "maxItems", "uniqueItems", "contains")) return ["array"];
  if (has("minLength", "maxLength", "pattern", "format")) return ["string"];
  if (has("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"))
    return ["number"];
  return [];
}

function describeType(
  type: JsonType,
  node: SchemaObject,
  inner: (child: Schema) => string,
): string {
  switch (type) {
    case "null":
      return "null";
    case "boolean":
      return "true or false";
    case "integer":
    case "number":
      return phrase(type === "integer" ? "an integer" : "a number", [
        node.minimum !== undefined && `at least ${node.minimum}`,
        node.exclusiveMinimum !== undefined && `above ${node.exclusiveMinimum}`,
        node.maximum !== undefined && `at most ${node.maximum}`,
        node.exclusiveMaximum !== undefined && `below ${node.exclusiveMaximum}`,
        node.multipleOf !== undefined && `a multiple of ${node.multipleOf}`,
        node.format !== undefined && `in the format ${quote(node.format)}`,
      ]);
    case "string":
      return phrase("a string", [
        count(node.minLength, node.maxLength, "character"),
        node.format !== undefined && `in the format ${quote(node.format)}`,
        node.pattern !== undefined && `matching /${clip(node.pattern, 160)}/`,
      ]);
    case "array":
      return describeArray(node, inner);
    case "object": {
      const required = listOf(node.required ?? [], quote, "and");
      return phrase(required === "" ? "an object" : `an object with ${required}`, [
        count(node.minProperties, node.maxProperties, "field"),
      ]);
    }
  }
}

function describeArray(node: SchemaObject, inner: (child: Schema) => string): string {
  const { prefixItems, items = true, contains, minContains = 1, maxContains } = node;
  const each = prefixItems === undefined ? inner(items) : ANYTHING;
  return phrase("an array", [
    count(node.minItems, node.maxItems, "item"),
    node.uniqueItems === true && "no duplicates",
    prefixItems !== undefined && `in order: ${listOf(prefixItems, inner, "and")}`,
    each !== ANYTHING && `each ${each}`,
    contains !== undefined && `${count(minContains, maxContains, "item")} being ${inner(contains)}`,
  ]);
}

function phrase(noun: string, qualities: (string | false)[]): string {
  const present = qualities.filter((quality) => quality !== false);
  return present.length === 0 ? noun : `${noun} (${present.join(", ")})`;
}

function count(least = 0, most: number | undefined, unit: string): string | false {
  const units = (most ?? least) === 1 ? unit : `${unit}s`;
  if (most === undefined) return least > 0 && `at least ${least} ${units}`;
  if (least === most) return `exactly ${most} ${units}`;
  return least > 0 ? `${least} to ${most} ${units}` : `at most ${most} ${units}`;
}
