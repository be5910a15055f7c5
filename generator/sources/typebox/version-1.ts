// TypeBox 1, the package `typebox`. Its schemas are JSON, with hidden properties in place of symbols.
import { isRecord } from "../../../runtime/core/json.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { mapSubschemas, withoutKeywords } from "../../../runtime/schema/walk.js";
import type { Library, Notes } from "../library.js";
import { KIND, NESTED_LIBRARY, type SchemaFault } from "../non-json.js";
import { patternFor } from "../regex-flags.js";
import { standardOf } from "../standard.js";

export const typebox1: Library = {
  recognises: (schema) => "~kind" in schema,
  toJson: (schema, _side, notes) => convert(schema, [], notes),
};

function convert(source: object, at: SchemaFault["at"], notes: Notes): SchemaObject {
  if (KIND in source || standardOf(source) !== undefined) {
    notes.refuse(at, NESTED_LIBRARY.message, NESTED_LIBRARY.remedy);
    return {};
  }
  if ("~refine" in source) notes.runsCode(at, "A Type.Refine");
  if ("~codec" in source) notes.runsCode(at, "A Type.Codec");
  // With `enumerableKind` set, TypeBox's own properties are not hidden.
  const visible = withoutKeywords(
    { ...source },
    ...Object.keys(source).filter((key) => key.startsWith("~")),
  );
  const node = mapSubschemas(visible, (child, slot) =>
    isRecord(child) ? convert(child, [...at, ...slot], notes) : child,
  );
  const pattern: unknown = node.pattern;
  if (pattern instanceof RegExp) node.pattern = patternFor(pattern, at, notes);
  // As 0.34 writes them, so that a move between the two changes nothing.
  const values = node.patternProperties?.["^.*$"];
  if (values !== undefined && "~kind" in source && source["~kind"] === "Record")
    node.patternProperties = { "^(.*)$": values };
  if (node.enum?.every((member) => typeof member === "string") === true) node.type ??= "string";
  return node;
}
