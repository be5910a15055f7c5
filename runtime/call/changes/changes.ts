// What a step declares, parsed and turned to face the way in which its adapter runs.
import type { Step, ValueRenames } from "../../core/catalog.js";
import type { Json } from "../../core/json.js";
import { moved, readMoves, readPath, reversed, type Move, type Path } from "../../core/path.js";

/** `backfills` are at paths in what the adapter returns; the rest, in what it is given. */
export type Changes = {
  renames: Move[];
  /** What a path is followed along: the renames and, deep in a recursive value, that level's own move. */
  forward: Move[];
  back: Move[];
  backfills: { path: Path; value: Json }[];
  values: { path: Path; renamed: Map<Json, Json> }[];
  drops: { path: Path; as?: Json; default?: Json }[];
  ignores: Path[];
  /** Values whose meaning changes. The empty path stands for all of them. */
  converts: Path[];
};

export function changesOf(renames: Move[], others: Partial<Changes> = {}): Changes {
  const none = { backfills: [], values: [], drops: [], ignores: [], converts: [] };
  return { renames, forward: renames, back: reversed(renames), ...none, ...others };
}

export function readCallChanges(step: Step): Changes {
  const { backfills = [], values = [], drops = [], ignores = [], converts = [] } = step;
  return changesOf(readMoves(step.renames), {
    backfills: backfills.map(withParsedPath),
    values: values.map(({ path, pairs }) => ({ path: readPath(path), renamed: new Map(pairs) })),
    drops: drops.map(withParsedPath),
    ignores: ignores.map(readPath),
    converts: step.changesMeaning ? [[]] : converts.map(readPath),
  });
}

export function readResultChanges({ output = {}, changesMeaning }: Step): Changes {
  const { backfills = [], values = [], converts = [] } = output;
  const upward = readMoves(output.renames);
  return changesOf(reversed(upward), {
    backfills: backfills.map(withParsedPath),
    values: values.map(({ path, pairs }) => ({
      path: moved(readPath(path), upward),
      renamed: olderValues(pairs),
    })),
    converts: changesMeaning ? [[]] : converts.map(readPath),
  });
}

function withParsedPath<T extends { path: string }>(change: T): Omit<T, "path"> & { path: Path } {
  return { ...change, path: readPath(change.path) };
}

/** Where several older values became one, the adapter chooses among them, so that one is left out. */
function olderValues(pairs: ValueRenames["pairs"]): Map<Json, Json> {
  const older = new Map(pairs.map(([from, to]) => [to, from]));
  for (const [from, to] of pairs) if (older.get(to) !== from) older.delete(to);
  return older;
}

/** The paths that changes name in what the adapter is given. */
export function sourcePaths({ renames, values, drops, ignores, converts }: Changes): Path[] {
  return [
    ...renames.map(({ from }) => from),
    ...[...values, ...drops].map(({ path }) => path),
    ...ignores,
    ...converts,
  ];
}

/** The paths that changes name in what the adapter returns. */
export function targetPaths({ renames, backfills }: Changes): Path[] {
  return [...renames.map(({ to }) => to), ...backfills.map(({ path }) => path)];
}
