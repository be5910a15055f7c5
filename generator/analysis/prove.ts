import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { Side } from "./diff/finding.js";
import { isAboutDefault } from "./diff/rules.js";
import { compareTerms, startWalk } from "./diff/walk/index.js";
import { byAge, isBreak, ROOT } from "./diff/walk/place.js";
import { together, whole, type Located } from "./prover/prepare.js";
import { Prover } from "./prover/prover.js";
import { NOTHING, termOf } from "./prover/shape.js";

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

/** Whether it is proved that no value, undeclared fields and all, fits both of two whole modern schemas. */
export function areDisjoint(a: SchemaObject, b: SchemaObject): boolean {
  const { space, first, second } = together(whole(a), whole(b));
  return new Prover(space, [first, second]).includes(termOf(first, second), NOTHING);
}
