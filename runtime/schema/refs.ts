import { own } from "../core/json.js";
import type { Schema, SchemaObject } from "../core/schema-types.js";
import { asObject, isAssertion } from "./keywords.js";
import { withoutKeywords } from "./walk.js";

const PREFIX = "#/$defs/";

export function refTo(name: string): string {
  return PREFIX + name;
}

export function refName(ref: string): string {
  return ref.slice(PREFIX.length);
}

/** What a `$ref` of a modern schema points at. */
export function refTarget(ref: string, root: SchemaObject): Schema {
  const target = own(root.$defs, refName(ref));
  if (target === undefined) throw new Error(`The reference ${ref} points at nothing.`);
  return target;
}

/**
 * A modern schema with its own `$ref` opened up. Wording beside the reference wins over the
 * target's; constraints beside it keep their meaning through `allOf`.
 */
export function dereference(schema: Schema, root: SchemaObject): SchemaObject {
  let node = asObject(schema);
  const seen = new Set<string>();
  while (node.$ref !== undefined && !seen.has(node.$ref)) {
    seen.add(node.$ref);
    const target = asObject(refTarget(node.$ref, root));
    const beside = withoutKeywords(node, "$ref");
    const constrains = Object.keys(beside).some(
      (keyword) => isAssertion(keyword) && (keyword !== "type" || beside.type !== target.type),
    );
    if (constrains) return { ...beside, allOf: [{ $ref: node.$ref }, ...(beside.allOf ?? [])] };
    node = { ...target, ...beside };
  }
  return node;
}
