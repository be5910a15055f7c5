// Valibot, through toStandardJsonSchema of @valibot/to-json-schema and that package's overrides.
import { own } from "../../runtime/core/json.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { withoutKeywords } from "../../runtime/schema/walk.js";
import type { Library, Notes, Side } from "./library.js";
import { NESTED_LIBRARY } from "./non-json.js";
import { patternFor } from "./regex-flags.js";
import { exportStandard, standardOf } from "./standard.js";

type Part = { kind?: string; type: string; requirement?: unknown };
type Converted = { jsonSchema: SchemaObject; errors?: string[] };

const JSON_ALTERNATIVES: Record<string, string> = {
  date: "Use v.pipe(v.string(), v.isoTimestamp()).",
  bigint: "Use v.pipe(v.number(), v.integer()), or a string of digits beyond 2^53.",
  map: "Use v.record(v.string(), ...).",
  set: "Use v.array(...).",
  undefined: "Use v.optional(...) for a field that may be absent, or v.null().",
};

export const valibot: Library = {
  recognises: (schema) => standardOf(schema)?.vendor === "valibot",
  toJson,
  alwaysParses: true,
  strips: true,
};

function toJson(schema: object, side: Side, notes: Notes): SchemaObject {
  if (standardOf(schema)?.jsonSchema === undefined) {
    notes.refuse(
      [],
      "A Valibot schema has no JSON form of its own.",
      'Wrap it: toStandardJsonSchema(schema), from "@valibot/to-json-schema".',
    );
    return {};
  }
  return exportStandard(schema, side, notes, {
    // A result is not parsed, so the whole of its pipe has to be seen.
    ...(side === "output" && { typeMode: "ignore" }),
    overrideSchema: (context: Converted & { valibotSchema: Part }) =>
      convertSchema(context.valibotSchema, context, notes),
    overrideAction: (context: Converted & { valibotAction: Part }) =>
      convertAction(context.valibotAction, context, notes),
  });
}

function convertSchema(
  { kind, type }: Part,
  { jsonSchema: json, errors }: Converted,
  notes: Notes,
): SchemaObject {
  if (kind !== "schema") notes.refuse([], NESTED_LIBRARY.message, NESTED_LIBRARY.remedy);
  else if (errors?.[0] !== undefined)
    notes.refuse([], errors[0], own(JSON_ALTERNATIVES, type) ?? "Declare its JSON type instead.");
  if (type === "loose_object") return { ...json, additionalProperties: true };
  // v.tuple drops the items that follow its own.
  if (type === "tuple") return { ...json, items: false };
  if (type === "variant") return { ...withoutKeywords(json, "oneOf"), anyOf: json.oneOf };
  return json;
}

function convertAction(
  { type, requirement }: Part,
  { jsonSchema: json, errors }: Converted,
  notes: Notes,
): SchemaObject {
  if (!(requirement instanceof RegExp)) {
    if (errors !== undefined && !["brand", "flavor", "readonly"].includes(type))
      notes.runsCode([], `The "${type}" action`);
    return json;
  }
  // Valibot names formats for these that want seconds and an offset, which it refuses itself.
  const isMisnamed = type === "iso_date_time" || type === "iso_time";
  if (!isMisnamed && errors === undefined && json.pattern !== requirement.source) return json;
  const pattern = patternFor(requirement, [], notes);
  if (type !== "regex") notes.builtInPatterns.set(type, pattern);
  const node = isMisnamed ? withoutKeywords(json, "format") : json;
  return node.pattern === undefined || node.pattern === requirement.source
    ? { ...node, pattern }
    : { ...node, allOf: [...(node.allOf ?? []), { pattern }] };
}
