import { mapValues, setOwn, type Json } from "../../runtime/core/json.js";
import type { Path } from "../../runtime/core/path.js";
import type { Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { fits, usableDefault } from "../../runtime/schema/faults.js";
import { fieldsOf } from "../../runtime/schema/view/index.js";
import { alternativesOf, itemOf, schemasAt } from "./shapes.js";

/** The default at `path`, as an adapter sees it. Among a union's branches, one that is not empty. */
export function defaultAt(root: SchemaObject, path: Path): Json | undefined {
  const defaults = schemasAt(root, path, root).flatMap((schema) => {
    const value = usableDefault(schema, root);
    return value === undefined ? [] : [withDefaults(value, schema, root)];
  });
  return defaults.find((value) => !isEmpty(value)) ?? defaults[0];
}

/** A value as an adapter sees it: with the defaults of its own fields filled in. */
export function withDefaults(
  value: Json,
  schema: Schema,
  root: SchemaObject,
  expanding: Schema[] = [],
): Json {
  const shape = alternativesOf(schema, root).find((one) => fits(one, value, root));
  if (shape === undefined || typeof value !== "object" || value === null) return value;
  const inner = (child: Json, within: Schema | undefined, more: Schema[] = []): Json =>
    withDefaults(child, within ?? true, root, [...expanding, ...more]);
  if (Array.isArray(value)) return value.map((item) => inner(item, itemOf(shape)));
  const fields = fieldsOf(shape);
  const filled = mapValues(value, (field, name) => inner(field, fields.get(name) ?? itemOf(shape)));
  for (const [name, field] of fields) {
    const fallback = usableDefault(field, root);
    if (fallback === undefined || Object.hasOwn(filled, name) || expanding.includes(field))
      continue;
    setOwn(filled, name, inner(fallback, field, [field]));
  }
  return filled;
}

/** Whether a value asks for nothing: `false`, `null`, `""`, `[]`, or an object of only those. */
export function isEmpty(value: Json): boolean {
  if (value === null || typeof value !== "object") return !value && value !== 0;
  return Array.isArray(value) ? value.length === 0 : Object.values(value).every(isEmpty);
}
