import type { Tag } from "../../core/catalog.js";
import { isJsonObject, own, type Json } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { modernise } from "../../schema/modernise.js";
import { compilePattern } from "../../schema/primitives.js";
import { dereference } from "../../schema/refs.js";
import { IN_PLACE, mapSubschemas, visitSchemas } from "../../schema/walk.js";
import type { Report } from "../unsupported.js";

/** Accepts what `input` accepts, plus the tag as a required argument. */
export function withTag(input: SchemaObject, tag: Tag, report: Report): SchemaObject {
  const { key, value } = tag;
  const root = needsOpening(input) ? modernise(input) : input;

  function makeRoom(schema: SchemaObject): SchemaObject {
    if (own(schema.properties, key) !== undefined || schema.required?.includes(key)) {
      report(
        [key],
        "The scheme adds an argument of this name, and the tool has its own.",
        "Rename the field in a new version, or use another scheme.",
      );
    }
    const node = mapSubschemas(schema, (child, [keyword]) =>
      IN_PLACE.includes(keyword) && typeof child !== "boolean"
        ? makeRoom(dereference(child, root))
        : child,
    );
    return admitTag(node, tag);
  }

  const node = makeRoom(root);
  const fixed: Schema = { type: "integer", enum: [value], description: `Always ${value}.` };
  const others = Object.entries(node.properties ?? {}).filter(([name]) => name !== key);
  return {
    ...node,
    properties: Object.fromEntries([[key, fixed], ...others]),
    required: [key, ...(node.required ?? [])],
  };
}

/** Whether other schemas also apply to the root, or the root is also the schema of a nested value. */
function needsOpening(input: SchemaObject): boolean {
  let needed = ["$ref", "dependencies", ...IN_PLACE].some((word) => input[word] !== undefined);
  visitSchemas(input, ({ $ref }) => {
    needed ||= $ref !== undefined && !/^#\/(\$defs|definitions|properties)\//.test($ref);
  });
  return needed;
}

/** One node's own keywords, made to give the same verdict with the tag as they gave without it. */
function admitTag(schema: SchemaObject, { key, value: version }: Tag): SchemaObject {
  const node = { ...schema };
  const tagged = (value: Json): Json =>
    isJsonObject(value) ? { [key]: version, ...value } : value;
  if (node.additionalProperties !== undefined || node.unevaluatedProperties !== undefined) {
    node.properties = { [key]: {}, ...node.properties };
  }
  if (node.minProperties !== undefined) node.minProperties += 1;
  if (node.maxProperties !== undefined) node.maxProperties += 1;
  if (node.propertyNames !== undefined) {
    node.propertyNames = { anyOf: [{ const: key }, node.propertyNames] };
  }
  if (node.patternProperties !== undefined) {
    node.patternProperties = Object.fromEntries(
      Object.entries(node.patternProperties).map(([pattern, field]) => [
        compilePattern(pattern).test(key) ? `^(?!${key}$)[\\s\\S]*?(?:${pattern})` : pattern,
        field,
      ]),
    );
  }
  if (node.const !== undefined) node.const = tagged(node.const);
  if (node.enum !== undefined) node.enum = node.enum.map(tagged);
  if (Array.isArray(node.examples)) node.examples = node.examples.map(tagged);
  return node;
}
