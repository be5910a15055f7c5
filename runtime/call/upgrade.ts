import { carry, Clash } from "./carry.js";
import { cloneJson } from "./copy.js";
import { fillDefaults } from "./defaults.js";
import type { Passage } from "./passage.js";
import type { Failed } from "./result.js";
import { addStepWarnings } from "./step-warnings.js";
import { findUndeclared } from "./undeclared.js";
import { upgradeFailure, type Stage } from "./upgrade-failure.js";
import type { LinkedVersion } from "./version.js";

/**
 * Takes a call up its chain, to the top or to `to`, and validates it there. `passage` is not changed,
 * so it can be upgraded again. Never throws.
 */
export function upgradeArguments(passage: Passage, to?: LinkedVersion): Passage | Failed {
  const first = passage.at.next;
  if (first === undefined || passage.at === to) return passage;
  let { warnings, given } = passage;
  let stage: Stage = { link: first, input: passage.args, earlier: undefined };
  try {
    for (;;) {
      const { link, input } = stage;
      const { step, to: at } = link;
      if (step.downgrade !== undefined) given = { link, args: cloneJson(input), earlier: given };
      const older = link.from.prepared;
      const undeclared = older.isOpen ? findUndeclared(older.shape, input) : undefined;
      let output = link.upgrade(input);
      if (undeclared !== undefined) {
        const carried = carry(link, input, output, undeclared);
        if (carried instanceof Clash) return upgradeFailure(passage, stage, { cause: carried });
        if (!at.compiled.acceptsInput(carried))
          return upgradeFailure(passage, stage, { invalid: carried, returned: output });
        output = carried;
      }
      if (step.backfills !== undefined || step.ignores !== undefined) {
        warnings = addStepWarnings(warnings, passage, link, input, output);
      }
      const newer = at.prepared;
      const args = newer.hasDefaults ? fillDefaults(newer, output, false) : output;
      if (at !== to && at.next !== undefined) {
        stage = { link: at.next, input: args, earlier: stage };
      } else if (at.compiled.acceptsInput(args)) {
        return { from: passage.from, at, args, warnings, sent: passage.sent, given };
      } else {
        return upgradeFailure(passage, stage, { invalid: output });
      }
    }
  } catch (cause) {
    return upgradeFailure(passage, stage, { cause });
  }
}
