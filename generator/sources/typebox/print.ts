// JSON Schema as TypeBox source that evaluates to the same schema. The parts that could become
// named constants are kept apart in it.
import type { Contract } from "../../../runtime/core/catalog.js";
import { compareText, isRecord } from "../../../runtime/core/json.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { mapSubschemas, type Slot } from "../../../runtime/schema/walk.js";
import { keyLiteral, stringLiteral, valueLiteral } from "../../support/code.js";
import { builderFor } from "./builders.js";

export type Code = (string | Field | Part)[];

/** `key: value`, which shrinks to `key` if the value is a constant of that name. */
type Field = { key: string; value: Code };

export type Part = {
  code: Code;
  /** Written out in full on one line. Parts with the same text have the same value. */
  text: string;
  /** Words for its name, outermost first: `["filter", "tags"]`. */
  path: string[];
  /** Named even if it is used only once. */
  alwaysNamed?: boolean;
};

function part(code: Code, path: string[]): Part {
  return { code, path, text: print(code, ({ text }) => text).replaceAll("\n", " ") };
}

export function print(code: Code, printPart: (inner: Part) => string): string {
  const pieces = code.map((piece) => {
    if (typeof piece === "string") return piece;
    if ("code" in piece) return printPart(piece);
    const [key, value] = [keyLiteral(piece.key), print(piece.value, printPart)];
    const isConstant = typeof piece.value[0] === "object" && /^\w+$/.test(value);
    return isConstant && key === value ? key : `${key}: ${value}`;
  });
  return pieces.join("");
}

export function partsIn(code: Code): Part[] {
  return code.flatMap((piece) => {
    if (typeof piece === "string") return [];
    return "code" in piece ? [piece] : partsIn(piece.value);
  });
}

function commaSeparated(items: Code[]): Code {
  return items.flatMap((item, index) => (index === 0 ? item : [", ", ...item]));
}

function arrayCode(items: Code[]): Code {
  return ["[", ...commaSeparated(items), "]"];
}

/** Prettier keeps an object on several lines if its first field starts a line. */
function objectCode(fields: Field[], { tall = false } = {}): Code {
  if (fields.length === 0) return ["{}"];
  return [tall ? "{\n" : "{ ", ...commaSeparated(fields.map((field) => [field])), " }"];
}

/** The pattern that `Type.Record(Type.String(), ...)` writes. */
const ANY_KEY = "^(.*)$";

/** One order for all, so that a schema whose keywords only moved is seen to be unchanged. */
const LEADING = `type title description enum const format minimum exclusiveMinimum maximum
  exclusiveMaximum minLength maxLength minItems maxItems properties required items`.split(/\s+/);
const TRAILING = ["default", "examples", "$defs", "definitions", "$schema"];

/** Annotations that TypeBox has a type for. Servers also send others, such as `description: null`. */
const OPTION_TYPES = new Map<string, string>([
  ..."title description $id $schema contentEncoding contentMediaType"
    .split(" ")
    .map((keyword) => [keyword, "string"] as const),
  ["readOnly", "boolean"],
  ["writeOnly", "boolean"],
]);

/** `json` is for a project or a file that has no TypeBox. */
export type Notation = "typebox" | "json";

/** The object that declares one version in `defineTool`. */
export function versionCode(contract: Contract, notation: Notation = "typebox"): Code {
  return objectCode(versionFields(contract, notation), { tall: true });
}

export function versionFields(
  { description, input, output, examples }: Contract,
  notation: Notation,
): Field[] {
  const write = notation === "typebox" ? schemaPart : jsonPart;
  return [
    ...(description === undefined
      ? []
      : [{ key: "description", value: [textPart(description, [])] }]),
    { key: "input", value: [write(input, ["input"])] },
    ...(output === undefined ? [] : [{ key: "output", value: [write(output, ["output"])] }]),
    ...(examples === undefined
      ? []
      : [
          { key: "examples", value: [part([valueLiteral(examples)], ["examples"])] },
          { key: "showExamples", value: ["true"] },
        ]),
    { key: "verbatim", value: ["true"] },
  ];
}

/** Each property is a part of its own, so that versions can share it. */
function jsonPart(schema: unknown, path: string[]): Part {
  if (!isRecord(schema)) return part([valueLiteral(schema)], path);
  const properties = (all: object): Code =>
    objectCode(
      Object.entries(all).map(([key, one]) => ({ key, value: [jsonPart(one, [...path, key])] })),
    );
  const fields = Object.entries(schema)
    .toSorted(([a], [b]) => rank(a) - rank(b) || compareText(a, b))
    .map(([key, value]) => ({
      key,
      value: key === "properties" && isRecord(value) ? properties(value) : [valueLiteral(value)],
    }));
  return part(objectCode(fields), path);
}

