import { sameJson } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { asObject, declaredTypes, hasType, listedBy } from "../../schema/keywords.js";
import { refTarget } from "../../schema/refs.js";

/**
 * A strict schema, and where it asks for something other than the contract does. Its nodes are only
 * references, unions, closed objects, lists and scalars. The marks go by the identity of a node.
 */
export type StrictSchema = {
  schema: SchemaObject;
  /** Fields whose `null` stands for leaving them out. */
  optional: Set<Schema>;
  /** Strings that hold an object as JSON text. */
  encoded: Set<Schema>;
  /** Objects that stand for `null`, in a field whose own `null` leaves it out. */
  nullMarkers: Set<Schema>;
};

export const NULL_MARKER = { set_to_null: true };

/** The objects, lists and scalars that a node stands for, through references and unions. */
export function alternatives(schema: Schema, root: SchemaObject): SchemaObject[] {
  const reached = new Set([schema]);
  const found: SchemaObject[] = [];
  for (const next of reached) {
    const node = asObject(next);
    if (node.$ref !== undefined) reached.add(refTarget(node.$ref, root));
    else if (node.anyOf === undefined) found.push(node);
    else for (const branch of node.anyOf) reached.add(branch);
  }
  return found;
}

/** Whether one of `alternatives` takes a value by its type and literals; members are not looked at. */
export function takesKind(node: SchemaObject, value: unknown): boolean {
  return (
    (declaredTypes(node) ?? []).some((type) => hasType(value, type)) &&
    (listedBy(node)?.some((literal) => sameJson(literal, value)) ?? true)
  );
}
