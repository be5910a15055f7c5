import { isJsonObject, own, type Json } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { modernise } from "../../schema/modernise.js";
import { compilePattern } from "../../schema/primitives.js";
import { dereference } from "../../schema/refs.js";
import { IN_PLACE, mapSubschemas, visitSchemas } from "../../schema/walk.js";
import type { Report } from "../unsupported.js";

export const TAG = "schema_version";

/** Accepts what `input` accepts, plus a required `schema_version` of `version`. */
export function withTag(input: SchemaObject, version: number, report: Report): SchemaObject {
  const root = needsOpening(input) ? modernise(input) : input;

  function makeRoom(schema: SchemaObject): SchemaObject {
    if (own(schema.properties, TAG) !== undefined || schema.required?.includes(TAG)) {
      report(
        [TAG],
        "The tagged scheme adds an argument of this name, and the tool has its own.",
        "Rename the field in a new version, or use another scheme.",
      );
    }
    const node = mapSubschemas(schema, (child, [keyword]) =>
      IN_PLACE.includes(keyword) && typeof child !== "boolean"
        ? makeRoom(dereference(child, root))
        : child,
    );
    return admitTag(node, version);
  }

  const node = makeRoom(root);
  const tag: Schema = { type: "integer", enum: [version], description: `Always ${version}.` };
  const others = Object.entries(node.properties ?? {}).filter(([name]) => name !== TAG);
  return {
    ...node,
    properties: Object.fromEntries([[TAG, tag], ...others]),
    required: [TAG, ...(node.required ?? [])],
  };
}

/** Whether other schemas also apply to the root, or the root is also the schema of a nested value. */
function needsOpening(input: SchemaObject): boolean {
  let needed = ["$ref", "dependencies", ...IN_PLACE].some((key) => input[key] !== undefined);
  visitSchemas(input, ({ $ref }) => {
    needed ||= $ref !== undefined && !/^#\/(\$defs|definitions|properties)\//.test($ref);
  });
  return needed;
}

/** One node's own keywords, made to give the same verdict with the tag as they gave without it. */
function admitTag(schema: SchemaObject, version: number): SchemaObject {
  const node = { ...schema };
  const tagged = (value: Json): Json =>
    isJsonObject(value) ? { [TAG]: version, ...value } : value;
  if (node.additionalProperties !== undefined || node.unevaluatedProperties !== undefined) {
    node.properties = { [TAG]: {}, ...node.properties };
  }
  if (node.minProperties !== undefined) node.minProperties += 1;
  if (node.maxProperties !== undefined) node.maxProperties += 1;
  if (node.propertyNames !== undefined) {
    node.propertyNames = { anyOf: [{ const: TAG }, node.propertyNames] };
  }
  if (node.patternProperties !== undefined) {
    node.patternProperties = Object.fromEntries(
      Object.entries(node.patternProperties).map(([pattern, field]) => [
        compilePattern(pattern).test(TAG) ? `^(?!${TAG}$)[\\s\\S]*?(?:${pattern})` : pattern,
        field,
      ]),
    );
  }
  if (node.const !== undefined) node.const = tagged(node.const);
  if (node.enum !== undefined) node.enum = node.enum.map(tagged);
  if (Array.isArray(node.examples)) node.examples = node.examples.map(tagged);
  return node;
}
