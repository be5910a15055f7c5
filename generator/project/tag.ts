// What the `stable` scheme needs of a tool's history: which majors have no tag, and the tag's key.
import { TAG_KEYS, type Contract, type TagKey } from "../../runtime/core/catalog.js";
import { own } from "../../runtime/core/json.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { partsOf } from "../../runtime/schema/view/index.js";
import { inPlaceSchemas } from "../../runtime/schema/walk.js";
import { untaggedMajors as untaggedMajorsOf } from "../../runtime/toolbox/index.js";
import type { Tool } from "./model.js";

export type Numbered = { version: number; major: number };

/** Every version that the tool has had, oldest first. `majors` are those of `tool.versions`. */
export function numberedVersions({ tombstones, versions }: Tool, majors: number[]): Numbered[] {
  return [
    ...tombstones,
    ...versions.map(({ number }, index) => ({ version: number, major: majors[index] ?? number })),
  ];
}

/** The majors that a call with no tag may be in, by the rule that the runtime follows. */
export function untaggedMajors(
  history: readonly Numbered[],
  unversioned: readonly number[],
): number[] {
  return untaggedMajorsOf({ name: "", unversioned, versions: history });
}

/** The oldest version that is listed with a tag, if any is. */
export function firstTagged(
  history: readonly Numbered[],
  unversioned: readonly number[],
): Numbered | undefined {
  const lastUntagged = Math.max(...untaggedMajors(history, unversioned));
  return history.find(({ major }) => major > lastUntagged);
}

const takenKeys = new WeakMap<Contract, TagKey[]>();

/** Whether a call may have `key` as an argument of its own: in any branch, or as an alias. */
export function hasArgument(contract: Contract, key: TagKey): boolean {
  const taken = takenKeys.get(contract) ?? findTakenKeys(contract);
  takenKeys.set(contract, taken);
  return taken.includes(key);
}

function findTakenKeys({ input, aliases = [] }: Contract): TagKey[] {
  const text = JSON.stringify([input, aliases]);
  const mentioned = TAG_KEYS.filter((key) => text.includes(key));
  if (mentioned.length === 0) return [];
  const root = modernise(input);
  const parts = partsOf([root], root, inPlaceSchemas);
  return mentioned.filter(
    (key) =>
      aliases.some(({ from }) => from === key) ||
      parts.some(
        ({ properties, required = [], dependentRequired = {}, dependentSchemas }) =>
          own(properties, key) !== undefined ||
          own(dependentSchemas, key) !== undefined ||
          [required, Object.entries(dependentRequired)].flat(3).includes(key),
      ),
  );
}

/** The first key that none of `contracts` has as an argument, trying `preferred` before the others. */
export function freeTagKey(
  contracts: readonly Contract[],
  preferred: TagKey = TAG_KEYS[0],
): TagKey | undefined {
  return [preferred, ...TAG_KEYS].find((key) => !contracts.some((one) => hasArgument(one, key)));
}