function schemaPart(schema: SchemaObject, path: string[]): Part {
  const { name, writes } = builderFor(schema);
  const keywordCode = keywordWriter(schema, path);
  const options = Object.keys(schema)
    .filter((keyword) => !writes.includes(keyword))
    .toSorted((a, b) => rank(a) - rank(b) || compareText(a, b))
    .map((key) => ({ key, value: keywordCode(key) }));
  const args = leadingArguments(name, schema, path, keywordCode);
  return part(call(name, options.length === 0 ? args : [...args, objectCode(options)]), path);
}

function rank(keyword: string): number {
  if (LEADING.includes(keyword)) return LEADING.indexOf(keyword) - LEADING.length;
  return TRAILING.indexOf(keyword) + 1;
}

function call(builder: string, args: Code[]): Code {
  return [`Type.${builder}(`, ...commaSeparated(args), ")"];
}

function leadingArguments(
  builder: string,
  schema: SchemaObject,
  path: string[],
  keywordCode: (keyword: string) => Code,
): Code[] {
  switch (builder) {
    case "Object":
      return [propertiesCode(schema, path)];
    case "Record":
      return Object.entries(schema.patternProperties ?? {}).flatMap(([pattern, values]) => [
        call("String", pattern === ANY_KEY ? [] : [[valueLiteral({ pattern })]]),
        childCode(values, ["patternProperties", pattern], path),
      ]);
    default: {
      const keyword = FIRST_ARGUMENT.get(builder);
      return keyword === undefined ? [] : [keywordCode(keyword)];
    }
  }
}

const FIRST_ARGUMENT = new Map([
  ["Array", "items"],
  ["Tuple", "items"],
  ["Union", "anyOf"],
  ["Intersect", "allOf"],
  ["Not", "not"],
  ["Literal", "const"],
  ["Ref", "$ref"],
]);

function propertiesCode({ properties = {}, required = [] }: SchemaObject, path: string[]): Code {
  const needed = new Set(required);
  const fields = Object.entries(properties).map(([key, child]) => {
    const code = childCode(child, ["properties", key], path);
    return { key, value: needed.has(key) ? code : call("Optional", [code]) };
  });
  return objectCode(fields, { tall: fields.length > 1 });
}

/** Writes a keyword's value: sub-schemas in TypeBox, and data as it is. */
function keywordWriter(schema: SchemaObject, path: string[]): (keyword: string) => Code {
  const depths = new Map<string, number>();
  mapSubschemas(schema, (child, slot) => {
    depths.set(slot[0], slot.length);
    return child;
  });
  const values = new Map(Object.entries(schema));
  return (keyword) => {
    const value = values.get(keyword);
    if (depths.get(keyword) === 1) return childCode(value, [keyword], path);
    if (depths.has(keyword) && Array.isArray(value)) {
      return arrayCode(value.map((child, index) => childCode(child, [keyword, index], path)));
    }
    if (depths.has(keyword) && isRecord(value)) {
      const fields = Object.entries(value).map(([key, child]) => ({
        key,
        value: childCode(child, [keyword, key], path),
      }));
      return objectCode(fields, { tall: fields.length > 1 });
    }
    if (keyword === "description" && typeof value === "string") return [textPart(value, path)];
    if (keyword === "enum") return [part([valueLiteral(value)], suffixed(path, "values"))];
    const isMistyped = typeof value !== (OPTION_TYPES.get(keyword) ?? typeof value);
    return [valueLiteral(value) + (isMistyped ? " as never" : "")];
  };
}

function childCode(child: unknown, [keyword, key]: Slot, path: string[]): Code {
  if (!isRecord(child)) return [valueLiteral(child)];
  if (keyword === "$defs" || keyword === "definitions") {
    return [{ ...schemaPart(child, [String(key)]), alwaysNamed: true }];
  }
  if (keyword === "properties") return [schemaPart(child, [...path, String(key)])];
  return [schemaPart(child, suffixed(path, ROLES.get(keyword) ?? keyword))];
}

/** What a sub-schema is to its parent, as a word in its name. */
const ROLES = new Map([
  ["items", "item"],
  ["prefixItems", "item"],
  ["anyOf", "option"],
  ["oneOf", "option"],
  ["allOf", "part"],
  ["additionalProperties", "value"],
  ["patternProperties", "value"],
  ["propertyNames", "key"],
]);

function suffixed(path: string[], word: string): string[] {
  return [...path.slice(0, -1), `${path.at(-1) ?? ""} ${word}`];
}

/** A list of lines, unlike a template literal, survives re-indenting and trimmed line ends. */
function textPart(text: string, path: string[]): Part {
  const code = text.trim().includes("\n")
    ? `${valueLiteral(text.split("\n"))}.join("\\n")`
    : stringLiteral(text);
  return part([code], suffixed(path, "description"));
}
