// Changes of unit that comparing one step's matching fields does not show.
import {
  destinationOf,
  originOf,
  parsePath,
  readPath,
  samePath,
  type Move,
  type Path,
} from "../../runtime/core/path.js";
import type { Side } from "../analysis/diff/finding.js";
import { likelyRenames } from "../analysis/diff/renames.js";
import type { Step, Version } from "../project/model.js";
import { describedUnitChange, hasAnyUnit } from "./described-units.js";
import { fieldsAt, unitChangeAt, type IndexedField } from "./field-index.js";
import type { Intent, Question } from "./intent.js";
import { Wording } from "./messages.js";

/**
 * Where a number's unit was last stated, if the step's older version leaves it unsaid. Otherwise
 * "in seconds", then no unit, then "in milliseconds" would pass as two rewordings.
 */
export function lastStatedUnit(
  { tool, from }: Step,
  side: Side,
  start: Path,
  states: (version: Version, side: Side, path: Path) => boolean = hasOwnUnit,
): { version: Version; path: Path } | undefined {
  let path: Path | undefined = start;
  for (const version of tool.versions.filter(({ number }) => number <= from.number).reverse()) {
    const root = version[side];
    if (root === undefined || path === undefined) return undefined;
    const here: Path = path;
    const numbers = fieldsAt(root, here).filter(({ isNumber }) => isNumber);
    if (numbers.length === 0) return undefined;
    if (states(version, side, here)) return version === from ? undefined : { version, path };
    const changes = version.changes.filter((change) => change.side === side);
    const isConverted = changes.some(
      (change) => change.kind === "converted" && samePath(parsePath(change.path) ?? [], here),
    );
    if (isConverted || version.declaredImpact === "breaking") return undefined;
    // A malformed path is reported with its own step.
    const moves = changes.flatMap((change) => {
      const [from, to] = change.kind === "renamed" ? [change.from, change.to].map(parsePath) : [];
      return from && to ? [{ from, to }] : [];
    });
    path = originOf(here, moves);
  }
  return undefined;
}

/** Whether the newer version gives a number a unit that the older leaves unsaid. */
export function isUnitNewlyStated(step: Step, side: Side, { from, to }: Move): boolean {
  return [hasOwnUnit, hasAnyUnit].some(
    (states) => !states(step.from, side, from) && states(step.to, side, to),
  );
}

/** The change that the tool's description shows. `move` and the result face as the adapter runs. */
export function unitChangeInDescription(
  step: Step,
  side: Side,
  move: Move,
): [from: string, to: string] | undefined {
  const [from, to] = side === "input" ? [move.from, move.to] : [move.to, move.from];
  const stated = lastStatedUnit(step, side, from, hasAnyUnit);
  const direct = describedUnitChange(step.from, step.to, side, { from, to });
  const change =
    direct ??
    (stated && describedUnitChange(stated.version, step.to, side, { from: stated.path, to }));
  if (change === undefined) return undefined;
  const was = change[0] + (!direct && stated ? ` (as v${stated.version.number} said)` : "");
  return side === "input" ? [was, change[1]] : [change[1], was];
}

/** A published step is not asked about the tool's description: callers already rely on what it does. */
export function isPublished({ from, to }: Step): boolean {
  return from.published !== undefined && to.published !== undefined;
}

function hasOwnUnit(version: Version, side: Side, path: Path): boolean {
  return fieldsAt(version[side] ?? {}, path).some(statesUnit);
}

function statesUnit(field: IndexedField): boolean {
  return field.isNumber && field.units.named.length + field.units.described.length > 0;
}

/** A hand-written adapter may move `amount` to `amount_cents` with no `renamed` to say so. */
export function undeclaredUnitQuestions(step: Step, side: Side, intent: Intent): Question[] {
  const [older, newer] = [step.from[side], step.to[side]];
  if (older === undefined || newer === undefined) return [];
  const isInput = side === "input";
  const roots = isInput ? { source: older, target: newer } : { source: newer, target: older };
  return likelyRenames(older, newer, side).flatMap((rename): Question[] => {
    const [was, is] = [readPath(rename.from), readPath(rename.to)];
    const move: Move = isInput ? { from: was, to: is } : { from: is, to: was };
    const declared = destinationOf(move.from, intent.moves);
    const isDeclared =
      declared === undefined ||
      fieldsAt(roots.target, declared).length > 0 ||
      intent.drops.some(({ path }) => samePath(path, move.from));
    if (isDeclared) return [];
    const units =
      unitChangeAt(roots, move) ??
      (isPublished(step) ? undefined : unitChangeInDescription(step, side, move));
    if (units === undefined) return [];
    const message = new Wording(step, side).undeclaredUnit(move, units);
    return [{ ...move, about: "conversion", message }];
  });
}
