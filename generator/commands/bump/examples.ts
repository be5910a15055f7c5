// Which of an edited version's examples belong to the published version, and which to the edit.
import { sameJson, type Json } from "../../../runtime/core/json.js";
import { fits } from "../../../runtime/schema/faults.js";
import type { Version } from "../../project/model.js";

/** Positions in the list as it is written, and values that are no longer in it. */
export type Selection = { kept: number[]; added: Json[] };

/** `next` is the version that is minted from `old`, if one is. */
export function sortExamples(old: Version, next?: Version): { old: Selection; next: Selection } {
  const frozen = old.published?.fixtures.calls ?? [];
  const isValid = ({ input }: Version, example: Json): boolean => fits(input, example, input);
  const predatesEdit = (example: Json): boolean =>
    old.pendingEdit === undefined || frozen.some(({ value }) => sameJson(value, example));
  const where = (test: (example: Json) => boolean): number[] =>
    old.examples.flatMap((example, index) => (test(example) ? [index] : []));

  // An example that fits neither version goes to the new version, where it is reported.
  const moves = (example: Json): boolean =>
    next !== undefined && (isValid(next, example) || !isValid(old, example));
  const kept = where(
    (example) => isValid(old, example) && (predatesEdit(example) || !moves(example)),
  );
  // An example that was changed to fit the edit is still among the frozen fixtures.
  const added = frozen
    .filter(({ name }) => kept.length < old.examples.length && name.startsWith("example #"))
    .map(({ value }) => value)
    .filter((value) => !old.examples.some((example) => sameJson(example, value)));
  // Shown examples are part of a contract, so each version must have exactly its own.
  const shown = old.contract.examples;
  return {
    old: shown === undefined ? { kept, added } : exactly(shown, old.examples),
    next: { kept: next?.contract.examples ? [...old.examples.keys()] : where(moves), added: [] },
  };
}

/** What is written stays, with its comments, if it holds all that are wanted and in their order. */
function exactly(wanted: Json[], written: Json[]): Selection {
  const kept: number[] = [];
  for (const [index, example] of written.entries())
    if (sameJson(example, wanted[kept.length])) kept.push(index);
  return kept.length === wanted.length ? { kept, added: [] } : { kept: [], added: wanted };
}
