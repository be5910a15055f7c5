// An open object accepts any key, so it would accept a field's old name and do nothing with it.
import type { JsonObject } from "../../core/json.js";
import {
  follow,
  formatPath,
  isUnder,
  moved,
  placesOf,
  samePath,
  type Move,
  type Path,
} from "../../core/path.js";
import { nameOf } from "../../core/text.js";
import type { Explanation } from "../explain/explain.js";
import { sendInstead } from "../explain/send-instead.js";
import type { LinkedVersion } from "../version.js";
import { changesOf, type Changes } from "./changes.js";
import { atEveryLevel } from "./recursion.js";
import { TypedValue } from "./typed-value.js";

/** Where a caller of this version would put a field that is gone, and where it is now, if anywhere. */
type OldName = { from: Path; to: Path | undefined };

/** The steps that lead to a version. A `LinkedVersion` is one of these. */
export type History = {
  arrivals: readonly {
    from: History;
    declared: { renames: Move[]; drops: { path: Path }[]; ignores: Path[] };
  }[];
};

/** The names that steps before `version` renamed or dropped, as `renames` and `drops` in its paths. */
export function oldNamesOf(version: LinkedVersion): Changes | undefined {
  if (!version.prepared.isOpen) return undefined;
  const names = collectOldNames(version);
  if (names.length === 0) return undefined;
  const renames = names.flatMap(({ from, to }) => (to ? [{ from, to }] : []));
  const drops = names.flatMap(({ from, to }) => (to ? [] : [{ path: from }]));
  return changesOf(renames, { drops });
}

/** Where a name has gone more than once, the latest step says what became of it. */
export function collectOldNames({ arrivals }: History): OldName[] {
  const names = arrivals.flatMap(({ declared, from: older }): OldName[] => {
    const { renames, drops, ignores } = declared;
    const gone = [...drops.map(({ path }) => path), ...ignores];
    const current = (path: Path | undefined): Path | undefined =>
      path && !gone.some((dropped) => isUnder(path, dropped)) ? moved(path, renames) : undefined;
    return [
      ...renames.map(({ from }) => ({ from, to: from })),
      ...gone.map((from) => ({ from, to: undefined })),
      ...collectOldNames(older),
    ].map(({ from, to }) => ({ from: underNewParent(from, renames), to: current(to) }));
  });
  const latest = new Map(names.toReversed().map((name) => [formatPath(name.from), name]));
  return [...latest.values()].filter(({ from, to }) => !to || !samePath(from, to)).reverse();
}

function underNewParent(path: Path, renames: Move[]): Path {
  return [...moved(path.slice(0, -1), renames), ...path.slice(-1)];
}

/** The old names in a valid call. One that this version declares, or that is a map's key, is not. */
export function findOldNames(
  version: LinkedVersion,
  oldNames: Changes,
  args: JsonObject,
): Explanation[] {
  const { shape } = version.prepared;
  const found: Explanation[] = [];
  let call: TypedValue | undefined;
  const search = (pattern: Path, rename?: Move): void => {
    const [first] = pattern;
    if (typeof first === "string" && !Object.hasOwn(args, first)) return;
    for (const path of placesOf(args, pattern)) {
      call ??= new TypedValue(shape, args);
      if (call.kindOf(path) !== "undeclared" || isInFreeForm(call, path)) continue;
      const now = rename && follow(path, [rename]);
      found.push(
        explainOldName(version, path, now && call.kindOf(now) === "field" ? now : undefined),
      );
    }
  };
  for (const { renames, drops } of atEveryLevel(oldNames, shape, args)) {
    for (const rename of renames) search(rename.from, rename);
    for (const { path } of drops) search(path);
  }
  return found;
}

/** Whether the key is in a field such as `meta: { type: "object" }`, whose keys are the caller's. */
function isInFreeForm(call: TypedValue, path: Path): boolean {
  const depth = path.findIndex(
    (_, index) => call.kindOf(path.slice(0, index + 1)) === "undeclared",
  );
  return depth > 0 && !call.shapeAt(path.slice(0, depth)).hasProperties;
}

function explainOldName(version: LinkedVersion, path: Path, now: Path | undefined): Explanation {
  const name = nameOf(path);
  return now === undefined
    ? { path, message: `${name} is no longer supported.`, remedy: `Leave out ${name}.` }
    : {
        path,
        message: `${name} is not a field in this version, which calls it ${nameOf(now)}.`,
        remedy: sendInstead(now, path, version),
      };
}
