import { isJsonObject } from "../json.js";
import { isRefusal } from "../signals.js";
import { cloneJson, copyWithin } from "./copy.js";
import { idOf, stepsTaken, type Passage } from "./passage.js";
import { failed, type Failed } from "./result.js";
import { labelOf, linksBetween, type LinkedVersion } from "./version.js";

/** Takes a call up its chain, to the top or to `to`. `passage` is not changed. Never throws. */
export function upgradeArguments(passage: Passage, to?: LinkedVersion): Passage | Failed {
  let reached = passage;
  for (const link of linksBetween(passage.at, to)) {
    try {
      const args = copyWithin(link.step.upgrade(reached.args), {
        maxBytes: Infinity,
        maxDepth: 999,
      });
      if (!isJsonObject(args) || !link.to.compiled.acceptsInput(args)) {
        throw new Error(`The adapter's output does not fit ${labelOf(link.to)}.`);
      }
      const given = [...(reached.given ?? []), cloneJson(reached.args)];
      reached = { ...reached, at: link.to, args, given };
    } catch (cause) {
      return failed(
        isRefusal(cause) ? "schema_migration_failed" : "adapter_error",
        passage.from,
        {
          message: isRefusal(cause) ? cause.message : "The call could not be converted.",
          hint: "The tool was not run.",
        },
        { cause, steps: stepsTaken({ from: passage.from, at: link.to }), failedStep: idOf(link) },
      );
    }
  }
  return reached;
}
