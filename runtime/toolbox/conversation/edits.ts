// Changes to a stored conversation, made on a copy that shares every unchanged part.
import { isRecord, type Json } from "../../core/json.js";
import { groupBy } from "../../core/lists.js";
import type { Place } from "./find.js";

/** Sets the value at a place, whose parent exists. */
export type Edit = { at: Place; value: Json };

/** `edits` all lie at or below `value`, which is `depth` keys from the root. */
export function withEdits(value: unknown, edits: Edit[], depth = 0): unknown {
  const [first] = edits;
  if (first === undefined) return value;
  if (first.at.length === depth) return first.value;
  const byKey = groupBy<Edit, unknown>(edits, ({ at }) => at[depth]);
  const edited = (child: unknown, key: unknown): unknown =>
    withEdits(child, byKey.get(key) ?? [], depth + 1);
  if (Array.isArray(value)) return value.map(edited);
  const fields = isRecord(value) ? value : {};
  const changed = [...byKey.keys()].map((key) => [key, edited(fields[String(key)], key)]);
  return { ...fields, ...Object.fromEntries(changed) };
}
