// A modern schema seen as a list of plain alternatives, with references, unions and allOf opened up.
import { canonicalJson, own, sameJson, type Json } from "../../runtime/core/json.js";
import { EACH, type Path } from "../../runtime/core/path.js";
import type { JsonType, Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { fits } from "../../runtime/schema/faults.js";
import { declaredTypes, listedBy, withoutWording } from "../../runtime/schema/keywords.js";
import { withDefinitions } from "../../runtime/schema/modernise.js";
import { dereference } from "../../runtime/schema/refs.js";
import { inPlaceSchemas, mapSubschemas, withoutKeywords } from "../../runtime/schema/walk.js";
import { areDisjoint } from "../analysis/prove.js";

/** Past these, a schema is left unopened and can only be carried whole. */
const MAX_NESTING = 16;
const MAX_COMBINATIONS = 256;

/** By root, then by schema. */
type Memo<T> = WeakMap<SchemaObject, WeakMap<SchemaObject, T>>;

const opened: Memo<SchemaObject[]> = new WeakMap();
const texts: Memo<string> = new WeakMap();

/** Schemas that together accept what `schema` does. Each has at most one type, and no wording. */
export function alternativesOf(schema: Schema, root: SchemaObject): SchemaObject[] {
  if (typeof schema === "boolean") return schema ? [{}] : [];
  return remembered(opened, schema, root, () => open(schema, root, 0));
}

/** Equal for schemas that ask the same of their values, whatever their wording and defaults. */
export function assertionText(schema: Schema, root: SchemaObject): string {
  if (typeof schema === "boolean") return String(schema);
  return remembered(texts, schema, root, () => {
    if (root.$defs === undefined) return canonicalJson(assertions(schema));
    const definitions = new Map(Object.entries(root.$defs));
    return canonicalJson(
      assertions(withDefinitions(withoutKeywords(schema, "$defs"), definitions)),
    );
  });
}

function assertions(schema: Schema): Schema {
  if (typeof schema === "boolean") return schema;
  return mapSubschemas(withoutWording(schema, "$defs"), assertions);
}

function remembered<T>(memo: Memo<T>, schema: SchemaObject, root: SchemaObject, work: () => T): T {
  const known = memo.get(root) ?? new WeakMap<SchemaObject, T>();
  const value = known.get(schema) ?? work();
  memo.set(root, known.set(schema, value));
  return value;
}

function open(schema: Schema, root: SchemaObject, depth: number): SchemaObject[] {
  if (schema === false) return [];
  const node = withoutWording(dereference(schema, root));
  if (depth > MAX_NESTING) return [{ allOf: [node] }];
  const unions = (["anyOf", "oneOf"] as const).filter((keyword) => isUnion(node, keyword));
  const base = withoutKeywords(node, "allOf", ...unions);
  const factors = [
    declaredTypes(base)?.map((type): SchemaObject => ({ ...base, type })) ?? [base],
    ...(node.allOf ?? []).map((part) => open(part, root, depth + 1)),
    ...unions.map((keyword) => {
      const branches = node[keyword] ?? [];
      const exact = keyword === "oneOf" ? exclusive(branches, root) : branches;
      return exact.flatMap((branch) => open(branch, root, depth + 1));
    }),
  ];
  const sizes = factors.map(({ length }) => length);
  if (sizes.reduce((a, b) => a * b) > Math.max(MAX_COMBINATIONS, ...sizes)) {
    return [{ allOf: [node] }];
  }
  return factors.reduce((left, right) => left.flatMap((a) => right.flatMap((b) => merge(a, b))));
}

/** `anyOf: [{ required: ["a"] }, { required: ["b"] }]` is a rule about one shape, not a union. */
function isUnion(node: SchemaObject, keyword: "anyOf" | "oneOf"): boolean {
  const shaping = ["$ref", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf"];
  if (node.properties === undefined) shaping.push("type");
  const shapes = (branch: Schema): boolean =>
    typeof branch !== "boolean" && shaping.some((key) => key in branch);
  return node[keyword]?.some(shapes) ?? false;
}

/** The branches of a `oneOf`, each refusing whatever another may share with it. */
function exclusive(branches: Schema[], root: SchemaObject): Schema[] {
  const whole = (branch: Schema): SchemaObject => ({
    ...dereference(branch, root),
    ...(root.$defs && { $defs: root.$defs }),
  });
  return branches.map((branch, index) => {
    const rivals = branches.filter(
      (other, position) => position !== index && !areDisjoint(whole(branch), whole(other)),
    );
    return rivals.length === 0 ? branch : { allOf: [branch, { not: { anyOf: rivals } }] };
  });
}

/** Both at once, or nothing where their types differ. */
function merge(a: SchemaObject, b: SchemaObject): SchemaObject[] {
  const merged = { ...a, ...b };
  if (a.type !== undefined && b.type !== undefined && a.type !== b.type) {
    if (kindOf(a) !== kindOf(b)) return [];
    merged.type = "integer";
  }
  if (a.required && b.required) merged.required = [...new Set([...a.required, ...b.required])];
  if (merged.properties) merged.properties = mergeProperties(a, b);
  const clashes = Object.entries(a).filter(
    ([keyword, value]) =>
      !["type", "required", "properties"].includes(keyword) && !sameJson(value, merged[keyword]),
  );
  if (clashes.length > 0) merged.allOf = [...(merged.allOf ?? []), Object.fromEntries(clashes)];
  return [merged];
}

function mergeProperties(a: SchemaObject, b: SchemaObject): Record<string, Schema> {
  const names = Object.keys({ ...a.properties, ...b.properties });
  return Object.fromEntries(
    names.flatMap((name): [string, Schema][] => {
      const [left = true, right = true] = [a, b].map(
        (part) => own(part.properties, name) ?? part.additionalProperties,
      );
      if (left === false || right === false) return [];
      if (left === true || right === true) return [[name, left === true ? right : left]];
      return [[name, { allOf: [left, right] }]];
    }),
  );
}

/** What `typeof` and `Array.isArray` can tell of an alternative's values. */
export function kindOf(shape: SchemaObject): Exclude<JsonType, "integer"> | undefined {
  const [type] = declaredTypes(shape) ?? [];
  if (type === undefined) return shape.properties && "object";
  return type === "integer" ? "number" : type;
}

/** Every value of an alternative that has only a few, all of which `===` can tell. */
export function literalsOf(shape: SchemaObject, root: SchemaObject): Json[] | undefined {
  const implied = shape.type === "null" ? [null] : shape.type === "boolean" && [true, false];
  const values = listedBy(shape) ?? implied;
  if (!values || !values.every(isPrimitive)) return undefined;
  return values.filter((value) => fits(shape, value, root));
}

/** The same for a whole schema. */
export function allLiterals(schema: Schema, root: SchemaObject): Json[] | undefined {
  const lists = alternativesOf(schema, root).map((shape) => literalsOf(shape, root));
  return lists.every((list) => list !== undefined) ? [...new Set(lists.flat())] : undefined;
}

export function isPrimitive(value: Json): boolean {
  return value === null || typeof value !== "object";
}

export function acceptsAnything(schema: Schema, root: SchemaObject): boolean {
  return alternativesOf(schema, root).some((shape) => Object.keys(shape).length === 0);
}

export function isNull(shape: SchemaObject): boolean {
  return shape.type === "null" || shape.const === null || sameJson(shape.enum, [null]);
}

export function isClosed(shape: SchemaObject): boolean {
  const rest = shape.additionalProperties ?? shape.unevaluatedProperties;
  return rest === false && shape.patternProperties === undefined;
}

/** An object's fields: those it describes, and those it only requires. */
export function fieldsOf(shape: SchemaObject): Map<string, Schema> {
  const fields = new Map(Object.entries(shape.properties ?? {}));
  for (const name of kindOf(shape) === "object" ? (shape.required ?? []) : []) {
    if (!fields.has(name)) fields.set(name, shape.additionalProperties ?? true);
  }
  return new Map([...fields].filter(([, field]) => field !== false));
}

/** A field that an object both requires and forbids, as an `allOf` with a closed part can. */
export function impossibleField(shape: SchemaObject): string | undefined {
  const fields = fieldsOf(shape);
  return shape.required?.find((name) => !fields.has(name));
}

/** The fields that only `if`, `then`, `else` or `dependentSchemas` describe. */
export function conditionalFieldsOf(shape: SchemaObject, root: SchemaObject): string[] {
  const within = (node: SchemaObject): string[] =>
    inPlaceSchemas(withoutKeywords(node, "not"))
      .map((part) => dereference(part, root))
      .flatMap((part) => [...fieldsOf(part).keys(), ...within(part)]);
  const fields = fieldsOf(shape);
  return [...new Set(within(shape))].filter((name) => !fields.has(name));
}

/** What an object asks across its fields, such as `dependentRequired`. */
export function rulesOf(shape: SchemaObject): SchemaObject {
  const undeclared = ["additionalProperties", "patternProperties", "unevaluatedProperties"];
  return withoutKeywords(shape, "type", "properties", "required", ...undeclared);
}

/** The schema of every item of a list, or of every value of a map. */
export function itemOf(shape: SchemaObject): Schema | undefined {
  if (kindOf(shape) === "array") return shape.prefixItems ? undefined : (shape.items ?? true);
  if (kindOf(shape) !== "object" || fieldsOf(shape).size > 0 || isClosed(shape)) return undefined;
  const [keyed, ...more] = Object.values(shape.patternProperties ?? {});
  if (keyed === undefined) return shape.additionalProperties ?? true;
  return more.length === 0 && shape.additionalProperties === false ? keyed : undefined;
}

/** The one kind of object that a schema accepts, if all else that it accepts is `null`. */
export function soleObject(schema: Schema, root: SchemaObject): SchemaObject | undefined {
  const [shape, ...others] = alternativesOf(schema, root).filter((one) => !isNull(one));
  return shape && others.length === 0 && kindOf(shape) === "object" ? shape : undefined;
}

/** The schemas at a path: one for each branch that has it. */
export function schemasAt(schema: Schema, path: Path, root: SchemaObject): Schema[] {
  return path.reduce<Schema[]>(
    (parents, segment) =>
      parents
        .flatMap((parent) => alternativesOf(parent, root))
        .map((shape) => (segment === EACH ? itemOf(shape) : fieldsOf(shape).get(String(segment))))
        .filter((child) => child !== undefined),
    [schema],
  );
}

/** The paths beneath a schema, shallowest first. Recursion ends at `limit` paths. */
export function pathsOf(schema: Schema, root: SchemaObject, limit = 300): Path[] {
  const queue: [Path, Schema][] = [[[], schema]];
  for (const [path, parent] of queue) {
    if (queue.length > limit) break;
    for (const shape of alternativesOf(parent, root)) {
      for (const [name, field] of fieldsOf(shape)) queue.push([[...path, name], field]);
      const item = itemOf(shape);
      if (item !== undefined && item !== true) queue.push([[...path, EACH], item]);
    }
  }
  return queue.slice(1).map(([path]) => path);
}
