// Gemini's `parameters` are OpenAPI objects as protobuf writes them, and not JSON Schema.
import { isRecord, type Json } from "../../../core/json.js";
import type { SchemaObject } from "../../../core/schema-types.js";
import { mapSubschemas, withoutKeywords } from "../../../schema/walk.js";

const COUNTS = ["Items", "Length", "Properties"].flatMap((of) => [`min${of}`, `max${of}`]);

const SPELLINGS = new Map([
  ...[...COUNTS, "anyOf", "additionalProperties", "propertyOrdering"].map(
    (keyword): [string, string] => [keyword.replace(/[A-Z]/, "_$&").toLowerCase(), keyword],
  ),
  ["ref", "$ref"],
  ["defs", "$defs"],
]);

export function hasGeminiType(schema: unknown): boolean {
  return isRecord(schema) && schema.type === "OBJECT";
}

/** The JSON Schema that accepts what Gemini may send for `schema`. */
export function fromGeminiSchema(schema: SchemaObject): SchemaObject {
  const fields = Object.entries(schema)
    .filter(([keyword, value]) => value !== null || keyword === "default" || keyword === "const")
    .map(([written, value]): [string, unknown] => {
      const keyword = SPELLINGS.get(written) ?? written;
      return [keyword, typeof value === "string" ? fromText(keyword, value) : value];
    })
    .filter(([keyword, value]) => keyword !== "type" || value !== "type_unspecified");
  const node = mapSubschemas(Object.fromEntries(fields), (child) =>
    typeof child === "boolean" ? child : fromGeminiSchema(child),
  );
  return withNull(withNumericEnum(node));
}

function fromText(keyword: string, text: string): Json {
  if (keyword === "type") return text.toLowerCase();
  if (keyword === "$ref") return text.replace(/^#\/defs\//, "#/$$defs/");
  // Protobuf writes 64-bit integers as strings.
  return COUNTS.includes(keyword) && /^\d+$/.test(text) ? Number(text) : text;
}

/** Gemini's enums hold only strings, even where the model sends a number. */
function withNumericEnum(node: SchemaObject): SchemaObject {
  if ((node.type !== "integer" && node.type !== "number") || !Array.isArray(node.enum)) return node;
  const isNumeral = (member: Json): boolean =>
    typeof member === "string" && /^-?\d+(\.\d+)?$/.test(member);
  return {
    ...node,
    enum: node.enum.map((member) => (isNumeral(member) ? Number(member) : member)),
  };
}

function withNull(node: SchemaObject): SchemaObject {
  if (typeof node.nullable !== "boolean") return node;
  const plain = withoutKeywords(node, "nullable");
  if (!node.nullable) return plain;
  if (node.$ref !== undefined) return { anyOf: [plain, { type: "null" }] };
  if (typeof node.type === "string" && node.type !== "null") plain.type = [node.type, "null"];
  if (Array.isArray(node.enum) && !node.enum.includes(null)) plain.enum = [...node.enum, null];
  if (Array.isArray(node.anyOf)) plain.anyOf = [...node.anyOf, { type: "null" }];
  return plain;
}
