import type { Change } from "../../runtime/core/define.js";
import type { Path } from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { Side } from "./diff/finding.js";
import { isAboutDefault } from "./diff/rules.js";
import { compareTerms, startWalk } from "./diff/walk/index.js";
import { matchShapes } from "./diff/walk/pairing.js";
import { byAge, byRole, isBreak, ROOT } from "./diff/walk/place.js";
import { together, whole, type Located } from "./prover/prepare.js";
import { Prover } from "./prover/prover.js";
import { NOTHING, schemasOf, termOf, type Shape, type Term } from "./prover/shape.js";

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
  const indexesOf = (term: Term): Map<Shape, number> =>
    new Map(
      schemasOf(term)
        .flatMap((union) => (typeof union === "boolean" ? [] : (union.anyOf ?? [])))
        .map((branch) =>
          term.declared.length > 0 ? { declared: [branch], plain: [] } : termOf(branch),
        )
        .flatMap((branch, index) => walk.space.shapes(branch).map((shape) => [shape, index])),
    );
  const { sender, reader } = byRole(side, {
    older: indexesOf(terms.older),
    newer: indexesOf(terms.newer),
  });
  const place = { ...ROOT, path: newer.path, olderPath: older.path };
  const pairs = sent.branches.map(() => new Set<number>());
  for (const { shape, partners } of matchShapes(
    walk,
    place,
    [...sender.keys()],
    [...reader.keys()],
  )) {
    if (shape.kind !== "object" && shape.kind !== "array") continue;
    for (const partner of partners) pairs[sender.get(shape) ?? -1]?.add(reader.get(partner) ?? -1);
  }
  return pairs.map((indexes) => [...indexes]);
}

/** Whether it is proved that no value, undeclared fields and all, fits both of two whole modern schemas. */
export function areDisjoint(a: SchemaObject, b: SchemaObject): boolean {
  const { space, first, second } = together(whole(a), whole(b));
  return new Prover(space, [first, second]).includes(termOf(first, second), NOTHING);
}
