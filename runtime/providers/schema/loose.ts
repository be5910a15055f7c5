// Without strict mode a schema goes out as it is, but for what a provider is known to refuse.
import { sameJson } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { respell } from "../../schema/dialects.js";
import { declaredTypes } from "../../schema/keywords.js";
import { modernise, withDefinitions } from "../../schema/modernise.js";
import { fitsFormat } from "../../schema/primitives.js";
import { dereference, refName } from "../../schema/refs.js";
import { mapSubschemas, visitSchemas, withoutKeywords } from "../../schema/walk.js";
import type { Report } from "../unsupported.js";
import { withNote } from "./notes.js";
import { NOT_AT_ROOT, plainRoot } from "./root.js";

/** What every provider needs: a plain object at the root, 2020-12 spellings, references by pointer. */
export function portable(input: SchemaObject, report: Report): SchemaObject {
  if (!["$ref", ...NOT_AT_ROOT].some((keyword) => input[keyword] !== undefined)) {
    return hasForeignSpelling(input) ? modernise(input) : input;
  }
  return plainRoot(modernise(input), report);
}

function hasForeignSpelling(input: SchemaObject): boolean {
  let found = false;
  visitSchemas(input, (node) => {
    const { $id, $ref } = node;
    // Both are harmless to a 2020-12 reader, and models understand them.
    const checked = withoutKeywords(node, "nullable", "dependencies");
    const badId = node !== input || String($id).includes("#") || !fitsFormat($id, "uri-reference");
    found ||=
      !sameJson(respell(checked), checked) ||
      ($id !== undefined && badId) ||
      ($ref !== undefined && !/^#(\/|$)/.test($ref));
  });
  return found;
}

/** Gives every object `properties`, and every array a schema object for `items`. */
export function withMembers(schema: SchemaObject): SchemaObject {
  const node = mapSubschemas(schema, (child) =>
    typeof child === "boolean" ? child : withMembers(child),
  );
  const types = declaredTypes(node) ?? [];
  if (types.includes("object")) node.properties ??= {};
  if (!types.includes("array") || typeof node.items === "object") return node;
  if (node.items === false) {
    node.maxItems = Math.min(node.maxItems ?? Infinity, node.prefixItems?.length ?? 0);
  }
  return { ...node, items: {} };
}

/** Names of the definitions of a modern schema that lead back to themselves. */
function recursiveDefinitions(root: SchemaObject): Set<string> {
  const definitions = new Map(Object.entries(root.$defs ?? {}));
  const reachesItself = ([name, schema]: [string, Schema]): boolean =>
    Object.hasOwn(withDefinitions({ allOf: [schema] }, definitions).$defs ?? {}, name);
  return new Set([...definitions].filter(reachesItself).map(([name]) => name));
}

/** Shows each recursive definition once, under its name, and names it where it would repeat. */
export function withoutRecursion(input: SchemaObject): SchemaObject {
  const root = modernise(input);
  const recursive = recursiveDefinitions(root);
  if (recursive.size === 0) return input;
  const opened = new Set<string>();

  function cut(node: SchemaObject): SchemaObject {
    const name = node.$ref === undefined ? undefined : refName(node.$ref);
    if (name === undefined || !recursive.has(name)) {
      return mapSubschemas(node, (child) => (typeof child === "boolean" ? child : cut(child)));
    }
    const target = dereference({ $ref: node.$ref }, root);
    const beside = cut(withoutKeywords(node, "$ref"));
    if (opened.has(name)) {
      const typed = target.type === undefined ? beside : { type: target.type, ...beside };
      return withNote(typed, `A ${name}, as defined elsewhere in this schema.`);
    }
    opened.add(name);
    return withNote({ ...cut(target), ...beside }, `This shape is called a ${name}.`);
  }

  const body = cut(withoutKeywords(root, "$defs"));
  const kept = Object.entries(root.$defs ?? {}).flatMap(([name, schema]): [string, Schema][] =>
    recursive.has(name) ? [] : [[name, typeof schema === "boolean" ? schema : cut(schema)]],
  );
  return withDefinitions(body, new Map(kept));
}
