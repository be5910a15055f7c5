// A schema carries its changes as keywords, which every wrapper and every export to JSON keeps.
import type { Change } from "./changes.js";
import { canonicalJson, isRecord, own } from "./json.js";
import { formatPath, parsePath } from "./path.js";

/** Each change has a keyword of its own, so that no merge of two schemas overwrites one. */
export const CHANGE_KEYWORD = "x-toolpin-change:";

type Keywords = Record<string, unknown>;

type ZodSchema = {
  meta: (keywords?: Keywords) => Keywords | undefined;
  shape?: Keywords;
  safeExtend?: (fields: Keywords) => ZodSchema;
};

/**
 * A copy of `schema` that brings `changes` to each tool that uses it, wherever it is used. Paths start
 * at the schema, and `""` is the schema itself. No model sees them.
 *
 * @example
 * export const Address = withChanges(Type.Object({ postcode: Type.String() }), [
 *   renamed("zip", "postcode"),
 * ]);
 */
export function withChanges<Schema extends object>(
  schema: Schema,
  changes: readonly Change[],
): Schema;
export function withChanges(schema: object, changes: readonly Change[]): unknown {
  const fields = fieldsOf(schema);
  const marked = new Map<string, object>();
  const keywords: Keywords = {};
  for (const change of changes) {
    // No comparison of schemas shows these. On its field, one outlasts a pick, a spread or an extension.
    const isOfMeaning =
      change.kind === "converted" ||
      change.kind === "renamedValues" ||
      change.kind === "sameMeaning";
    const [name, ...rest] = (isOfMeaning && parsePath(change.path)) || [];
    const field = typeof name === "string" && (marked.get(name) ?? own(fields, name));
    if (isOfMeaning && typeof name === "string" && isRecord(field))
      marked.set(name, withChanges(field, [{ ...change, path: formatPath(rest) }]));
    else keywords[CHANGE_KEYWORD + canonicalJson(change)] = change;
  }
  if (isZod(schema)) {
    const extended = marked.size > 0 && schema.safeExtend?.(Object.fromEntries(marked));
    return extended ? extended.meta({ ...schema.meta(), ...keywords }) : schema.meta(keywords);
  }
  if ("~standard" in schema) {
    throw new TypeError(
      "withChanges takes TypeBox, JSON Schema or Zod 4 (not zod/mini). For this schema, declare the changes in each tool that uses it",
    );
  }
  const properties = { ...fields, ...Object.fromEntries(marked) };
  // TypeBox keeps a schema's kind in symbols, or in properties that are not enumerable.
  return Object.create(Object.getPrototypeOf(schema), {
    ...Object.getOwnPropertyDescriptors(schema),
    ...Object.getOwnPropertyDescriptors({ ...keywords, ...(marked.size > 0 && { properties }) }),
  });
}

function isZod(schema: object): schema is ZodSchema {
  return "_zod" in schema && "meta" in schema && typeof schema.meta === "function";
}

function fieldsOf(schema: object): Keywords {
  if (isZod(schema)) return (schema.safeExtend && schema.shape) ?? {};
  return "properties" in schema && isRecord(schema.properties) ? schema.properties : {};
}
