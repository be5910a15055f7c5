// A modern schema seen as a list of plain alternatives, with references, unions and allOf opened up.
import { canonicalJson, sameJson, type Json } from "../../runtime/core/json.js";
import { EACH, type Path } from "../../runtime/core/path.js";
import type { JsonType, Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { fits } from "../../runtime/schema/faults.js";
import { declaredTypes, listedBy, withoutWording } from "../../runtime/schema/keywords.js";
import { withDefinitions } from "../../runtime/schema/modernise.js";
import { dereference } from "../../runtime/schema/refs.js";
import {
  fieldsOf,
  intersect,
  isClosed,
  possibleParts,
  Union,
  unionKeywords,
} from "../../runtime/schema/view/index.js";
import { mapSubschemas, withoutKeywords } from "../../runtime/schema/walk.js";
import { areDisjoint } from "../analysis/prove.js";

/** Past these, a schema is left unopened and can only be carried whole. */
const MAX_NESTING = 16;
const MAX_COMBINATIONS = 256;

/** By root, then by schema. */
type Memo<T> = WeakMap<SchemaObject, WeakMap<SchemaObject, T>>;

const opened: Memo<SchemaObject[]> = new WeakMap();
const texts: Memo<string> = new WeakMap();
const textsWithDefinitions = new WeakMap<SchemaObject, Map<string, string>>();

/** Schemas that together accept what `schema` does. Each has at most one type, and no wording. */
export function alternativesOf(schema: Schema, root: SchemaObject): SchemaObject[] {
  if (typeof schema === "boolean") return schema ? [{}] : [];
  return remembered(opened, schema, root, () => open(schema, root, 0));
}

/** Equal for schemas that ask the same of their values, whatever their wording and defaults. */
export function assertionText(schema: Schema, root: SchemaObject): string {
  if (typeof schema === "boolean") return String(schema);
  return remembered(texts, schema, root, () => {
    const own = canonicalJson(assertions(withoutKeywords(schema, "$defs")));
    if (!own.includes('"$ref"')) return own;
    // Many places refer to one definition, whose text may hold all the others.
    const known = textsWithDefinitions.get(root) ?? new Map<string, string>();
    const definitions = (): Map<string, Schema> => new Map(Object.entries(root.$defs ?? {}));
    const text =
      known.get(own) ??
      canonicalJson(assertions(withDefinitions(withoutKeywords(schema, "$defs"), definitions())));
    textsWithDefinitions.set(root, known.set(own, text));
    return text;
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
  const unions = unionKeywords(node).filter((keyword) => isUnion(node, keyword));
  // These see what the parts and branches evaluate, so they are put back once those are merged in.
  const unevaluated = Object.entries(node).filter(([keyword]) => keyword.startsWith("unevaluated"));
  const base = withoutKeywords(
    node,
    "allOf",
    "unevaluatedProperties",
    "unevaluatedItems",
    ...unions,
  );
  const factors = [
    declaredTypes(base)?.map((type): SchemaObject => ({ ...base, type })) ?? [base],
    ...(node.allOf ?? []).map((part) => open(part, root, depth + 1)),
    ...unions.map((keyword) => {
      const branches =
        keyword === "oneOf" ? exclusive(Union.of(node, keyword, root), root) : node.anyOf;
      return (branches ?? []).flatMap((branch) => open(branch, root, depth + 1));
    }),
  ];
  const sizes = factors.map(({ length }) => length);
  if (sizes.reduce((a, b) => a * b) > Math.max(MAX_COMBINATIONS, ...sizes)) {
    return [{ allOf: [node] }];
  }
  return factors
    .reduce((left, right) => left.flatMap((a) => right.flatMap((b) => common(a, b))))
    .map((shape) => ({ ...Object.fromEntries(unevaluated), ...shape }));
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
function exclusive(union: Union, root: SchemaObject): Schema[] {
  const whole = (branch: Schema): SchemaObject => ({
    ...dereference(branch, root),
    ...(root.$defs && { $defs: root.$defs }),
  });
  return union.branches.map((branch) => {
    const rivals = union
      .rivalsOf(branch)
      .map(({ schema }) => schema)
      .filter((rival) => !areDisjoint(whole(branch.schema), whole(rival)));
    return rivals.length === 0
      ? branch.schema
      : { allOf: [branch.schema, { not: { anyOf: rivals } }] };
  });
}

/** What both accept, or nothing where they plainly have no value in common. */
function common(a: SchemaObject, b: SchemaObject): SchemaObject[] {
  return [intersect(a, b)].filter((shape) => shape.type?.length !== 0);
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

/** A field that an object both requires and forbids, as an `allOf` with a closed part can. */
export function impossibleField(shape: SchemaObject): string | undefined {
  const fields = fieldsOf(shape);
  return shape.required?.find((name) => !fields.has(name));
}

/** The fields that only `if`, `then`, `else` or `dependentSchemas` describe. */
export function conditionalFieldsOf(shape: SchemaObject, root: SchemaObject): string[] {
  const fields = fieldsOf(shape);
  const names = possibleParts(shape, root).flatMap((part) => [...fieldsOf(part).keys()]);
  return [...new Set(names)].filter((name) => !fields.has(name));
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
