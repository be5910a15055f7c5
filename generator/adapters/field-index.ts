// Every path of a schema, with what is known of the field there. Derivation skips whatever asserts
// the same in both versions, so changes of wording and of defaults are found through this index.
import { sameJson, type Json } from "../../runtime/core/json.js";
import { EACH, formatPath, type Move, type Path } from "../../runtime/core/path.js";
import type { Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { fits, usableDefault } from "../../runtime/schema/faults.js";
import { dereference } from "../../runtime/schema/refs.js";
import { fieldsOf } from "../../runtime/schema/view/index.js";
import { mutualRecursionTest } from "../analysis/diff/walk/recursion.js";
import { unitChange, unitsOf, type Units } from "../analysis/units.js";
import { alternativesOf, itemOf, kindOf, literalsOf } from "./shapes.js";

/** A field, or the items of a list or map, in one branch of whatever unions enclose it. */
export type IndexedField = {
  path: Path;
  schema: Schema;
  optional: boolean;
  default: Json | undefined;
  description: string;
  /** Its own, or else those of the list or object that holds it. Read when first asked for. */
  readonly units: Units;
  isNumber: boolean;
};

/** Definitions that refer to each other have exponentially many paths, so each is entered this often. */
const MAX_USES_OF_A_DEFINITION = 64;
/** Once the index has this many paths, a mutually recursive definition is entered only once. */
const MANY_PATHS = 2000;

const indexes = new WeakMap<SchemaObject, Map<string, IndexedField[]>>();

/** By path, shallowest first. A recursive definition is listed at its first level only. */
export function indexFields(root: SchemaObject): Map<string, IndexedField[]> {
  const index = indexes.get(root) ?? buildIndex(root);
  indexes.set(root, index);
  return index;
}

export function fieldsAt(root: SchemaObject, path: Path): IndexedField[] {
  return indexFields(root).get(formatPath(path)) ?? [];
}

export type Roots = { source: SchemaObject; target: SchemaObject };

/** In a union, several branches may have the field. A unit that some branch keeps has not changed. */
export function unitChangeAt(
  { source, target }: Roots,
  { from, to }: Move,
): [from: string, to: string] | undefined {
  const numbers = (root: SchemaObject, path: Path): IndexedField[] =>
    fieldsAt(root, path).filter(({ isNumber }) => isNumber);
  const after = numbers(target, to);
  for (const { units } of numbers(source, from)) {
    if (after.some((field) => sameJson(field.units, units))) continue;
    const change = after.map((field) => unitChange(units, field.units)).find(Boolean);
    if (change) return change;
  }
  return undefined;
}

function buildIndex(root: SchemaObject): Map<string, IndexedField[]> {
  const index = new Map<string, IndexedField[]>();
  const uses = new Map<string, number>();
  const isMutual = mutualRecursionTest(root);
  const queue: [Pick<IndexedField, "path" | "schema" | "units">, enclosing: string[]][] = [
    [{ path: [], schema: root, units: { named: [], described: [] } }, []],
  ];
  for (const [parent, enclosing] of queue) {
    const references = referencesOf(parent.schema);
    for (const reference of references) uses.set(reference, (uses.get(reference) ?? 0) + 1);
    const mostUses = (reference: string): number =>
      index.size > MANY_PATHS && isMutual(reference) ? 1 : MAX_USES_OF_A_DEFINITION;
    const isSpent = (reference: string): boolean =>
      enclosing.includes(reference) || (uses.get(reference) ?? 0) > mostUses(reference);
    if (references.length > 0 && references.every(isSpent)) continue;

    const add = (key: string | typeof EACH, schema: Schema, optional: boolean): void => {
      const path: Path = [...parent.path, key];
      const known = index.get(formatPath(path)) ?? [];
      // The branches of a union often share a field.
      if (known.some((one) => one.schema === schema && one.optional === optional)) return;
      const description = descriptionOf(schema, root);
      let own: Units | undefined;
      const field: IndexedField = {
        path,
        schema,
        optional,
        default: usableDefault(schema, root),
        description,
        get units() {
          own ??= unitsOf(key === EACH ? "" : key, description || titleOf(schema, root));
          return own.named.length + own.described.length > 0 ? own : parent.units;
        },
        isNumber: isNumber(schema, root),
      };
      index.set(formatPath(path), [...known, field]);
      queue.push([field, [...enclosing, ...references]]);
    };
    for (const shape of alternativesOf(parent.schema, root)) {
      const required = new Set(shape.required);
      for (const [name, schema] of fieldsOf(shape)) add(name, schema, !required.has(name));
      const item = itemOf(shape);
      if (item !== undefined && item !== true) add(EACH, item, false);
    }
  }
  return index;
}

function branchesOf({ allOf = [], anyOf = [], oneOf = [] }: SchemaObject): Schema[] {
  return [...allOf, ...anyOf, ...oneOf];
}

function referencesOf(schema: Schema): string[] {
  if (typeof schema === "boolean") return [];
  return [...(schema.$ref ? [schema.$ref] : []), ...branchesOf(schema).flatMap(referencesOf)];
}

/** The outermost counts. A field that is made nullable may have its description inside a branch. */
function descriptionOf(schema: Schema, root: SchemaObject): string {
  const node = dereference(schema, root);
  const holders = [node, ...branchesOf(node).map((branch) => dereference(branch, root))];
  return holders.find(({ description }) => description !== undefined)?.description ?? "";
}

function titleOf(schema: Schema, root: SchemaObject): string {
  return dereference(schema, root).title ?? "";
}

/** Money is often sent as text that a pattern holds to digits. */
function isNumericText(shape: SchemaObject, root: SchemaObject): boolean {
  if (shape.format === "decimal") return true;
  const allows = (text: string): boolean => fits(shape, text, root);
  return shape.pattern !== undefined && ["10", "10.50"].some(allows) && !["ab", "10s"].some(allows);
}

function isNumber(schema: Schema, root: SchemaObject): boolean {
  return alternativesOf(schema, root).some(
    (shape) =>
      kindOf(shape) === "number" ||
      isNumericText(shape, root) ||
      literalsOf(shape, root)?.some((value) => typeof value === "number"),
  );
}
