import { isJsonObject, type JsonObject } from "../json.js";
import { carry, Clash } from "./carry.js";
import { cloneJson } from "./copy.js";
import { fillDefaults } from "./defaults.js";
import type { Link } from "./link.js";
import type { Passage } from "./passage.js";
import type { Failed } from "./result.js";
import { refusePromise, settle } from "./settle.js";
import { addStepWarnings } from "./step-warnings.js";
import { findUndeclared } from "./undeclared.js";
import { upgradeFailure } from "./upgrade-failure.js";
import type { LinkedVersion } from "./version.js";

/**
 * Takes a call up its chain, to the top or to `to`, and validates it there. `passage` is not changed,
 * so it can be upgraded again. Never throws.
 */
export function upgradeArguments(passage: Passage, to?: LinkedVersion): Passage | Failed {
  let { at, args, warnings, given } = passage;
  if (at === to || at.next === undefined) return passage;
  // Versions on the way are validated only once something has failed, to find the step to blame.
  const stages = [args];
  try {
    for (let link: Link | undefined = at.next; link !== undefined && at !== to; link = at.next) {
      const { step } = link;
      if (step.downgrade !== undefined) given = { args: cloneJson(args), link, earlier: given };
      const older = at.prepared;
      const undeclared = older.isOpen ? findUndeclared(older.shape, args) : undefined;
      let output = runUpgrade(link, args);
      if (undeclared !== undefined) {
        const carried = carry(link, args, output, undeclared);
        if (carried instanceof Clash) return upgradeFailure(passage, stages, carried);
        if (!link.to.compiled.acceptsInput(carried)) return upgradeFailure(passage, [...stages, carried]);
        output = carried;
      }
      if (step.backfills !== undefined || step.ignores !== undefined) {
        warnings = addStepWarnings(warnings, passage, link, args, output);
      }
      at = link.to;
      const newer = at.prepared;
      args = newer.hasDefaults ? fillDefaults(newer, output, false) : output;
      stages.push(args);
    }
    if (!at.compiled.acceptsInput(args)) return upgradeFailure(passage, stages);
  } catch (thrown) {
    return upgradeFailure(passage, stages, thrown);
  }
  return { from: passage.from, at, args, warnings, sent: passage.sent, given };
}

function runUpgrade({ step }: Link, args: JsonObject): JsonObject {
  const returned = step.upgrade(args);
  const output = settle(returned, args);
  if (isJsonObject(output)) return output;
  refusePromise(returned);
  throw new TypeError("The adapter must return an object of plain JSON: no Date, Map, NaN or the like.");
}
