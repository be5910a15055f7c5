// In a recursive schema, a change that is declared at the first level applies at every level.
import { isJsonObject, type Json } from "../../core/json.js";
import {
  follow,
  formatPath,
  isWithin,
  keysOf,
  valueAt,
  type Move,
  type Path,
} from "../../core/path.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { Matcher, possibleParts, type Shape } from "../../schema/view/index.js";
import { sourcePaths, targetPaths, type Changes } from "./changes.js";

type Levels = [first: Changes, ...deeper: Changes[]];

/** A place in a value, and the place at the first level that it repeats. */
type Position = {
  path: Path;
  firstLevel: Path;
  changes: Changes;
  /** The enclosing objects that have changes within them, by their fields' names. */
  enclosing: ReadonlyMap<string, Path>;
};

/**
 * `changes`, then a copy for each deeper level that `value` has. With `renamed("a", "b")` on a tree,
 * `{ kids: [{ a: 1 }] }` adds the rename of `kids[0].a` to `kids[0].b`.
 */
export function atEveryLevel(changes: Changes, root: Shape, value: Json): Levels {
  const levels: Levels = [changes];
  if (!mayRecur(root.root)) return levels;
  const matcher = new Matcher(root.root, true);

  const visit = (shape: Shape, part: Json | undefined, position: Position): void => {
    if (typeof part !== "object" || part === null) return;
    const here = isJsonObject(part) ? enter(shape, position) : position;
    const chosen = shape.choose(part, matcher);
    for (const key of keysOf(part)) {
      const child = valueAt(part, [key]);
      if (typeof child !== "object") continue;
      visit(typeof key === "number" ? chosen.item(key) : chosen.field(key), child, {
        ...here,
        path: [...here.path, key],
        firstLevel: [...here.firstLevel, key],
      });
    }
  };

  const enter = (shape: Shape, position: Position): Position => {
    const { path, firstLevel, enclosing } = position;
    const { names, isDefinition } = outlineOf(shape);
    if (hasChangesWithin(changes, firstLevel)) {
      return { ...position, enclosing: new Map(enclosing).set(names, firstLevel) };
    }
    const repeated = isDefinition ? enclosing.get(names) : undefined;
    const move = { from: path, to: follow(path, position.changes.forward) };
    const level = repeated && rebase(changes, repeated, move);
    if (repeated === undefined || level === undefined) return position;
    levels.push(level);
    return { path, firstLevel: repeated, changes: level, enclosing };
  };

  visit(root, value, { path: [], firstLevel: [], changes, enclosing: new Map() });
  return levels;
}

/** Finds the changes of the deepest level that encloses a place. `levels` are from `atEveryLevel`. */
export function levelFinder([first, ...deeper]: Levels): (place: Path) => Changes {
  const byPlace = new Map(deeper.map((level) => [formatPath(level.forward[0]?.from ?? []), level]));
  return (place) => {
    for (let depth = byPlace.size === 0 ? 0 : place.length - 1; depth > 0; depth -= 1) {
      const level = byPlace.get(formatPath(place.slice(0, depth)));
      if (level !== undefined) return level;
    }
    return first;
  };
}

const recursive = new WeakMap<SchemaObject, boolean>();

/** A cycle needs a definition that holds a reference. */
export function mayRecur(root: SchemaObject): boolean {
  if (root.$defs === undefined) return false;
  const may = recursive.get(root) ?? JSON.stringify(root.$defs).includes('"$ref"');
  recursive.set(root, may);
  return may;
}

type Outline = { names: string; isDefinition: boolean };

const outlines = new WeakMap<Shape, Outline>();

/** The first level may be a copy of the definition, so levels are recognised by their fields' names. */
function outlineOf(shape: Shape): Outline {
  const known = outlines.get(shape);
  if (known !== undefined) return known;
  const parts = possibleParts({ allOf: shape.parts }, shape.root);
  const names = new Set(parts.flatMap(({ properties = {} }) => Object.keys(properties)));
  const definitions = new Set<Schema>(Object.values(shape.root.$defs ?? {}));
  const isDefinition = parts.some((part) => definitions.has(part));
  const outline = { names: JSON.stringify([...names].sort()), isDefinition };
  outlines.set(shape, outline);
  return outline;
}

function hasChangesWithin(changes: Changes, place: Path): boolean {
  const target = follow(place, changes.forward);
  return (
    sourcePaths(changes).some((path) => isWithin(path, place)) ||
    targetPaths(changes).some((path) => isWithin(path, target))
  );
}

/** The changes within `source`, moved to `level`. None, if a field moves into or out of `source`. */
function rebase(changes: Changes, source: Path, level: Move): Changes | undefined {
  const target = follow(source, changes.forward);
  const crosses = ({ from, to }: Move): boolean => isWithin(from, source) !== isWithin(to, target);
  if (changes.renames.some(crosses)) return undefined;
  const below = (old: Path, base: Path) => (path: Path) =>
    isWithin(path, old) ? [[...base, ...path.slice(old.length)]] : [];
  const [inSource, inTarget] = [below(source, level.from), below(target, level.to)];
  const each = <T extends { path: Path }>(all: T[], place: typeof inSource): T[] =>
    all.flatMap((change) => place(change.path).map((path) => ({ ...change, path })));
  const renames = changes.renames.flatMap((move) =>
    inSource(move.from).flatMap((from) => inTarget(move.to).map((to) => ({ from, to }))),
  );
  const forward = [level, ...renames];
  return {
    renames,
    forward,
    back: forward.map(({ from, to }) => ({ from: to, to: from })),
    backfills: each(changes.backfills, inTarget),
    values: each(changes.values, inSource),
    drops: each(changes.drops, inSource),
    ignores: changes.ignores.flatMap(inSource),
    converts: changes.converts.flatMap((path) => (path.length === 0 ? [path] : inSource(path))),
  };
}
