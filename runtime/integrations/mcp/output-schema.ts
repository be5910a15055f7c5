import { sameJson } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { onlyObjects } from "../../providers/index.js";
import { modernise } from "../../schema/modernise.js";
import { mapSubschemas, withoutKeywords } from "../../schema/walk.js";
import type { Route } from "../../toolbox/resolve/routes.js";

/**
 * Under `stable`, a model that has just been given a new list may go on calling an older major, and
 * clients check that result against the new list's schema. So this admits the results of every major,
 * the listed one first. Undefined if one of them need not be an object.
 */
export function forEveryMajor(schema: SchemaObject, listed: Route): SchemaObject | undefined {
  const newestByMajor = new Map<number, SchemaObject | undefined>();
  for (const { linked } of listed.owner.routes.values()) {
    if (linked === undefined || linked.major === listed.linked?.major) continue;
    newestByMajor.set(linked.major, linked.contract.output);
  }
  const outputs = [modernise(schema)];
  for (const output of newestByMajor.values()) {
    if (output === undefined || !onlyObjects(output)) return undefined;
    const modern = modernise({ ...output, type: "object" });
    if (!outputs.some((each) => sameJson(each, modern))) outputs.push(modern);
  }
  if (outputs.length === 1) return schema;
  // An `$id` keeps each one's references to itself, until `modernise` gathers their definitions.
  const anyOf = outputs.map((output, index) => ({ ...output, $id: `major-${index}` }));
  return modernise({ type: "object", anyOf });
}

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
