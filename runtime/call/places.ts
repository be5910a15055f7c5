// Reading values by path, and following paths across renames.
import type { Rename } from "../catalog.js";
import { isJsonObject, own, type Json } from "../json.js";
import { EACH, parsePath, type Path } from "../schema/path.js";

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

/** Where the value at `path` goes. The most specific move decides, since each is written in full. */
export function follow(path: Path, moves: readonly Move[]): Path {
  let best: Move | undefined;
  for (const move of moves) {
    if (isUnder(path, move.from) && move.from.length > (best?.from.length ?? -1)) best = move;
  }
  if (best === undefined) return path;
  const { from, to } = best;
  const keys = path.filter((_, index) => from[index] === EACH);
  const moved = to.map((segment) => (segment === EACH ? (keys.shift() ?? EACH) : segment));
  return [...moved, ...path.slice(from.length)];
}
