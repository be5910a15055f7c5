import type { Json } from "../../../runtime/json.js";
import { fits } from "../../../runtime/schema/faults.js";
import { declaredTypes } from "../../../runtime/schema/keywords.js";
import { dereference } from "../../../runtime/schema/refs.js";
import type { Schema, SchemaObject } from "../../../runtime/schema/types.js";

export type Sample = { name: string; value: Json };

/** Valid values of a whole modern schema, with unique names; the same on every machine. */
export function sampleValues(root: SchemaObject): Sample[] {
  function build(schema: Schema, name: string, depth: number): Json {
    const node = dereference(schema, root);
    const branch = (node.anyOf ?? node.oneOf)?.[0];
    if (node.const !== undefined) return node.const;
    if (node.enum !== undefined) return node.enum[0] ?? null;
    if (depth < -8) return null;
    const type = declaredTypes(node)?.[0];
    if (type === undefined && branch !== undefined) return build(branch, name, depth - 1);
    if (type === "null") return null;
    if (type === "boolean") return true;
    if (type === "number" || type === "integer") return node.minimum ?? node.maximum ?? 1;
    if (type === "array")
      return depth > 0 || node.minItems ? [build(node.items ?? true, name, depth - 1)] : [];
    if (type !== "object") return name;
    const fields = Object.entries(node.properties ?? {}).filter(
      ([key]) => depth > 0 || node.required?.includes(key),
    );
    return Object.fromEntries(fields.map(([key, field]) => [key, build(field, key, depth - 1)]));
  }
  const samples = [
    { name: "least", value: build(root, "value", 0) },
    { name: "fullest", value: build(root, "value", 4) },
  ];
  return samples.filter(({ value }) => fits(root, value, root));
}
