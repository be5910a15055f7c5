import { stepsTaken, type Passage } from "./passage.js";
import { failed } from "./result.js";
import { labelOf, linksBetween } from "./version.js";

/**
 * Checks a handler's result against `passage.at` and takes it down to the caller's version. Returns
 * that result, or a `Failed`. Never throws.
 */
export function downgradeResult(passage: Passage, result: unknown): unknown {
  const { from, at, given } = passage;
  try {
    if (at.compiled.acceptsOutput?.(result) === false)
      throw new Error(`Not a result of ${labelOf(at)}.`);
    const older = linksBetween(from, at).reduceRight(
      (newer, { step }, index) => (step.downgrade ? step.downgrade(newer, given?.[index]) : newer),
      result,
    );
    if (from.compiled.acceptsOutput?.(older) === false)
      throw new Error(`Not a result of ${labelOf(from)}.`);
    return older;
  } catch (cause) {
    const message = "The tool did run, but its result cannot be returned.";
    return failed(
      "result_invalid",
      from,
      { message, hint: "Do not repeat the call." },
      { cause, steps: stepsTaken(passage) },
    );
  }
}
