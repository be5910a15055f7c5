import { cloneJson } from "../../core/json-copy.js";
import type { JsonObject } from "../../core/json.js";
import { fillDefaults } from "../accept/defaults.js";
import type { Failed } from "../result.js";
import type { ValidCall } from "../valid-call.js";
import type { LinkedVersion } from "../version.js";
import { Clash } from "./carry.js";
import { reconcileArguments } from "./reconcile.js";
import { restoreArguments, setAside } from "./returning-fields.js";
import { chooseBranch } from "./split.js";
import { addStepWarnings } from "./step-warnings.js";
import { upgradeFailure, type Stage } from "./upgrade-failure.js";

/**
 * Takes a call up its chain, to the top or to `to`, and validates it there. `validCall` is not changed,
 * so it can be upgraded again. A call that a split sends past `to` goes to its own top. Never throws.
 */
export function upgradeArguments(validCall: ValidCall, to?: LinkedVersion): ValidCall | Failed {
  return upgradePlainly(validCall, to) ?? upgrade(validCall, to, false);
}

/**
 * The same for a chain of plain steps, without the look at each step that costs as much as its adapter.
 * Undefined if the chain needs more, or the call fails: generated adapters change nothing, so `upgrade`
 * can run them again to find the step to blame.
 */
function upgradePlainly(
  validCall: ValidCall,
  to: LinkedVersion | undefined,
): ValidCall | undefined {
  const { from, at, warnings, sent, given, branches } = validCall;
  let { args } = validCall;
  try {
    const chain = at.plainChain;
    if (chain === null || to !== chain.top) return undefined;
    for (const step of chain.upgrades) args = step(args);
    if (!to.compiled.acceptsInput(args)) return undefined;
  } catch {
    return undefined;
  }
  return { from, at: to, args, warnings, sent, given, branches };
}

/** The same for the next step alone, whichever branch the call takes. */
export function upgradeOneStep(validCall: ValidCall): ValidCall | Failed {
  return upgrade(validCall, validCall.at.next?.to, true);
}

function upgrade(
  start: ValidCall,
  to: LinkedVersion | undefined,
  isOneStep: boolean,
): ValidCall | Failed {
  let validCall = start;
  const first = validCall.at.next;
  if (first === undefined || validCall.at === to) return validCall;
  let { warnings, given } = validCall;
  let awaitsReturn = false;
  let stage: Stage = { link: first, input: validCall.args, earlier: undefined };
  try {
    for (;;) {
      const { input } = stage;
      let { link } = stage;
      const splits = link.branches !== undefined;
      const copy = splits || link.step.downgrade !== undefined ? cloneJson(input) : input;
      const passing = setAside(link, input, to);
      let returned: JsonObject;
      if (splits) ({ link, returned } = chooseBranch(link, passing));
      else returned = link.upgrade(passing);
      const isSentOn = link !== stage.link;
      if (isSentOn) {
        stage = { ...stage, link };
        validCall = { ...validCall, branches: [...(validCall.branches ?? []), link] };
        awaitsReturn = false;
      }
      const { step, to: at } = link;
      if (step.downgrade !== undefined) given = { link, args: copy, earlier: given };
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
      const next = at === to || isOneStep ? undefined : at.next;
      if ((next === undefined || isSentOn) && !at.compiled.acceptsInput(args))
        return upgradeFailure(validCall, stage, { invalid: output });
      if (next === undefined) {
        const { from, sent, branches } = validCall;
        return { from, at, args, warnings, sent, given, branches };
      }
      // No field that left the old tool returns in the other.
      stage = { link: next, input: args, earlier: isSentOn ? undefined : stage };
    }
  } catch (cause) {
    return upgradeFailure(validCall, stage, { cause });
  }
}
