// What must be the same in a live schema as when gen ran: which fields each object keeps, and which
// changes are declared. Bounds, patterns and wording are left out. Where those differ the library
// refuses a call aloud, and their spelling moves between its releases.
import type { Change } from "./changes.js";
import { isRecord } from "./json.js";
import { CHANGE_KEYWORD } from "./shared-changes.js";

export type Outlined = { input: object; changes?: readonly Change[] | undefined };

/** The members that hold further schemas: in Zod's definitions, and in JSON Schema. */
const HOLDERS = `innerType element options left right items rest keyType valueType catchall in out
  anyOf oneOf allOf prefixItems additionalProperties then else`.split(/\s+/);
const MAPS = ["$defs", "definitions", "patternProperties"];

/** Valibot's and ArkType's ways to skip what JSON cannot say, and Valibot's to show an open object. */
const LENIENT_EXPORT = {
  errorMode: "ignore",
  fallback: ({ base }: { base: unknown }) => base,
  overrideSchema: (at: { valibotSchema: { type: string }; jsonSchema: object }) =>
    at.valibotSchema.type === "loose_object"
      ? { ...at.jsonSchema, additionalProperties: true }
      : undefined,
};

/** Sorted lines such as `{ filter, query }`, `filter: { tag, ... }` and `converted(amount)`. */
export function outlineOf({ input, changes = [] }: Outlined): string[] {
  const lines = new Set(changes.flatMap(describeChange));
  for (const { schema, members, label } of schemasIn(readable(input))) {
    for (const line of sharedChanges(schema).flatMap(describeChange)) lines.add(label + line);
    const fields = fieldsOf(members);
    if (fields === undefined) continue;
    const names = [...Object.keys(fields).toSorted(), ...(keepsOthers(members) ? ["..."] : [])];
    lines.add(`${label}{ ${names.join(", ")} }`);
  }
  return [...lines].toSorted();
}

type Members = Record<string, unknown>;

/** `members` are a Zod schema's definition, or JSON's keywords. `label` names the field that holds it. */
type Found = { schema: Members; members: Members; label: string };

/** Every schema within a Zod or JSON schema, once for each name that it stands under. */
export function schemasIn(root: unknown): Found[] {
  const found: Found[] = [];
  const labels = new Map<object, Set<string>>();
  const visit = (schema: unknown, label: string): void => {
    if (Array.isArray(schema)) return schema.forEach((each) => visit(each, label));
    if (!isRecord(schema) || labels.get(schema)?.has(label)) return;
    labels.set(schema, (labels.get(schema) ?? new Set<string>()).add(label));
    const members = isRecord(schema["_zod"]) ? schema["_zod"].def : schema;
    if (!isRecord(members)) return;
    found.push({ schema, members, label });
    for (const [name, field] of Object.entries(fieldsOf(members) ?? {})) visit(field, `${name}: `);
    for (const key of HOLDERS) visit(members[key], label);
    for (const map of MAPS.map((key) => members[key]))
      if (isRecord(map)) visit(Object.values(map), "");
    if (typeof members.getter === "function") visit(members.getter(), label);
  };
  visit(root, "");
  return found;
}

function fieldsOf({ shape, properties }: Members): Members | undefined {
  return [shape, properties].find(isRecord);
}

function keepsOthers({ catchall, additionalProperties }: Members): boolean {
  return isRecord(catchall) ? catchall.type !== "never" : Boolean(additionalProperties);
}

/** Zod and TypeBox show their fields. Any other library is asked for its JSON. */
function readable(schema: object): unknown {
  const exporter = Reflect.get(schema, "~standard")?.jsonSchema;
  if (exporter === undefined || "_zod" in schema) return schema;
  return exporter.input({ target: "draft-2020-12", libraryOptions: LENIENT_EXPORT });
}

/** What `withChanges` put on a schema. */
function sharedChanges(schema: Members): Change[] {
  const keywords: Record<string, Change> =
    typeof schema.meta === "function" ? { ...schema.meta() } : schema;
  return Object.keys(keywords).flatMap(
    (key) => (key.startsWith(CHANGE_KEYWORD) && keywords[key]) || [],
  );
}

function describeChange(change: Change): string[] {
  if (change.side !== "input") return [];
  const paths = change.kind === "renamed" ? `${change.from}, ${change.to}` : change.path;
  return [`${change.kind}(${paths})${change.id === undefined ? "" : ` ${change.id}`}`];
}
