// What each keyword may hold. Unlike the official meta-schema, this has a sentence for each
// keyword, leaves annotations alone, and needs no compiling at start-up.
import { isRecord } from "../../../runtime/core/json.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { isSchema } from "../../../runtime/schema/walk.js";
import type { SchemaFault } from "../../sources/non-json.js";

type Holds = (value: unknown) => boolean;

const TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"];

const isText: Holds = (value) => typeof value === "string";
const isType: Holds = (value) => typeof value === "string" && TYPES.includes(value);
const listOf =
  (holds: Holds, least = 0): Holds =>
  (value) =>
    Array.isArray(value) && value.length >= least && value.every(holds);
const mapOf =
  (holds: Holds): Holds =>
  (value) =>
    isRecord(value) &&
    Object.values(value).every((member) => member === undefined || holds(member));

const KINDS: [keywords: string, expected: string, holds: Holds][] = [
  [
    "type",
    `one of ${TYPES.join(", ")}, or a list of them`,
    (value) => isType(value) || listOf(isType, 1)(value),
  ],
  ["$ref pattern format", "a string", isText],
  ["enum", "a list of values", Array.isArray],
  ["required", "a list of property names", listOf(isText)],
  ["dependentRequired", "lists of property names, by name", mapOf(listOf(isText))],
  ["uniqueItems", "true or false", (value) => typeof value === "boolean"],
  ["minimum maximum exclusiveMinimum exclusiveMaximum", "a number", Number.isFinite],
  ["multipleOf", "a number above 0", (value) => typeof value === "number" && value > 0],
  [
    "minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties",
    "a whole number, 0 or more",
    (value) => Number.isInteger(value) && Number(value) >= 0,
  ],
  [
    "items contains unevaluatedItems additionalProperties propertyNames unevaluatedProperties not if then else",
    "a schema",
    isSchema,
  ],
  ["prefixItems anyOf oneOf allOf", "a list of one or more schemas", listOf(isSchema, 1)],
  ["properties patternProperties dependentSchemas", "schemas by name", mapOf(isSchema)],
  ["$dynamicRef $recursiveRef", 'replaced by "$ref"', () => false],
];

const BY_KEYWORD = new Map(
  KINDS.flatMap(([keywords, expected, holds]) =>
    keywords.split(" ").map((keyword) => [keyword, { expected, holds }] as const),
  ),
);

/** The keywords of one node, in 2020-12 spelling, that hold the wrong kind of value. */
export function findKeywordFaults(node: SchemaObject): SchemaFault[] {
  return Object.entries(node).flatMap(([keyword, value]) => {
    const kind = BY_KEYWORD.get(keyword);
    if (kind === undefined || value === undefined || kind.holds(value)) return [];
    const shown =
      typeof value === "object" && value !== null
        ? "what it holds here"
        : JSON.stringify(value).slice(0, 60);
    return [
      {
        at: [keyword],
        message: `"${keyword}" cannot be ${shown}.`,
        remedy: `It must be ${kind.expected}.`,
      },
    ];
  });
}
