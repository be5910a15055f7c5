import { EACH, type Path } from "../../core/path.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { refTarget } from "../../schema/refs.js";
import { IN_PLACE, mapSubschemas } from "../../schema/walk.js";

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
