import { cloneJson } from "../../core/json-copy.js";
import { fillDefaults } from "../accept/defaults.js";
import type { Failed } from "../result.js";
import type { ValidCall } from "../valid-call.js";
import type { LinkedVersion } from "../version.js";
import { Clash } from "./carry.js";
import { reconcileArguments } from "./reconcile.js";
import { restoreArguments, setAside } from "./returning-fields.js";
import { addStepWarnings } from "./step-warnings.js";
import { upgradeFailure, type Stage } from "./upgrade-failure.js";

/**
 * Takes a call up its chain, to the top or to `to`, and validates it there. `validCall` is not changed,
 * so it can be upgraded again. Never throws.
 */
export function upgradeArguments(validCall: ValidCall, to?: LinkedVersion): ValidCall | Failed {
  const first = validCall.at.next;
  if (first === undefined || validCall.at === to) return validCall;
  let { warnings, given } = validCall;
  let awaitsReturn = false;
  let stage: Stage = { link: first, input: validCall.args, earlier: undefined };
  try {
    for (;;) {
      const { link, input } = stage;
      const { step, to: at } = link;
      if (step.downgrade !== undefined) given = { link, args: cloneJson(input), earlier: given };
      const passing = setAside(link, input, to);
      const returned = link.upgrade(passing);
      let output =
        link.from.prepared.isOpen || link.calls.checksChanges
          ? reconcileArguments(link, passing, returned)
          : returned;
      if (output instanceof Clash) return upgradeFailure(validCall, stage, { cause: output });
      if (output !== returned && !at.compiled.acceptsInput(output)) {
        return upgradeFailure(validCall, stage, { invalid: output, returned });
      }
      if (awaitsReturn) output = restoreArguments(stage, output);
      awaitsReturn ||= step.returningArguments !== undefined;
      if (step.backfills !== undefined || step.ignores !== undefined) {
        warnings = addStepWarnings(warnings, validCall, link, input, output, to);
      }
      const newer = at.prepared;
      const args = newer.hasDefaults ? fillDefaults(newer, output, false) : output;
      if (at !== to && at.next !== undefined) {
        stage = { link: at.next, input: args, earlier: stage };
      } else if (at.compiled.acceptsInput(args)) {
        return { from: validCall.from, at, args, warnings, sent: validCall.sent, given };
      } else {
        return upgradeFailure(validCall, stage, { invalid: output });
      }
    }
  } catch (cause) {
    return upgradeFailure(validCall, stage, { cause });
  }
}
