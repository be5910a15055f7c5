import { readAliases, type Alias } from "../../call/accept/aliases.js";
import type { Rename } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import { EACH, type Path } from "../../core/path.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { asObject } from "../../schema/keywords.js";
import { modernise, withDefinitions } from "../../schema/modernise.js";
import { dereference } from "../../schema/refs.js";
import { IN_PLACE, mapSubschemas, withoutKeywords, type Slot } from "../../schema/walk.js";
import { withNote } from "./notes.js";

export type { Alias };

/** Deepest first, so that a renamed object holds its renamed fields under both of its names. */
export function parseAliases(renames: Rename[] = []): Alias[] {
  return readAliases(renames).toSorted((a, b) => b.parent.length - a.parent.length);
}

/** `input` with each aliased field under both of its names. */
export function withAliases(input: SchemaObject, aliases: Alias[]): SchemaObject {
  if (aliases.length === 0) return input;
  const root = modernise(input);

  // References are opened on the way, since the alias does not hold where else they are used.
  function descend(schema: Schema, rest: Path, alias: Alias): Schema {
    if (typeof schema === "boolean") return schema;
    const node = mapSubschemas(dereference(schema, root), (child, slot) => {
      if (IN_PLACE.includes(slot[0])) return descend(child, rest, alias);
      return leadsTo(slot, rest[0]) ? descend(child, rest.slice(1), alias) : child;
    });
    return rest.length === 0 ? showBoth(node, alias) : node;
  }

  const body = aliases.reduce<Schema>(
    (schema, alias) => descend(schema, alias.parent, alias),
    withoutKeywords(root, "$defs"),
  );
  return withDefinitions(asObject(body), new Map(Object.entries(root.$defs ?? {})));
}

function leadsTo([keyword, key]: Slot, segment: Path[number] | undefined): boolean {
  if (segment !== EACH) return ["properties", "prefixItems"].includes(keyword) && key === segment;
  return ["items", "prefixItems", "additionalProperties", "patternProperties"].includes(keyword);
}

function showBoth(node: SchemaObject, { name, older }: Alias): SchemaObject {
  const needed = node.required?.includes(name) === true;
  const loosened = needed ? { ...node, required: node.required?.filter((n) => n !== name) } : node;
  const field = own(node.properties, name);
  if (field === undefined) {
    const either = { anyOf: [{ required: [name] }, { required: [older] }] };
    return needed ? { ...loosened, allOf: [...(node.allOf ?? []), either] } : node;
  }
  const current = needed
    ? withNote(asObject(field), `Required, unless you send it under its older name "${older}".`)
    : field;
  const former = {
    ...withoutKeywords(asObject(field), "default", "title", "examples"),
    description: `The older name of "${name}". Prefer "${name}", and give only one of them a value.`,
  };
  const fields = Object.entries(node.properties ?? {}).flatMap((entry): [string, Schema][] =>
    entry[0] === name
      ? [
          [name, current],
          [older, former],
        ]
      : [entry],
  );
  return { ...loosened, properties: Object.fromEntries(fields) };
}
