// Which schema objects describe a value, and which describe the values inside it.
import { EACH, type Path } from "../../core/path.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { asObject } from "../keywords.js";
import { refTarget } from "../refs.js";
import { IN_PLACE, inPlaceSchemas, mapSubschemas, visitSchemas } from "../walk.js";

/** How the schema `false` appears in a list of parts. */
export const NOTHING = asObject(false);

/**
 * The schema objects that all apply to a value: `schemas`, with `$ref` and `allOf` opened up. Each is
 * listed once, so a cycle of references ends.
 */
export function partsOf(
  schemas: readonly Schema[],
  root: SchemaObject,
  inner: (part: SchemaObject) => Schema[] | undefined = (part) => part.allOf,
): SchemaObject[] {
  const parts = new Set<SchemaObject>();
  const add = (schema: Schema): void => {
    if (schema === false) parts.add(NOTHING);
    if (typeof schema === "boolean" || parts.has(schema)) return;
    parts.add(schema);
    if (schema.$ref !== undefined) add(refTarget(schema.$ref, root));
    inner(schema)?.forEach(add);
  };
  schemas.forEach(add);
  return [...parts];
}

/** The parts that may apply to a value, through union branches and conditions too. */
export function possibleParts(schema: Schema, root: SchemaObject): SchemaObject[] {
  return partsOf([schema], root, (part) => inPlaceSchemas({ ...part, not: undefined }));
}

/** The keywords under which a schema object lists branches. */
export function unionKeywords(node: SchemaObject): ("anyOf" | "oneOf")[] {
  return (["anyOf", "oneOf"] as const).filter((keyword) => node[keyword] !== undefined);
}

/** The schema objects in `root` that pass `test`, or that contain or refer to one that does. */
export function schemasReaching(
  root: SchemaObject,
  test: (node: SchemaObject) => boolean,
): ReadonlySet<Schema> {
  const found = new Set<Schema>();
  const parents = new Map<Schema, Set<Schema>>();
  visitSchemas(root, (node) => {
    const link = (child: Schema): void =>
      void parents.set(child, (parents.get(child) ?? new Set<Schema>()).add(node));
    if (test(node)) found.add(node);
    if (node.$ref !== undefined) link(refTarget(node.$ref, root));
    mapSubschemas(node, (child, [keyword]) => {
      if (keyword !== "$defs") link(child);
      return child;
    });
  });
  for (const node of found) parents.get(node)?.forEach((parent) => found.add(parent));
  return found;
}

/** Visits each node of a modern schema, with the path of its value. A definition is visited once. */
export function visitFields(
  root: SchemaObject,
  visit: (node: SchemaObject, path: Path) => void,
): void {
  const followed = new Set<string>();
  function walk(node: Schema, path: Path): void {
    if (typeof node === "boolean") return;
    visit(node, path);
    if (node.$ref !== undefined && !followed.has(node.$ref)) {
      followed.add(node.$ref);
      walk(refTarget(node.$ref, root), path);
    }
    mapSubschemas(node, (child, [keyword, key = EACH]) => {
      if (IN_PLACE.includes(keyword)) walk(child, path);
      else if (keyword !== "$defs")
        walk(child, [...path, keyword === "patternProperties" ? EACH : key]);
      return child;
    });
  }
  walk(root, []);
}
