// A step's `changes`, resolved and turned to face the way in which the adapter runs.
import type { Json } from "../../runtime/core/json.js";
import { isBeneath, startsWith, type Path } from "../../runtime/core/path.js";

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

/** Whether anything was declared about what lies within this pair of places. */
export function touches({ moves, fills, values, drops }: Intent, from: Path, to: Path): boolean {
  return (
    moves.some((move) => isBeneath(move.from, from) || isBeneath(move.to, to)) ||
    fills.some(({ path }) => isBeneath(path, to)) ||
    values.some(({ path }) => startsWith(path, to)) ||
    drops.some(({ path }) => isBeneath(path, from))
  );
}
