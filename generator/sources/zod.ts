// Zod 4 and zod/mini, read through `_zod.def`, as https://zod.dev/library-authors describes.
import { compareText, isRecord, own } from "../../runtime/core/json.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { rewritePatterns, rewriteSchemas, type Library, type Notes, type Side } from "./library.js";
import type { SchemaFault } from "./non-json.js";
import { patternFor } from "./regex-flags.js";
import { exportStandard, standardOf } from "./standard.js";

type CheckDefinition = {
  check?: string;
  format?: string;
  pattern?: RegExp;
  local?: boolean;
  precision?: number | null;
  value?: number;
  inclusive?: boolean;
};
type Check = { _zod: { def: CheckDefinition; constr: new (def: CheckDefinition) => Check } };
type Definition = CheckDefinition & {
  type: string;
  checks?: Check[];
  coerce?: boolean;
  discriminator?: string;
  values?: unknown[];
  innerType?: ZodSchema;
  element?: ZodSchema;
  items?: ZodSchema[];
  rest?: ZodSchema | null;
  keyType?: ZodSchema;
  valueType?: ZodSchema;
  partial?: boolean;
};
type ZodSchema = Check & {
  _zod: { def: Definition; version: object; optin?: string; values?: Set<unknown> };
};
type Place = SchemaFault["at"];
type Visit = { zodSchema: ZodSchema; jsonSchema: SchemaObject; path?: Place };

const LEAVE_OUT = "Leave it out: only JSON travels to and from a model.";
const OPTIONAL = "Use .optional() for a field that may be absent, or z.null().";

const JSON_ALTERNATIVES: Record<string, string> = {
  date: "Use z.iso.datetime(). In an input, .transform((text) => new Date(text)) gives the handler a Date.",
  bigint: "Use z.int(), or z.string().regex(/^-?[0-9]+$/) beyond 2^53.",
  map: "Use z.record(z.string(), ...).",
  set: "Use z.array(...).",
  file: "Use z.base64().",
  symbol: "Use z.string().",
  nan: "Use z.null().",
  undefined: OPTIONAL,
  void: OPTIONAL,
  promise: "Use the schema of the resolved value.",
  success: "Use the schema inside it.",
  custom: "Declare its JSON type, and add .refine(...).",
  function: LEAVE_OUT,
};

const JSON_CHECKS =
  /^(greater_than|less_than|multiple_of|number_format|string_format|(min|max)_length|length_equals|describe|meta)$/;

/** JSON Schema has these formats too, so Zod's long patterns for them tell a model nothing more. */
const STANDARD_FORMATS = new Set(["email", "date", "ipv4", "ipv6"]);
/** The pattern says all of these. JSON Schema's `time` wants an offset, which Zod's refuses. */
const PATTERN_FORMATS = /^(regex|starts_with|ends_with|includes|lowercase|uppercase|time)$/;
const FORMAT_NAMES: Record<string, string> = { guid: "uuid", url: "uri", datetime: "date-time" };
/** Zod makes these as a user would, with z.stringFormat. */
const NAMED_FORMATS = /^(hostname|hex|(md5|sha\d+)_\w+)$/;

/** By the `version` object that each copy of Zod puts on its schemas. */
const exporters = new WeakMap<object, (schema: object, options: object) => SchemaObject>();

/** zod/mini and Zod before 4.2 have no method that exports a schema, so the user's package does it. */
export function noteZodPackage({ core, ...exports }: Record<string, unknown>): void {
  const { version, toJSONSchema } = isRecord(core) ? core : exports;
  if (!isRecord(version) || typeof toJSONSchema !== "function") return;
  exporters.set(version, (schema, options) => toJSONSchema(schema, options));
}

function isZod4(schema: object): schema is ZodSchema {
  return "_zod" in schema;
}

export const zod: Library = {
  recognises: (schema) => standardOf(schema)?.vendor === "zod",
  toJson,
  alwaysParses: true,
  strips: true,
};

function toJson(schema: object, side: Side, notes: Notes): SchemaObject {
  if (!isZod4(schema)) {
    notes.refuse(
      [],
      "This is a Zod 3 schema, which has no JSON form.",
      'Install zod 4. With zod 3.25, import { z } from "zod/v4" in this file; other files can stay on Zod 3.',
    );
    return {};
  }
  /** What to serve for each expression of the author's, by its source. */
  const patterns = new Map<string, string>();
  const options = {
    unrepresentable: "any",
    override({ zodSchema, jsonSchema, path = [] }: Visit): void {
      findNonJson(zodSchema._zod.def, path, notes);
      readPatterns(zodSchema, jsonSchema, path, patterns, notes);
      spellAlike(zodSchema._zod.def, jsonSchema, side);
    },
  };
  const json =
    exporters.get(schema._zod.version)?.(schema, { ...options, io: side }) ??
    exportStandard(schema, side, notes, options);
  const tidied = rewriteSchemas(json, (node) => withoutBuiltIns(node, notes));
  return rewritePatterns(tidied, (pattern) => patterns.get(pattern) ?? pattern);
}

