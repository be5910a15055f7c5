import { isRecord, own } from "../core/json.js";
import type { Schema, SchemaObject } from "../core/schema-types.js";
import { respell } from "./dialects.js";
import { dereference, refName, refTo } from "./refs.js";
import { isSchema, mapSubschemas, visitSchemas, withoutKeywords } from "./walk.js";

const ADDRESSING = ["$schema", "$id", "$anchor", "$defs", "definitions"];

/** A `$ref` that points at nothing in its own schema. */
export class DanglingRef extends Error {
  constructor(readonly ref: string) {
    super(`The reference ${JSON.stringify(ref)} points at nothing in this schema.`);
  }
}

/**
 * The "modern" form, which accepts the same values and is the only one that toolpin reasons about:
 * 2020-12 spellings; no `$schema`, `$id` or `$anchor`; no bare `$ref` at the root; every `$ref` is
 * `#/$defs/<name>` with a name that needs no escaping; and the root's `$defs` are all in use.
 */
export function modernise(root: SchemaObject): SchemaObject {
  const addresses = indexAddresses(root);
  const names = new Map<Schema, string>();
  const definitions = new Map<string, Schema>();

  function hoist(ref: string, scope: SchemaObject): string {
    const found = addresses.find(ref, scope);
    if (found === undefined) throw new DanglingRef(ref);
    let name = names.get(found.target);
    if (name === undefined) {
      name = freeName(found.name, definitions);
      names.set(found.target, name);
      // Reserved before converting, since the target may refer to itself.
      definitions.set(name, true);
      definitions.set(name, convert(found.target, found.scope));
    }
    return refTo(name);
  }

  function convert(schema: Schema, outer: SchemaObject): Schema {
    return typeof schema === "boolean" ? schema : convertObject(schema, outer);
  }

  function convertObject(schema: SchemaObject, outer: SchemaObject): SchemaObject {
    const scope = opensScope(schema) ? schema : outer;
    const node = mapSubschemas(respell(withoutKeywords(schema, ...ADDRESSING)), (child) =>
      convert(child, scope),
    );
    if (typeof node.$ref === "string") node.$ref = hoist(node.$ref, scope);
    return node;
  }

  const converted = convertObject(root, root);
  if (definitions.size === 0) return converted;
  const opened = dereference(converted, { $defs: Object.fromEntries(definitions) });
  return withDefinitions(opened, definitions);
}

/** `body` with those of `definitions` that it reaches, in the order in which it reaches them. */
export function withDefinitions(
  body: SchemaObject,
  definitions: Map<string, Schema>,
): SchemaObject {
  const used = new Map<string, Schema>();
  const collect = (schema: Schema): void =>
    visitSchemas(schema, ({ $ref }) => {
      if (typeof $ref !== "string" || used.has(refName($ref))) return;
      const target = definitions.get(refName($ref)) ?? true;
      used.set(refName($ref), target);
      collect(target);
    });
  collect(body);
  return used.size === 0 ? body : { ...body, $defs: Object.fromEntries(used) };
}

type Address = { target: Schema; scope: SchemaObject; name: string };
type Addresses = { find(ref: string, scope: SchemaObject): Address | undefined };

function indexAddresses(root: SchemaObject): Addresses {
  const byId = new Map<string, SchemaObject>();
  visitSchemas(root, (node) => {
    if (typeof node.$id === "string" && !byId.has(node.$id)) byId.set(node.$id, node);
    if (typeof node.$anchor === "string") byId.set(`#${node.$anchor}`, node);
  });
  return {
    find(ref, scope) {
      const named = scope.$id === ref ? scope : byId.get(ref);
      if (named !== undefined) return { target: named, scope, name: nameForId(ref) };
      const [base = "", pointer] = ref.split("#", 2);
      if (pointer === undefined) return undefined;
      // Generators that nest an `$id` still write their pointers from the root.
      const starts = base === "" ? [scope, root] : [byId.get(base)];
      return starts.map((start) => start && follow(pointer, start)).find(Boolean);
    },
  };
}

function opensScope(schema: SchemaObject): boolean {
  return typeof schema.$id === "string" && !schema.$id.startsWith("#");
}

function follow(pointer: string, start: SchemaObject): Address | undefined {
  if (pointer !== "" && !pointer.startsWith("/")) return undefined;
  const keys = pointer.split("/").slice(1).map(decodePointerKey);
  const target = keys.reduce<unknown>((node, key) => {
    if (Array.isArray(node)) return node[Number(key)];
    return isRecord(node) ? own(node, key) : undefined;
  }, start);
  return isSchema(target) ? { target, scope: start, name: keys.at(-1) ?? "Root" } : undefined;
}

function decodePointerKey(key: string): string {
  const unescaped = key.replace(/(?:%[\da-f]{2})+/gi, decodeURIComponent);
  return unescaped.replaceAll("~1", "/").replaceAll("~0", "~");
}

/** TypeBox numbers recursive types from a global counter, which would tie bytes to load order. */
function nameForId(id: string): string {
  return /^T\d+$/.test(id) ? "Node" : (id.split(/[/#]/).findLast(Boolean) ?? "Root");
}

function freeName(wanted: string, taken: Map<string, Schema>): string {
  const base = wanted.replace(/[^\w.-]+/g, "_").replace(/^__proto__$|^$/, "Definition");
  let name = base;
  for (let count = 2; taken.has(name); count += 1) name = `${base}${count}`;
  return name;
}
