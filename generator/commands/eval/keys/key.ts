// One answer key for both arms: what the newest version's handler should be given.
import { linksOf, type LinkedVersion } from "../../../../runtime/call/index.js";
import { isJsonObject, sameJson, type JsonObject } from "../../../../runtime/core/json.js";
import { leavesOf, type Leaf } from "../../../../runtime/core/leaves.js";
import { formatPath, valueAt } from "../../../../runtime/core/path.js";
import { listOf, nameOf } from "../../../../runtime/core/text.js";
import type { RecordedCall } from "../../../../runtime/operations/replay/index.js";
import { CaseFault } from "../case-fault.js";
import { patternOf, shapeAt } from "../leaves.js";
import { ARMS, byArm, type ArmName, type ByArm, type List } from "../lists.js";
import { waysUp, type Versions } from "../versions.js";
import { effectOf, type Lifted } from "./probe.js";
import { Reach } from "./reach.js";
import { readKey } from "./read.js";

export type Key = {
  top: LinkedVersion;
  /** Where tools were merged: the values that tell the expected one from the others. */
  identity: Leaf[];
  /** The values that are scored. */
  leaves: Leaf[];
  /** The whole lifted call, with values that were only filled in. It gives the lengths of lists. */
  args: JsonObject;
  /** The values that the key states but that neither arm is scored on. */
  unscored: string[];
  /** The arms that list a tool for this call. */
  arms: ArmName[];
};

/** Throws a `CaseFault`. */
export function liftKey(call: RecordedCall, versions: Versions, lists: ByArm<List>): Key {
  const { given, ...lifted } = readKey(call, versions);
  const { at: top, from, args } = lifted.top;
  const { leaves, lost } = statedLeaves(given, lifted);
  const passed = [from, ...linksOf(lifted.top).map(({ to }) => to)];
  const listed = byArm((arm) => [...lists[arm].values()].filter(({ tops }) => tops.includes(top)));
  const identity = identityOf(lifted, passed, [...listed.baseline, ...listed.candidate]);

  const serving = byArm((arm) =>
    listed[arm].filter((version) =>
      identity.every((leaf) => Reach.of(version, top).fixes(leaf) !== "other"),
    ),
  );
  const arms = ARMS.filter((arm) => serving[arm].length > 0);
  if (arms.length === 0) {
    const message = `Neither list has a tool for the expected call to ${call.name}.`;
    throw new CaseFault(message, "Remove the case, or check --agent, --baseline and --candidate.");
  }
  const canSay = (arm: ArmName, leaf: Leaf): boolean =>
    serving[arm].some((version) => {
      const reach = Reach.of(version, top);
      if (passed.includes(version) || reach.canSay(leaf, args)) return true;
      // Before a merge, the choice of tool said what a field says now.
      const isOtherwise = (other: LinkedVersion): boolean =>
        other !== version && Reach.of(other, top).fixes(leaf) !== "same";
      return serving[arm].some(isOtherwise) && reach.fixes(leaf) === "same";
    });
  const scored = new Set(leaves.filter((leaf) => arms.every((arm) => canSay(arm, leaf))));
  const unfair = leaves.filter((leaf) => !scored.has(leaf));
  const unscored = [...new Set([...lost, ...unfair].map(({ path }) => patternOf(path)))];
  return { top, identity, leaves: [...scored], args, unscored, arms };
}

/**
 * The leaves of the lifted call that come from what the key states, and so not from a default, a
 * backfill or a sample. `lost` are the stated ones that do not arrive.
 */
function statedLeaves(given: JsonObject, lifted: Lifted): { leaves: Leaf[]; lost: Leaf[] } {
  const leaves = new Map<string, Leaf>();
  const lost: Leaf[] = [];
  // An object may be partial, so an empty one states nothing.
  for (const leaf of leavesOf(given).filter(({ value }) => !isJsonObject(value))) {
    const effect = effectOf(leaf, lifted);
    for (const each of effect.leaves) leaves.set(formatPath(each.path), each);
    if (effect.leaves.length === 0 && !effect.choosesTool) lost.push(leaf);
  }
  const needed = leavesOf(lifted.sent).filter((leaf) => {
    if (valueAt(given, leaf.path) !== undefined) return false;
    const effect = effectOf(leaf, lifted);
    return effect.choosesTool || effect.leaves.some(({ path }) => leaves.has(formatPath(path)));
  });
  if (needed.length === 0) return { leaves: [...leaves.values()], lost };
  const names = listOf(needed, ({ path }) => nameOf(path), "and");
  throw new CaseFault(
    `The expected call leaves out ${names}, on which its tool or its other arguments depend in the newest version.`,
    "Add that to its arguments, or write it in the newest version.",
  );
}

/** The values that the key's own tool always arrives with, and that a tool merged with it does not. */
function identityOf(
  { top: call }: Lifted,
  passed: LinkedVersion[],
  listed: LinkedVersion[],
): Leaf[] {
  const { from, at: top, args } = call;
  const siblings = [
    ...listed,
    ...passed.flatMap(({ arrivals }) => arrivals.map((link) => link.from)),
  ].filter((other) => !passed.includes(other) && waysUp(other, from).length === 0);
  if (siblings.length === 0) return [];
  const isDefault = ({ path, value }: Leaf): boolean =>
    shapeAt(top, args, path.slice(0, -1))?.defaults.some(
      (each) => each.name === path.at(-1) && sameJson(each.value, value),
    ) ?? false;
  return leavesOf(args).filter(
    (leaf) =>
      Reach.of(from, top).fixes(leaf) === "same" &&
      siblings.some((other) => {
        const theirs = Reach.of(other, top).fixes(leaf);
        return theirs === "other" || (theirs === undefined && !isDefault(leaf));
      }),
  );
}