function findNonJson(def: Definition, at: Place, notes: Notes): void {
  const oddLiteral = def.values
    ?.map((value) => typeof value)
    .find((type) => type === "bigint" || type === "undefined");
  const type = oddLiteral ?? def.type;
  const remedy = own(JSON_ALTERNATIVES, type);
  if (remedy !== undefined) return notes.refuse(at, `z.${type}() is not a JSON type.`, remedy);
  if (type === "pipe" || type === "transform") notes.runsCode(at, "A transform, pipe or codec");
  if (type === "catch") notes.runsCode(at, ".catch()");
  if (def.coerce === true) notes.runsCode(at, "z.coerce");
  if (def.checks?.some((check) => !JSON_CHECKS.test(String(check._zod.def.check))) === true)
    notes.runsCode(at, "A refinement or a rewrite such as .trim()");
}

function readPatterns(
  schema: ZodSchema,
  json: SchemaObject,
  at: Place,
  patterns: Map<string, string>,
  notes: Notes,
): void {
  const checks = [schema, ...(schema._zod.def.checks ?? [])].flatMap((check) => {
    const { pattern } = check._zod.def;
    return pattern === undefined ? [] : [{ check, pattern }];
  });
  for (const { check, pattern } of checks) {
    if (isBuiltIn(check)) {
      // Zod may export another pattern than it tests with.
      const exported = checks.length === 1 ? json.pattern : undefined;
      notes.builtInPatterns.set(nameOf(check._zod.def), exported ?? pattern.source);
      continue;
    }
    const served = patternFor(pattern, at, notes);
    if ((patterns.get(pattern.source) ?? served) !== served) {
      notes.refuse(
        at,
        `/${pattern.source}/ is used with different flags, and Zod exports both alike.`,
        "Write one of them differently, for example inside (?:...).",
      );
    }
    patterns.set(pattern.source, served);
  }
}

/** Whether Zod would write the check's pattern by itself. */
function isBuiltIn({ _zod: { def, constr } }: Check): boolean {
  if (def.format === "regex" || def.pattern?.flags.replace("u", "") !== "") return false;
  if (NAMED_FORMATS.test(String(def.format))) return true;
  return new constr({ ...def, pattern: undefined })._zod.def.pattern?.source === def.pattern.source;
}

/** The format with its options: `uuid`, `datetime offset=true`. */
function nameOf(def: CheckDefinition): string {
  const options = Object.entries<unknown>(def)
    .filter(([key]) => !["type", "check", "format", "abort"].includes(key))
    .filter(([, value]) => value === true || ["string", "number"].includes(typeof value))
    .map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  return [def.format, ...options.toSorted(compareText)].join(" ");
}

/** Releases of Zod export these differently, and the early ones leave out what they check. */
function spellAlike(def: Definition, json: SchemaObject, side: Side): void {
  const checks = [def, ...(def.checks ?? []).map((check) => check._zod.def)];
  if (json.type === "string" && def.type === "string") nameFormat(checks, json);
  // In early releases, .int() replaces the bounds that were written before it.
  for (const { check, value, inclusive } of def.type === "number" ? checks : []) {
    if (inclusive !== true || value === undefined) continue;
    if (check === "greater_than" && value > (json.minimum ?? value)) json.minimum = value;
    if (check === "less_than" && value < (json.maximum ?? value)) json.maximum = value;
  }
  // Such a default is a converted value. Filled in as JSON, it would be converted again.
  if (def.type === "default" && converts(def)) delete json.default;
  if (def.discriminator !== undefined && json.oneOf !== undefined) {
    json.anyOf = json.oneOf;
    delete json.oneOf;
  }
  // Zod folds the list that it made into one object, and loses a loose member's openness.
  if (def.type === "intersection" && json.allOf !== undefined) json.allOf = [...json.allOf];
  if (def.type === "tuple" && def.items !== undefined && json.prefixItems !== undefined) {
    const required = def.items.findLastIndex((item) => item._zod.optin === undefined) + 1;
    if (required > 0) json.minItems ??= required;
    if (!def.rest) Object.assign(json, { items: false, maxItems: def.items.length });
  }
  const keys = def.partial === true ? undefined : def.keyType?._zod.values;
  const mayBeAbsent = def.valueType?._zod.optin !== undefined;
  if (keys !== undefined && json.$ref === undefined) {
    if (!mayBeAbsent) json.required = [...keys].map(String);
    else if (side === "input") delete json.required;
  }
}

function nameFormat(checks: CheckDefinition[], json: SchemaObject): void {
  const formats = checks.filter(({ check }) => check === "string_format");
  if (formats.length === 0) return;
  const { format, local, precision } =
    formats.findLast((check) => !PATTERN_FORMATS.test(String(check.format))) ?? {};
  // JSON Schema's `date-time` wants seconds and an offset.
  if (format === undefined || local === true || precision === -1) delete json.format;
  else json.format = own(FORMAT_NAMES, format) ?? format;
}

function converts({ type, innerType, element }: Definition): boolean {
  const inner = innerType ?? element;
  return type === "pipe" || (inner !== undefined && converts(inner._zod.def));
}

function withoutBuiltIns(node: SchemaObject, { builtInPatterns }: Notes): SchemaObject {
  const format = String(node.format);
  if (STANDARD_FORMATS.has(format) && node.pattern === builtInPatterns.get(format))
    delete node.pattern;
  // The bounds of .int(), which Zod itself goes on checking.
  if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
  if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
  // Early releases repeat the name of a definition inside it.
  delete node.id;
  return node;
}
