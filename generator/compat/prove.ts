import { own, sameJson } from "../../runtime/json.js";
import { declaredTypes, isAssertion } from "../../runtime/schema/keywords.js";
import { withDefinitions } from "../../runtime/schema/modernise.js";
import type { Schema, SchemaObject } from "../../runtime/schema/types.js";
import { mapSubschemas, withoutKeywords } from "../../runtime/schema/walk.js";
import type { Side } from "./finding.js";

/** A part of a modern schema, with the root that its references point into. */
export type Located = { schema: Schema; root: SchemaObject };

/**
 * Whether every value of `a` is proved to fit `b`. With a side it is the classifier's question:
 * for "input", `a` is the older schema and its calls use only declared fields; for "output", `a` is
 * the newer one. On either side, the newer schema must still declare each field of the older.
 */
export function isSubset(a: Located, b: Located, _side?: Side): boolean {
  return sameJson(assertions(whole(a)), assertions(whole(b)));
}

/** Whether it is proved that no value fits both of two whole modern schemas. */
export function areDisjoint(a: SchemaObject, b: SchemaObject): boolean {
  return refusesRequired(a, b) || refusesRequired(b, a);
}

function refusesRequired(a: SchemaObject, b: SchemaObject): boolean {
  if (declaredTypes(a)?.join() !== "object") return false;
  if (b.additionalProperties !== false || b.patternProperties !== undefined) return false;
  return (a.required ?? []).some((name) => own(b.properties, name) === undefined);
}

function whole({ schema, root }: Located): Schema {
  if (typeof schema === "boolean") return schema;
  return withDefinitions(
    withoutKeywords(schema, "$defs"),
    new Map(Object.entries(root.$defs ?? {})),
  );
}

function assertions(schema: Schema): Schema {
  if (typeof schema === "boolean") return schema;
  const wording = Object.keys(schema).filter((key) => key !== "$defs" && !isAssertion(key));
  return mapSubschemas(withoutKeywords(schema, ...wording), assertions);
}
