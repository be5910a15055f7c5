// Objects and arrays to try for a shape. The builder keeps those that fit.
import { sameJson, type Json } from "../../../runtime/core/json.js";
import type { Schema } from "../../../runtime/core/schema-types.js";
import {
  fieldNames,
  fieldTerm,
  itemTerm,
  keyTerm,
  knownNames,
  requiredNames,
  tupleLength,
  type Key,
} from "../prover/children.js";
import { isMap } from "../prover/declared.js";
import { distinct, sizeOf, type Shape, type Term } from "../prover/shape.js";
import { find, limited } from "./limited.js";
import type { Builder, Position } from "./values.js";

const LONGEST_LIST = 2000;
/** How many other values of one field or item are tried when the first does not suit the whole. */
const ALTERNATIVES = 8;

type Fields = Map<string, Json>;

function below(position: Position, key: Key): Position {
  return { ...position, path: [...position.path, key], fill: Math.max(0, position.fill - 1) };
}

/** Names for fields that a map or a free-form object does not list. */
export function* freshKeys(builder: Builder, shape: Shape): Generator<string> {
  const taken = knownNames(builder.space, shape);
  const patterns = shape.parts.flatMap(({ patternProperties = {} }) =>
    Object.keys(patternProperties),
  );
  for (const hint of [...patterns.map((pattern): Schema => ({ pattern })), true]) {
    const term = { declared: [], plain: [...keyTerm(shape).plain, hint] };
    for (const key of limited(builder.ofTerm(term, { path: ["key"], fill: 0, within: [] }), 20)) {
      if (typeof key === "string" && !taken.includes(key)) yield key;
    }
  }
}

export function* objectCandidates(
  builder: Builder,
  shape: Shape,
  position: Position,
): Generator<Json> {
  const { space } = builder;
  const { least, most } = sizeOf(shape);
  const names = knownNames(space, shape);
  const valuesOf = (name: string): Iterable<Json> =>
    builder.ofTerm(fieldTerm(space, shape, name), below(position, name));
  const ordered = (fields: Fields): Json => {
    const positions = new Map(
      distinct([...names, ...fields.keys()]).map((name, index) => [name, index]),
    );
    return Object.fromEntries(
      [...fields].toSorted(([a], [b]) => (positions.get(a) ?? 0) - (positions.get(b) ?? 0)),
    );
  };

  /** With `added` and all that is then required, or nothing if one of them can have no value. */
  function extend(fields: Fields, added: string[]): Fields | undefined {
    const extended = new Map(fields);
    for (const name of requiredNames(shape, added).filter((needed) => !fields.has(needed))) {
      const [value] = valuesOf(name);
      if (value === undefined) return undefined;
      extended.set(name, value);
    }
    return extended.size > most ? undefined : extended;
  }

  function* spareNames(): Generator<string> {
    yield* names;
    yield* freshKeys(builder, shape);
    for (let count = 1; count <= Math.min(least, LONGEST_LIST); count += 1) yield `key${count}`;
  }

  const required = extend(new Map(), []);
  if (required === undefined) return;
  let base = required;
  for (const name of base.size < least ? spareNames() : []) {
    base = extend(base, [name]) ?? base;
    if (base.size >= least) break;
  }

  if (position.fill > 0) {
    const takesOthers =
      isMap(shape) ||
      fieldNames(shape).length === 0 ||
      shape.parts.some((part) => part.patternProperties !== undefined && part !== shape.closing);
    const mayRefuse = shape.excluded.length + shape.opaque.length > 0;
    let full = base;
    const listsKeys = names.length > 0 && fieldNames(shape).length === 0;
    const others = takesOthers ? limited(listsKeys ? names : freshKeys(builder, shape), 1) : [];
    for (const name of [...fieldNames(shape), ...others]) {
      if (!builder.hasRoom) break;
      const fuller = extend(full, [name]);
      if (fuller !== undefined && (!mayRefuse || space.admits(shape, ordered(fuller))))
        full = fuller;
    }
    yield ordered(full);
  }
  yield ordered(base);

  for (const name of limited(spareNames(), names.length + ALTERNATIVES)) {
    const present = extend(base, [name]);
    if (present === undefined) continue;
    for (const value of varied(builder, fieldTerm(space, shape, name), below(position, name))) {
      yield ordered(new Map(present).set(name, value));
    }
  }
}

/** Values from each branch of a term in turn, so that one long branch does not hide the others. */
function* varied(builder: Builder, term: Term, position: Position): Generator<Json> {
  yield* limited(builder.ofTerm(term, position), ALTERNATIVES);
  for (const shape of builder.space.shapes(term).slice(1, ALTERNATIVES)) {
    const branch = { ...term, plain: [...term.plain, { type: shape.kind }] };
    yield* limited(builder.ofTerm(branch, position), 1);
  }
}

export function* arrayCandidates(
  builder: Builder,
  shape: Shape,
  position: Position,
): Generator<Json> {
  const { least, most } = sizeOf(shape);
  const needed = shape.parts.flatMap(({ contains, minContains = 1 }) =>
    contains === undefined
      ? []
      : Array.from({ length: Math.min(minContains, LONGEST_LIST) }, () => contains),
  );
  const shortest = Math.max(least, needed.length);
  if (shortest > LONGEST_LIST) return;
  const unique = shape.parts.some((part) => part.uniqueItems === true);

  /** The last items are those that `contains` asks for. */
  function build(length: number): Json[] | undefined {
    const items: Json[] = [];
    const isUsable = (value: Json): boolean =>
      !unique || !items.some((used) => sameJson(used, value));
    for (let index = 0; index < length; index += 1) {
      const term = itemTerm(shape, index);
      const wanted = { ...term, plain: [...term.plain, needed[length - 1 - index] ?? true] };
      const item = find(builder.ofTerm(wanted, below(position, index)), isUsable);
      if (item === undefined) return undefined;
      items.push(item);
    }
    return items;
  }

  const full =
    position.fill > 0 && builder.hasRoom
      ? [Math.max(tupleLength(shape), position.path.length > 1 ? 1 : 2), 1]
      : [];
  const lengths = [
    ...full,
    shortest,
    shortest + 1,
    shortest + 2,
    tupleLength(shape) + Math.max(1, needed.length),
  ];
  for (const length of distinct(lengths).filter((count) => count >= shortest && count <= most)) {
    const items = build(length);
    if (items === undefined) continue;
    yield items;
    const [first] = items;
    if (first === undefined) continue;
    yield items.map(() => first);
    for (const last of varied(builder, itemTerm(shape, length - 1), below(position, length - 1)))
      yield items.with(-1, last);
  }
}
