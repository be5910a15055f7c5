import { isRecord } from "../core/json.js";
import type { SchemaObject } from "../core/schema-types.js";
import { declaredTypes, withoutWording } from "./keywords.js";
import { isSchema, withoutKeywords } from "./walk.js";

/** One node's draft-04, draft-07 and OpenAPI spellings, rewritten as 2020-12. */
export function respell(node: SchemaObject): SchemaObject {
  return [withoutNoise, tupleItems, dependencies, exclusiveFlags, nullable].reduce(
    (done, step) => step(done),
    node,
  );
}

/** Keywords that say nothing as written: Go servers send `required: null`, others `title: null`. */
function withoutNoise(node: SchemaObject): SchemaObject {
  const noise = Object.keys(node).filter((keyword) => {
    const value = node[keyword];
    if (keyword === "title" || keyword === "description") return typeof value !== "string";
    if (keyword === "examples") return !Array.isArray(value);
    return value === null && (keyword === "required" || keyword === "properties");
  });
  return noise.length === 0 ? node : withoutKeywords(node, ...noise);
}

function tupleItems(node: SchemaObject): SchemaObject {
  const { items, additionalItems }: Record<string, unknown> = node;
  if (!Array.isArray(items)) return node;
  const tuple = withoutKeywords(node, "items", "additionalItems");
  if (items.length > 0) tuple.prefixItems = items;
  if (isSchema(additionalItems)) tuple.items = additionalItems;
  return tuple;
}

function dependencies(node: SchemaObject): SchemaObject {
  if (!isRecord(node.dependencies)) return node;
  const split = withoutKeywords(node, "dependencies");
  for (const [name, needs] of Object.entries(node.dependencies)) {
    if (Array.isArray(needs))
      split.dependentRequired = { ...split.dependentRequired, [name]: needs };
    else if (isSchema(needs)) split.dependentSchemas = { ...split.dependentSchemas, [name]: needs };
  }
  return split;
}

function exclusiveFlags(node: SchemaObject): SchemaObject {
  let bounded = node;
  for (const [flag, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    const exclusive: unknown = node[flag];
    if (typeof exclusive !== "boolean") continue;
    bounded = withoutKeywords(bounded, flag);
    if (exclusive && node[bound] !== undefined) {
      bounded = { ...withoutKeywords(bounded, bound), [flag]: node[bound] };
    }
  }
  return bounded;
}

/**
 * As in OpenAPI 3.0.3 and ajv, `nullable` widens `type` and nothing else. With no `type`, which ajv
 * refuses to compile, it is how generators write a reference or a union that may be null.
 */
function nullable(node: SchemaObject): SchemaObject {
  if (typeof node.nullable !== "boolean") return node;
  const plain = withoutKeywords(node, "nullable");
  const types = declaredTypes(node);
  if (!node.nullable || types?.includes("null")) return plain;
  if (types !== undefined) return { ...plain, type: [...types, "null"] };
  if (!["$ref", "allOf", "anyOf", "oneOf"].some((keyword) => keyword in node)) return plain;
  const asserted = withoutWording(plain);
  const anyOf: SchemaObject[] = [asserted, { type: "null" }];
  return { ...withoutKeywords(plain, ...Object.keys(asserted)), anyOf };
}
