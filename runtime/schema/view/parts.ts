import type { JsonType, Schema, SchemaObject } from "../../core/schema-types.js";
import { hasType } from "../faults.js";
import { asObject, declaredTypes, JSON_TYPES, listedBy } from "../keywords.js";
import { refTarget } from "../refs.js";
import { visitSchemas, withoutKeywords } from "../walk.js";

const NOTHING = asObject(false);

/** The schema objects that all apply to a value: `schemas`, with `$ref` and `allOf` opened up. */
export function partsOf(schemas: readonly Schema[], root: SchemaObject): SchemaObject[] {
  const parts = new Set<SchemaObject>();
  const add = (schema: Schema): void => {
    if (schema === false) parts.add(NOTHING);
    if (typeof schema === "boolean" || parts.has(schema)) return;
    parts.add(schema);
    if (schema.$ref !== undefined) add(refTarget(schema.$ref, root));
    schema.allOf?.forEach(add);
  };
  schemas.forEach(add);
  return [...parts];
}

/** The lists of branches, `anyOf` and `oneOf`, that a schema object has. */
export function branchListsOf({ anyOf, oneOf }: SchemaObject): Schema[][] {
  return [anyOf, oneOf].filter((branches) => branches !== undefined);
}

/** The types that a value may have. "number" is left out where only integers will do. */
export function possibleTypes(
  schemas: readonly Schema[],
  root: SchemaObject,
  outer: SchemaObject[] = [],
): JsonType[] {
  const parts = partsOf(schemas, root).filter((part) => !outer.includes(part));
  if (parts.includes(NOTHING)) return [];
  const lists = parts.flatMap((part) => [
    declaredTypes(part) ?? JSON_TYPES,
    listedBy(part)?.map(typeOf) ?? JSON_TYPES,
    ...branchListsOf(part).map((branches) =>
      branches.flatMap((branch) => possibleTypes([branch], root, [...outer, ...parts])),
    ),
  ]);
  return JSON_TYPES.filter((type) =>
    lists.every((list) => list.includes(type) || (type === "integer" && list.includes("number"))),
  );
}

/** The narrowest type of a JSON value. */
export function typeOf(value: unknown): JsonType {
  return JSON_TYPES.find((type) => hasType(value, type)) ?? "null";
}

/** Whether `test` holds for any schema at or below `schemas`, through references too. */
export function reaches(
  schemas: readonly Schema[],
  root: SchemaObject,
  test: (schema: SchemaObject, root: SchemaObject) => boolean,
): boolean {
  const pending = [...schemas];
  const followed = new Set<string>();
  let found = false;
  for (const schema of pending) {
    visitSchemas(schema === root ? withoutKeywords(root, "$defs") : schema, (node) => {
      found ||= test(node, root);
      if (node.$ref === undefined || followed.has(node.$ref)) return;
      followed.add(node.$ref);
      pending.push(refTarget(node.$ref, root));
    });
    if (found) return true;
  }
  return false;
}
