// Adapters go field by field, so the runtime takes undeclared fields across a step for them.
import { cloneJson } from "../../core/json-copy.js";
import {
  canonicalJson,
  isJsonObject,
  own,
  sameJson,
  setOwn,
  type Json,
  type JsonObject,
} from "../../core/json.js";
import { follow, formatPath, isUnder, keysOf, valueAt, type Path } from "../../core/path.js";
import { findUndeclared, Matcher, type Undeclared } from "../../schema/view/index.js";
import type { Link } from "../link.js";

/** Fields, by their path in the older version, that have no place in the newer one. */
export class Clash {
  constructor(readonly paths: Path[]) {}
}

/** How many fields of an array's items are compared to see whether an adapter reordered them. */
const MOST_COLUMNS = 16;

/** A copy of what the adapter made of `input`, with each of `fields` in its place. */
export function carry(
  link: Link,
  input: JsonObject,
  output: JsonObject,
  fields: Undeclared[],
): JsonObject | Clash {
  const { forward, back, ignores } = link.declared;
  const holders = indexObjects(output);
  const keptOrder = orderCheck(link, input, output);
  const carried = cloneJson(output);

  const place = ({ path, holder, value }: Undeclared): boolean => {
    if (holders.has(holder) || ignores.some((ignored) => isUnder(path, ignored))) return true;
    const target = follow(path, forward);
    const parent = valueAt(carried, target.slice(0, -1));
    if (!isJsonObject(parent)) return false;
    // A declared field that is renamed to this name must not be lost under it.
    const rival = valueAt(input, follow(target, back));
    if (rival !== undefined && !sameJson(rival, value)) return false;
    const name = String(target.at(-1));
    const written = own(parent, name);
    if (written !== undefined) return sameJson(written, value);
    setOwn(parent, name, value);
    return keptOrder(path);
  };

  const lost = fields.filter((field) => !place(field));
  return lost.length === 0 ? carried : new Clash(lost.map(({ path }) => path));
}

/**
 * The undeclared fields of `input`, if they are why the newer version refuses `output`. `returned` is
 * what the adapter itself made.
 */
export function findRefused(
  link: Link,
  input: JsonObject,
  output: JsonObject,
  returned: JsonObject,
): Clash | undefined {
  const holders = indexObjects(returned);
  const arrived = new Map<string, { path: Path; target: Path }>();
  for (const { path, holder, value } of findUndeclared(link.from.prepared.shape, input, true) ??
    []) {
    const moved = holders.get(holder);
    const target = moved ? [...moved, ...path.slice(-1)] : follow(path, link.declared.forward);
    if (sameJson(valueAt(output, target), value)) arrived.set(formatPath(target), { path, target });
  }
  if (arrived.size === 0) return undefined;

  const { shape, accepts } = link.to.prepared;
  const blamed = new Matcher(shape.root)
    .faults(shape.root, output)
    .flatMap(({ path }) =>
      path.flatMap((_, index) => arrived.get(formatPath(path.slice(0, index + 1))) ?? []),
    );
  if (blamed.length > 0) return new Clash([...new Set(blamed)].map(({ path }) => path));

  const without = cloneJson(output);
  for (const { target } of arrived.values()) {
    const parent = valueAt(without, target.slice(0, -1));
    if (isJsonObject(parent)) delete parent[String(target.at(-1))];
  }
  return accepts(without) ? new Clash([...arrived.values()].map(({ path }) => path)) : undefined;
}

/** Where each object is. One that an adapter passed on whole still has all of its fields. */
function indexObjects(
  value: Json,
  path: Path = [],
  index = new Map<Json, Path>(),
): Map<Json, Path> {
  if (isJsonObject(value)) index.set(value, path);
  for (const key of keysOf(value)) {
    const child = valueAt(value, [key]);
    if (typeof child === "object" && child !== null) indexObjects(child, [...path, key], index);
  }
  return index;
}

/** An index leads to the same item only in an array that was neither filtered nor reordered. */
function orderCheck(link: Link, input: Json, output: Json): (path: Path) => boolean {
  const verdicts = new Map<Json | undefined, boolean>();
  const isKept = (path: Path): boolean => {
    const before = valueAt(input, path);
    const verdict =
      verdicts.get(before) ??
      sameOrder(before, valueAt(output, follow(path, link.declared.forward)));
    verdicts.set(before, verdict);
    return verdict;
  };
  return (path) =>
    path.every((key, index) => typeof key !== "number" || isKept(path.slice(0, index)));
}

/** Reordered items show as a field whose values are the old ones, in another order. */
export function sameOrder(before: Json | undefined, after: Json | undefined): boolean {
  if (!Array.isArray(before) || !Array.isArray(after)) return true;
  if (before.length !== after.length) return false;
  const old = columnsOf(before);
  const ordered = new Set(old.map((column) => column.join()));
  const sorted = new Set(old.map((column) => column.toSorted().join()));
  return columnsOf(after).every(
    (column) => ordered.has(column.join()) || !sorted.has(column.toSorted().join()),
  );
}

function columnsOf(items: Json[]): string[][] {
  const names = new Set(items.flatMap((item) => [...keysOf(item)]));
  return [...names]
    .slice(0, MOST_COLUMNS)
    .map((name) => items.map((item) => canonicalJson(valueAt(item, [name]))));
}
