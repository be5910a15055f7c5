// ArkType, through Standard JSON Schema and its fallbacks for what JSON cannot say.
import { isRecord } from "../../runtime/core/json.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { Library, Notes, Side } from "./library.js";
import { NESTED_LIBRARY } from "./non-json.js";
import { patternFor } from "./regex-flags.js";
import { exportStandard, standardOf } from "./standard.js";

type Fallback = { code: string; base: SchemaObject };

export const arktype: Library = {
  recognises: (schema) => standardOf(schema)?.vendor === "arktype",
  toJson,
  alwaysParses: true,
  sorts: true,
};

function toJson(schema: object, side: Side, notes: Notes): SchemaObject {
  readNodes(Reflect.get(schema, "json"), notes);
  const withPattern = (base: SchemaObject, pattern: string): SchemaObject =>
    base.pattern === undefined
      ? { ...base, pattern }
      : { ...base, allOf: [...(base.allOf ?? []), { pattern }] };
  const refuse =
    (what: string, remedy: string) =>
    ({ base }: Fallback): SchemaObject => {
      notes.refuse([], `${what} is not a JSON type.`, remedy);
      return base;
    };
  const leftToParse =
    (what: string) =>
    ({ base }: Fallback): SchemaObject => {
      notes.runsCode([], what);
      return base;
    };
  const fallback = {
    patternFlags: ({ base, pattern, flags }: Fallback & { pattern: string; flags: string }) =>
      withPattern(base, patternFor({ source: pattern, flags }, [], notes)),
    predicate: leftToParse("A narrow"),
    arrayPostfix: refuse("A tuple with items after its rest", "Put the rest last."),
    date: refuse("Date", 'Use "string.date.iso".'),
    proto: refuse(
      "An instance of a class",
      'Declare its JSON type: for a Date, "string.date.iso".',
    ),
    domain: refuse("A bigint or a symbol", 'Use "number.integer" or "string".'),
    unit: refuse("A literal such as undefined", 'Use "key?" for a field that may be absent.'),
    symbolKey: refuse("A symbol key", "Use a string."),
  };
  return exportStandard(schema, side, notes, { fallback });
}

/** The export has only one side of a morph, and does not say which patterns are ArkType's own. */
function readNodes(node: unknown, notes: Notes): void {
  if (Array.isArray(node)) for (const member of node) readNodes(member, notes);
  if (!isRecord(node)) return;
  const { rule, meta, morphs } = node;
  // ArkType holds another library's schema as a morph that calls its `validate`, and exports `{}`.
  if (Array.isArray(morphs) && /^\$ark\.validate(\$?\d+)?$/.test(String(morphs[1])))
    notes.refuse([], NESTED_LIBRARY.message, NESTED_LIBRARY.remedy);
  else if (morphs !== undefined) notes.runsCode([], "A morph");
  if (typeof rule === "string" && isRecord(meta) && typeof meta.keyword === "string")
    notes.builtInPatterns.set(meta.keyword, rule);
  for (const [key, child] of Object.entries(node)) {
    if (key !== "default" && key !== "meta") readNodes(child, notes);
  }
}
