import { createHash } from "node:crypto";
import type { Contract } from "../../runtime/core/catalog.js";
import { canonicalJson, compareText, isRecord } from "../../runtime/core/json.js";
import type { Schema } from "../../runtime/core/schema-types.js";
import { mapSubschemas } from "../../runtime/schema/walk.js";

export function hashText(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

/**
 * Equal for contracts that a model reads alike. The order of properties counts; the order of
 * keywords and of `required`, and an empty `required`, do not. Checkpoints store this hash.
 */
export function contractHash(contract: Contract): string {
  const { description, input, output, aliases = [], examples } = contract;
  const schemas = { input: comparable(input), output: output && comparable(output) };
  return hashText(canonicalJson({ description, ...schemas, aliases, examples }));
}

export function schemaHash(schema: Schema): string {
  return hashText(canonicalJson(comparable(schema)));
}

function comparable(schema: Schema): Schema {
  if (typeof schema === "boolean") return schema;
  const node: Record<string, unknown> = mapSubschemas(schema, comparable);
  if (isRecord(node.properties)) node.properties = Object.entries(node.properties);
  if (Array.isArray(node.required)) {
    node.required = node.required.length === 0 ? undefined : node.required.toSorted(compareText);
  }
  return node;
}
