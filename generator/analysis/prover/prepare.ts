// Rewrites of modern schemas that come before any reasoning about them.
import { mapValues, own } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { refName, refTo } from "../../../runtime/schema/refs.js";
import { partsOf } from "../../../runtime/schema/view/index.js";
import {
  IN_PLACE,
  mapSubschemas,
  visitSchemas,
  withoutKeywords,
} from "../../../runtime/schema/walk.js";
import { Space } from "./space.js";

/** A part of a modern schema, with the root that its references point into. */
export type Located = { schema: Schema; root: SchemaObject };

type Definitions = Record<string, Schema>;

export function whole(root: SchemaObject): Located {
  return { schema: root, root };
}

export function prepare({ schema, root }: Located): { body: Schema; definitions: Definitions } {
  const $defs = withoutUnguardedCycles(root.$defs ?? {});
  const resolve = (node: Schema): Schema =>
    mentionsUnevaluated(node) ? resolveUnevaluated(node, { $defs }) : node;
  const body = typeof schema === "boolean" ? schema : withoutKeywords(schema, "$defs");
  return { body: resolve(body), definitions: mapValues($defs, resolve) };
}

/**
 * Two schemas in one space. A definition that differs between them, however deep down, gets a second
 * name, so that from here on schemas that are spelled alike mean the same.
 */
export function together(a: Located, b: Located): { space: Space; first: Schema; second: Schema } {
  const first = prepare(a);
  const second = prepare(b);
  const differing = differingNames(first.definitions, second.definitions);
  const rename = (name: string): string => (differing.has(name) ? `${name}'` : name);
  const repoint = (schema: Schema): Schema => {
    if (typeof schema === "boolean" || differing.size === 0) return schema;
    const node = mapSubschemas(schema, repoint);
    return node.$ref === undefined ? node : { ...node, $ref: refTo(rename(refName(node.$ref))) };
  };
  const added = Object.entries(second.definitions).map(([name, schema]) => [
    rename(name),
    repoint(schema),
  ]);
  const space = new Space({ $defs: { ...first.definitions, ...Object.fromEntries(added) } });
  return { space, first: first.body, second: repoint(second.body) };
}

function differingNames(first: Definitions, second: Definitions): Set<string> {
  const users = new Map<string, string[]>();
  const differing = new Set<string>();
  for (const [name, schema] of Object.entries(second)) {
    if (JSON.stringify(own(first, name)) !== JSON.stringify(schema)) differing.add(name);
    visitSchemas(schema, ({ $ref }) => {
      if ($ref !== undefined) users.set(refName($ref), [...(users.get(refName($ref)) ?? []), name]);
    });
  }
  for (const name of differing) for (const user of users.get(name) ?? []) differing.add(user);
  return differing;
}

/** Cuts references that lead back to themselves with no field or item between, as in A = anyOf [A, B]. */
function withoutUnguardedCycles(definitions: Definitions): Definitions {
  const done = new Map<string, Schema>();
  const active = new Set<string>();

  function define(name: string): Schema {
    if (!done.has(name)) {
      active.add(name);
      done.set(name, cut(own(definitions, name) ?? true, false));
      active.delete(name);
    }
    return done.get(name) ?? true;
  }

  function cut(schema: Schema, isBranch: boolean): Schema {
    if (typeof schema === "boolean") return schema;
    const node = mapSubschemas(schema, (child, [keyword]) =>
      IN_PLACE.includes(keyword) ? cut(child, keyword === "anyOf" || keyword === "oneOf") : child,
    );
    if (node.$ref === undefined) return node;
    if (active.has(refName(node.$ref))) return !isBranch && withoutKeywords(node, "$ref");
    define(refName(node.$ref));
    return node;
  }

  return mapValues(definitions, (_, name) => define(name));
}

export function mentionsUnevaluated(schema: Schema): boolean {
  return /"unevaluated(?:Items|Properties)":/.test(JSON.stringify(schema));
}

/** Where no condition decides what is evaluated, `additionalProperties` says the same. */
function resolveUnevaluated(schema: Schema, root: SchemaObject): Schema {
  if (typeof schema === "boolean") return schema;
  const node = mapSubschemas(schema, (child) => resolveUnevaluated(child, root));
  const { unevaluatedProperties: others, oneOf } = node;
  if (others === undefined) return node;
  const rest = withoutKeywords(node, "unevaluatedProperties", "oneOf");
  // Only the one branch that fits evaluates anything, so each is closed by itself.
  const closings = (oneOf ?? [true]).map((branch) => closingOf([rest, branch], others, root));
  if (!closings.every((closing) => closing !== undefined)) return node;
  if (oneOf === undefined) return { ...rest, allOf: [...(rest.allOf ?? []), ...closings] };
  const anyOf = closings.map((closing, index) => ({
    allOf: [oneOf[index] ?? true, closing],
    not: { anyOf: oneOf.toSpliced(index, 1) },
  }));
  return { ...rest, anyOf };
}

const CONDITIONAL = [
  "anyOf",
  "oneOf",
  "if",
  "dependentSchemas",
  "additionalProperties",
  "unevaluatedProperties",
];

/** Applies `others` to the fields that none of `schemas` names, unless those depend on the value. */
function closingOf(
  schemas: Schema[],
  others: Schema,
  root: SchemaObject,
): SchemaObject | undefined {
  const parts = partsOf(schemas, root);
  if (parts.some((part) => CONDITIONAL.some((keyword) => keyword in part))) return undefined;
  const allowed = (keyword: "properties" | "patternProperties"): Definitions =>
    Object.fromEntries(
      parts.flatMap((part) => Object.keys(part[keyword] ?? {}).map((key) => [key, true])),
    );
  return {
    properties: allowed("properties"),
    patternProperties: allowed("patternProperties"),
    additionalProperties: others,
  };
}
