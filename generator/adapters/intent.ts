// A step's `changes`, resolved and turned to face the way in which the adapter runs.
import type { Json } from "../../runtime/core/json.js";
import { samePath, startsWith, type Path } from "../../runtime/core/path.js";

export type Move = {
  from: Path;
  to: Path;
  /** It leads into or out of a list, a map or a union, so only a person can write it. */
  manual?: boolean;
};

/** `from` and `drops` are paths in what the adapter is given; the rest, in what it returns. */
export type Intent = {
  moves: Move[];
  fills: { path: Path; value: Json }[];
  values: { path: Path; pairs: [from: Json, to: Json][] }[];
  drops: { path: Path; ignore: boolean }[];
};

export function isBeneath(path: Path, parent: Path): boolean {
  return path.length > parent.length && startsWith(path, parent);
}

export function reversed(moves: Move[]): Move[] {
  return moves.map((move) => ({ ...move, from: move.to, to: move.from }));
}

/** A path as the move of its nearest moved ancestor, or of itself, leaves it. */
export function moved(path: Path, moves: Move[]): Path {
  const [nearest] = moves
    .filter(({ from }) => startsWith(path, from))
    .toSorted((a, b) => b.from.length - a.from.length);
  return nearest ? [...nearest.to, ...path.slice(nearest.from.length)] : path;
}

/** Where the value at `path` goes; nowhere, if another value takes that place. */
export function destinationOf(path: Path, moves: Move[]): Path | undefined {
  const destination = moved(path, moves);
  return samePath(moved(destination, reversed(moves)), path) ? destination : undefined;
}

export function originOf(path: Path, moves: Move[]): Path | undefined {
  return destinationOf(path, reversed(moves));
}

/** Whether anything was declared about what lies within this pair of places. */
export function touches({ moves, fills, values, drops }: Intent, from: Path, to: Path): boolean {
  return (
    moves.some((move) => isBeneath(move.from, from) || isBeneath(move.to, to)) ||
    fills.some(({ path }) => isBeneath(path, to)) ||
    values.some(({ path }) => startsWith(path, to)) ||
    drops.some(({ path }) => isBeneath(path, from))
  );
}
