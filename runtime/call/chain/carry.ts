// Adapters go field by field, so the runtime takes undeclared fields across a step for them.
import { cloneJson } from "../../core/json-copy.js";
import {
  canonicalJson,
  isJsonObject,
  sameJson,
  type Json,
  type JsonObject,
} from "../../core/json.js";
import { follow, formatPath, isUnder, keysOf, setAt, valueAt, type Path } from "../../core/path.js";
import { findUndeclared, Matcher, type Undeclared } from "../../schema/view/index.js";
import { atEveryLevel, levelFinder } from "../changes/recursion.js";
import { TypedValue } from "../changes/typed-value.js";
import type { Direction, Link } from "../link.js";

/** Keys, by their path in what the adapter was given, that have no place in the other version. */
export class Clash {
  constructor(readonly paths: Path[]) {}
}

/** How many fields of an array's items are compared to see whether an adapter reordered them. */
const MOST_COLUMNS = 16;

/**
 * What becomes of an undeclared field: the adapter `kept` it, its place is `free`, it has `no place`
 * since its parent is gone or has moved, or another value has `taken` its place.
 */
type Placement = Undeclared & {
  target: Path;
  state: "kept" | "free" | "no place" | "taken";
  /** Whether the other version declares a field there. */
  becomesField: boolean;
};

/** A copy of what the adapter made of `input`, with each of `fields` in its place. */
export function carryArguments(
  calls: Direction,
  input: JsonObject,
  output: JsonObject,
  fields: Undeclared[],
): JsonObject | Clash {
  const placements = findPlacements(calls, input, output, fields);
  const lost = placements.filter(({ state }) => state === "no place" || state === "taken");
  return lost.length > 0 ? clashOf(lost) : withFields(output, placements);
}

/**
 * The same for a result. The tool has run by now, so a key that the older version has no room for is
 * left out, as a newly declared field would be. Only a key that it would misread fails the call.
 */
export function carryResult(
  results: Direction,
  input: JsonObject,
  output: JsonObject,
  fields: Undeclared[],
): JsonObject | Clash {
  const { target, targetAccepts } = results;
  const older = new TypedValue(target, output);
  const placements = findPlacements(results, input, output, fields, { overridesBackfills: true });
  const taken = placements.filter(({ state }) => state === "taken");
  if (taken.length > 0) return clashOf(taken);
  const free = placements.filter(
    (field) =>
      field.state === "free" && (field.becomesField || older.allows(field.target, field.value)),
  );
  if (free.length === 0) return output;
  const declared = free.filter(({ becomesField }) => becomesField);
  for (const some of [free, declared]) {
    const carried = withFields(output, some);
    if (some.length === 0 || targetAccepts(carried)) return carried;
  }
  return clashOf(declared);
}

function findPlacements(
  { source, target: targetShape, changes, isDerived }: Direction,
  input: JsonObject,
  output: JsonObject,
  fields: Undeclared[],
  { overridesBackfills = false } = {},
): Placement[] {
  const changesAt = levelFinder(atEveryLevel(changes, source, input));
  const targetOf = (path: Path): Path => follow(path, changesAt(path).forward);
  const [given, returned] = [new TypedValue(source, input), new TypedValue(targetShape, output)];
  const holders = indexObjects(output);
  const keptOrder = orderCheck(targetOf, input, output);

  const stateOf = ({ path, holder, value }: Undeclared, target: Path): Placement["state"] => {
    if (holders.has(holder)) return "kept";
    const { back, backfills } = changesAt(path);
    if (!isJsonObject(returned.at(target.slice(0, -1)))) return "no place";
    const written = returned.at(target);
    if (written === undefined) return keptOrder(path) ? "free" : "no place";
    // A declared field that is renamed to this name must not be lost under it.
    const rival = given.at(follow(target, back));
    if (rival !== undefined && !sameJson(rival, value)) return "taken";
    if (sameJson(written, value)) return "kept";
    if (!keptOrder(path)) return "no place";
    const isBackfill = backfills.some(
      (fill) => isUnder(target, fill.path) && sameJson(fill.value, written),
    );
    return overridesBackfills && isBackfill ? "free" : "taken";
  };

  return fields
    .filter(({ path }) => !changesAt(path).ignores.some((ignored) => isUnder(path, ignored)))
    .map((field) => {
      const target = targetOf(field.path);
      const state = stateOf(field, target);
      const becomesField = state !== "no place" && returned.kindOf(target) === "field";
      // A map's entry already means something, so only a person's adapter may make it a field.
      const isMisread =
        becomesField && (isDerived || state !== "kept") && given.kindOf(field.path) === "entry";
      return { ...field, target, state: isMisread ? "taken" : state, becomesField };
    });
}

function withFields(output: JsonObject, placements: Placement[]): JsonObject {
  const carried = cloneJson(output);
  for (const { target, value, state } of placements) {
    if (state === "free") setAt(carried, target, value);
  }
  return carried;
}

function clashOf(placements: Placement[]): Clash {
  return new Clash(placements.map(({ path }) => path));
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
  for (const { target } of arrived.values()) setAt(without, target, undefined);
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
export function orderCheck(
  targetOf: (path: Path) => Path,
  input: Json,
  output: Json,
): (path: Path) => boolean {
  const verdicts = new Map<Json | undefined, boolean>();
  const isKept = (path: Path): boolean => {
    const before = valueAt(input, path);
    const verdict = verdicts.get(before) ?? sameOrder(before, valueAt(output, targetOf(path)));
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
