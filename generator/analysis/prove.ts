import type { Change } from "../../runtime/core/changes.js";
import type { Path } from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { Side } from "./diff/finding.js";
import { isAboutDefault } from "./diff/rules.js";
import { compareTerms, startWalk } from "./diff/walk/index.js";
import { matchShapes } from "./diff/walk/pairing.js";
import { byAge, byRole, isBreak, ROOT } from "./diff/walk/place.js";
import { together, whole, type Located } from "./prover/prepare.js";
import { Prover } from "./prover/prover.js";
import { isContainer, NOTHING, termOf, type Shape } from "./prover/shape.js";

export type { Located };

/**
 * Whether every value of `a` is proved to fit `b`. With a side it is the classifier's question:
 * for "input", `a` is the older schema and its calls use only declared fields; for "output", `a` is
 * the newer one. On either side, the newer schema must still declare each field of the older.
 * Defaults and wording do not count.
 */
export function isSubset(a: Located, b: Located, side?: Side): boolean {
  if (side === undefined) {
    const { space, first, second } = together(a, b);
    return new Prover(space, [first, second]).includes(termOf(first), termOf(second));
  }
  const { walk, terms } = startWalk(side, byAge(side, a, b));
  compareTerms(walk, terms, ROOT);
  return !walk.notes.some((found) => !isAboutDefault(found.rule) && isBreak(side, found));
}

/** The branches of a union at one place of a version. */
type Union = { branches: SchemaObject[]; root: SchemaObject; path: Path };

/** For each branch that is sent, the indexes of its partners among those that are read, as the changelog pairs them. */
export function pairBranches(
  side: Side,
  sent: Union,
  read: Union,
  changes: readonly Change[],
): number[][] {
  const { older, newer } = byAge(side, sent, read);
  const located = ({ branches, root }: Union): Located => ({ schema: { anyOf: branches }, root });
  const { walk, terms } = startWalk(
    side,
    { older: located(older), newer: located(newer) },
    changes,
  );
  const { sender, reader } = byRole(side, terms);
  const place = { ...ROOT, path: newer.path, olderPath: older.path };
  const matches = matchShapes(walk, place, walk.space.shapes(sender), walk.space.shapes(reader));
  const indexOf = ({ parts: [union, branch] }: Shape): number =>
    union?.anyOf?.indexOf(branch ?? false) ?? -1;
  const pairs = sent.branches.map(() => new Set<number>());
  for (const { shape, partners } of matches.filter((match) => isContainer(match.shape)))
    for (const partner of partners) pairs[indexOf(shape)]?.add(indexOf(partner));
  return pairs.map((indexes) => [...indexes]);
}

/** Whether it is proved that no value, undeclared fields and all, fits both of two whole modern schemas. */
export function areDisjoint(a: SchemaObject, b: SchemaObject): boolean {
  const { space, first, second } = together(whole(a), whole(b));
  return new Prover(space, [first, second]).includes(termOf(first, second), NOTHING);
}
