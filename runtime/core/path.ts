// Paths into a JSON value: their syntax, reading values by them, and following them across renames.
import type { Rename } from "./catalog.js";
import { isJsonObject, own, setOwn, type Json } from "./json.js";

/** Stands for every item of an array, or every value of a map. Written `[]`. */
export const EACH: unique symbol = Symbol("each");

/** A place in a value: a field name, an index, or `EACH`. The root is the empty path. */
export type Path = readonly (string | number | typeof EACH)[];

const SEGMENT = /\[\]|\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]|(?:^|(?<!^)\.)([^.[\]]+)/gy;

/** Reads `filter.tags[].name`; a name with dots or brackets is written `["a.b"]`. */
export function parsePath(text: string): Path | undefined {
  const matches = [...text.matchAll(SEGMENT)];
  if (matches.map(([whole]) => whole).join("") !== text) return undefined;
  try {
    return matches.map(([, index, quoted, name]) => {
      if (quoted !== undefined) return String(JSON.parse(quoted));
      return index === undefined ? (name ?? EACH) : Number(index);
    });
  } catch {
    return undefined;
  }
}

export function formatPath(path: Path): string {
  return path
    .map((segment, position) => {
      if (segment === EACH) return "[]";
      if (typeof segment === "number") return `[${segment}]`;
      if (!/^[^.[\]]+$/.test(segment)) return `[${JSON.stringify(segment)}]`;
      return position === 0 ? segment : `.${segment}`;
    })
    .join("");
}

/** The path that stands for this place in every item of its lists: `tags[].id` for `tags[2].id`. */
export function inEveryItem(path: Path): Path {
  return path.map((key) => (typeof key === "number" ? EACH : key));
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((segment, index) => segment === path[index]);
}

export function samePath(a: Path, b: Path): boolean {
  return a.length === b.length && startsWith(a, b);
}

/** Whether `path` lies strictly inside `parent`. */
export function isBeneath(path: Path, parent: Path): boolean {
  return path.length > parent.length && startsWith(path, parent);
}

/** A `Rename`, parsed. */
export type Move = { from: Path; to: Path };

export function readPath(text: string): Path {
  const path = parsePath(text);
  if (path === undefined)
    throw new Error(`${JSON.stringify(text)} is not a path. Run toolpin gen.`);
  return path;
}

export function readMoves(renames: readonly Rename[] = []): Move[] {
  return renames.map(({ from, to }) => ({ from: readPath(from), to: readPath(to) }));
}

export function valueAt(value: Json | undefined, path: Path): Json | undefined {
  let found = value;
  for (const key of path) {
    if (typeof key === "string") found = isJsonObject(found) ? own(found, key) : undefined;
    else found = key !== EACH && Array.isArray(found) ? found[key] : undefined;
  }
  return found;
}

/** Writes `value` at `path`, or with `undefined` removes what is there. Does nothing if the parent is absent. */
export function setAt(root: Json, path: Path, value: Json | undefined): void {
  const [parent, key] = [valueAt(root, path.slice(0, -1)), path.at(-1)];
  if (typeof key === "string" && isJsonObject(parent)) {
    if (value === undefined) delete parent[key];
    else setOwn(parent, key, value);
  } else if (typeof key === "number" && Array.isArray(parent)) {
    parent.splice(key, 1, ...(value === undefined ? [] : [value]));
  }
}

/** `setAt` on a copy, which shares all that is not on the way to `path`. */
export function withValueAt(root: Json, path: Path, value: Json | undefined): Json {
  const [key, ...rest] = path;
  if (key === undefined) return value ?? null;
  const copy = Array.isArray(root) ? [...root] : isJsonObject(root) ? { ...root } : root;
  const child = rest.length === 0 ? value : withValueAt(valueAt(root, [key]) ?? null, rest, value);
  setAt(copy, [key], child);
  return copy;
}

/** The places in `value` that hold something and that `pattern`, with its `EACH`, stands for. */
export function* placesOf(value: Json | undefined, pattern: Path, at: Path = []): Generator<Path> {
  if (value === undefined) return;
  const segment = pattern[at.length];
  if (segment === undefined) return yield at;
  for (const key of segment === EACH ? keysOf(value) : [segment]) {
    yield* placesOf(valueAt(value, [key]), pattern, [...at, key]);
  }
}

export function keysOf(value: Json): Iterable<string | number> {
  if (Array.isArray(value)) return value.keys();
  return isJsonObject(value) ? Object.keys(value) : [];
}

/** Whether `path` is at or below a place that `pattern` stands for. */
export function isUnder(path: Path, pattern: Path): boolean {
  return (
    pattern.length <= path.length &&
    pattern.every((segment, index) => segment === EACH || segment === path[index])
  );
}

/** Whether `pattern` stands for something strictly inside `place`, as `tags[].id` does for `tags[2]`. */
export function isWithin(pattern: Path, place: Path): boolean {
  return pattern.length > place.length && isUnder(place, pattern.slice(0, place.length));
}

export function reversed<M extends Move>(moves: readonly M[]): M[] {
  return moves.map((move) => ({ ...move, from: move.to, to: move.from }));
}

/**
 * Where the value at `path` goes: `tags[].id` to `labels[].id` sends `tags[2].id` to `labels[2].id`.
 * The most specific move decides, since each move is written in full.
 */
export function follow(path: Path, moves: readonly Move[]): Path {
  return applyMove(path, moves, isUnder);
}

function applyMove(path: Path, moves: readonly Move[], covers: typeof isUnder): Path {
  let best: Move | undefined;
  for (const move of moves) {
    if (covers(path, move.from) && move.from.length > (best?.from.length ?? -1)) best = move;
  }
  if (best === undefined) return path;
  const { from, to } = best;
  const keys = path.filter((_, index) => from[index] === EACH);
  const start = to.map((segment) => (segment === EACH ? (keys.shift() ?? EACH) : segment));
  return [...start, ...path.slice(from.length)];
}

/** `follow` for a path in a schema, where `[]` does not stand for a declared field. */
export function moved(path: Path, moves: readonly Move[]): Path {
  return applyMove(path, moves, startsWith);
}

/** Where the schema's field at `path` goes; nowhere, if another field takes that place. */
export function destinationOf(path: Path, moves: readonly Move[]): Path | undefined {
  const destination = moved(path, moves);
  return samePath(moved(destination, reversed(moves)), path) ? destination : undefined;
}

/** Where the schema's field at `path` came from; nowhere, if that place went to another field. */
export function originOf(path: Path, moves: readonly Move[]): Path | undefined {
  return destinationOf(path, reversed(moves));
}
