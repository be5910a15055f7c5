import type { Contract } from "../../core/catalog.js";
import { isJsonObject, own, setOwn, type Json, type JsonObject } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { fits } from "../../schema/faults.js";
import { asObject } from "../../schema/keywords.js";
import { parseAliases } from "../schema/aliases.js";
import { alternatives, NULL_MARKER, takesKind, type StrictSchema } from "./strict-schema.js";

type Speller = (schema: Schema, value: Json) => Json | undefined;

/** The reverse of `undoStrict`. It gives `undefined` for a value that the schema has no place for. */
export function strictSpeller(
  { schema: root, optional, encoded, nullMarkers }: StrictSchema,
  { aliases }: Contract,
): Speller {
  const olderNames = new Set(parseAliases(aliases).map(({ older }) => older));
  // Without this, a union inside recursion would cost twice as much at each level.
  const known = new Map<Json, Map<SchemaObject, Json | undefined>>();

  function spell(schema: Schema, value: Json): Json | undefined {
    const byNode = known.get(value) ?? new Map<SchemaObject, Json | undefined>();
    known.set(value, byNode);
    for (const node of alternatives(schema, root)) {
      if (!byNode.has(node)) byNode.set(node, spellAs(node, value));
      if (byNode.get(node) !== undefined) return byNode.get(node);
    }
    return undefined;
  }

  function spellAs(node: SchemaObject, value: Json): Json | undefined {
    if (encoded.has(node)) return isJsonObject(value) ? JSON.stringify(value) : undefined;
    if (!takesKind(node, value)) return undefined;
    if (isJsonObject(value)) return spellFields(node, value);
    if (!Array.isArray(value)) return fits(node, value, root) ? value : undefined;
    const items = value.map((item) => spell(node.items ?? false, item));
    return items.every((item) => item !== undefined) ? items : undefined;
  }

  function spellMember(field: Schema, member: Json): Json | undefined {
    const hasMarker = asObject(field).anyOf?.some((branch) => nullMarkers.has(branch));
    return member === null && hasMarker ? { ...NULL_MARKER } : spell(field, member);
  }

  function spellFields(node: SchemaObject, value: JsonObject): JsonObject | undefined {
    const { properties = {}, required = [] } = node;
    if (Object.keys(value).some((name) => !Object.hasOwn(properties, name))) return undefined;
    const call: JsonObject = {};
    for (const [name, field] of Object.entries(properties)) {
      const member = own(value, name);
      if (member === undefined && !required.includes(name)) continue;
      const absent = optional.has(field) || olderNames.has(name) ? null : undefined;
      const spelt = member === undefined ? absent : spellMember(field, member);
      if (spelt === undefined) return undefined;
      setOwn(call, name, spelt);
    }
    return call;
  }

  return spell;
}
