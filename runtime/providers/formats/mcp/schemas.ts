// Schemas in a spelling that every official client takes. One that needs no change keeps its own.
import { mapValues, sameJson } from "../../../core/json.js";
import type { Schema, SchemaObject } from "../../../core/schema-types.js";
import { modernise } from "../../../schema/modernise.js";
import { mapSubschemas, withoutKeywords } from "../../../schema/walk.js";
import { withLegalHeaders } from "./headers.js";

const DIALECT = "https://json-schema.org/draft/2020-12/schema";

/** What the clients' validator, ajv, gives a meaning of its own, or refuses to compile. */
const AJV_KEYWORDS = [
  "id",
  "$async",
  "nullable",
  "$dynamicAnchor",
  "$recursiveAnchor",
  "formatMinimum",
  "formatMaximum",
  "formatExclusiveMinimum",
  "formatExclusiveMaximum",
];

/** Clients check only the outline of an input schema, so it stays in its own dialect. */
export function inputForClients(schema: SchemaObject): SchemaObject {
  return withObjectFields(withLegalHeaders(withoutNulls(schema)));
}

function withoutNulls(schema: SchemaObject): SchemaObject {
  const nulls = ["required", "properties", "$schema"].filter((key) => schema[key] === null);
  return mapSubschemas(withoutKeywords(schema, ...nulls), (child) =>
    typeof child === "boolean" ? child : withoutNulls(child),
  );
}

/** The v1 client refuses `true` or `false` as the schema of a field of the root. */
function withObjectFields(schema: SchemaObject): SchemaObject {
  if (schema.properties === undefined) return schema;
  const properties = mapValues(schema.properties, (field) => {
    if (typeof field !== "boolean") return field;
    return field ? {} : { not: {} };
  });
  return { ...schema, properties };
}

/**
 * An output schema without what makes the official clients refuse the list, or throw away a valid
 * result after the handler has run. The toolbox still checks results against the whole schema.
 */
export function outputForClients(schema: SchemaObject): SchemaObject {
  // The clients keep validators by `$id`, across tools and versions, and v2 cannot read a draft-07 tuple.
  const readable = withObjectFields(loosen(modernise(schema)));
  const unlabelled = withoutKeywords(schema, "$schema");
  if (!sameJson(readable, unlabelled)) return readable;
  // Which other dialects the v2 client knows depends on its release.
  return schema.$schema === DIALECT ? schema : unlabelled;
}

function loosen(schema: SchemaObject): SchemaObject {
  const node = mapSubschemas(withoutKeywords(schema, ...misreadKeywords(schema)), loosenChild);
  // Loosened branches may overlap.
  if (node.oneOf === undefined || sameJson(node.oneOf, schema.oneOf)) return node;
  return { ...withoutKeywords(node, "oneOf"), anyOf: node.anyOf ?? node.oneOf };
}

function loosenChild(child: Schema): Schema {
  return typeof child === "boolean" ? child : loosen(child);
}

function misreadKeywords(schema: SchemaObject): string[] {
  const { multipleOf, prefixItems, pattern = "", patternProperties = {} } = schema;
  // Loosening a condition could refuse more results, so the whole condition is removed.
  const isMisread = (condition: Schema = true): boolean =>
    !sameJson(loosenChild(condition), condition);
  return [
    ...AJV_KEYWORDS,
    ...(schema.enum?.length === 0 ? ["enum"] : []),
    // The clients divide in floating point, so 19.99 is no multiple of 0.01.
    ...(Number.isInteger(multipleOf) ? [] : ["multipleOf"]),
    // The v1 client reads draft-07, in which `items` covers a tuple's own members too.
    ...(prefixItems === undefined ? [] : ["items"]),
    ...(isUnicodePattern(pattern) ? [] : ["pattern"]),
    ...(Object.keys(patternProperties).every(isUnicodePattern)
      ? []
      : ["patternProperties", "additionalProperties", "unevaluatedProperties"]),
    ...(isMisread(schema.not) ? ["not"] : []),
    ...(isMisread(schema.if) ? ["if", "then", "else", "unevaluatedProperties"] : []),
  ];
}

/** The clients compile patterns with the `u` flag, under which an escape such as `\_` is an error. */
function isUnicodePattern(pattern: string): boolean {
  try {
    return new RegExp(pattern, "u").unicode;
  } catch {
    return false;
  }
}
