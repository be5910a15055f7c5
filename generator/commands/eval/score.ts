// Scores one answer against a case's key.
import { sameJson, type JsonObject } from "../../../runtime/core/json.js";
import type { Leaf } from "../../../runtime/core/leaves.js";
import { formatPath, valueAt, type Path } from "../../../runtime/core/path.js";
import type { ReadCall } from "./arm.js";
import type { Key } from "./keys/key.js";
import { Reach } from "./keys/reach.js";

export type Score = {
  /** The right tool, in a valid call, with the expected arguments. */
  correct: boolean;
  tool: boolean;
  /** Whether the scored call was accepted. With no call, false only if the provider could not read one. */
  valid: boolean;
  /** The expected values that the right tool got otherwise. */
  wrongFields: string[];
  /** The call that was scored. */
  call: ReadCall | undefined;
};

/** An answer that holds no call, and yet is no choice to make none. */
export function noAnswer({ valid }: Pick<Score, "valid">): Score {
  return { correct: false, tool: false, valid, wrongFields: [], call: undefined };
}

/** Of several calls, the one that comes closest to the key is scored. `null` expects none. */
export function scoreAnswer(key: Key | null, calls: readonly ReadCall[]): Score {
  const rank = ({ tool, valid, wrongFields }: Score): number =>
    Number(tool) * 4 + Number(valid) * 2 + 1 / (1 + wrongFields.length);
  const scores = calls.map((call) => scoreCall(key, call));
  const [best] = scores.toSorted((a, b) => rank(b) - rank(a));
  const isRight = key === null;
  return best ?? { correct: isRight, tool: isRight, valid: true, wrongFields: [], call: undefined };
}

function scoreCall(key: Key | null, call: ReadCall): Score {
  const { lifted } = call;
  const valid = lifted !== undefined;
  const tool = key !== null && isExpectedTool(key, call);
  const wrongFields = tool && valid ? wrongFieldsOf(key, lifted.arguments) : [];
  return { correct: tool && valid && wrongFields.length === 0, tool, valid, wrongFields, call };
}

function isExpectedTool({ top, identity }: Key, { lifted, version }: ReadCall): boolean {
  if (lifted !== undefined)
    return lifted.tool === top.tool && identity.every((leaf) => holds(lifted.arguments, leaf));
  if (version === undefined || !version.tops.includes(top)) return false;
  return identity.every((leaf) => Reach.of(version, top).fixes(leaf) !== "other");
}

function holds(args: JsonObject, { path, value }: Leaf): boolean {
  return sameJson(valueAt(args, path), value);
}

function wrongFieldsOf(key: Key, args: JsonObject): string[] {
  const lengthAt = (value: JsonObject, path: Path): number | undefined => {
    const list = valueAt(value, path);
    return Array.isArray(list) ? list.length : undefined;
  };
  const wrong = key.leaves.flatMap((leaf) => {
    const { path } = leaf;
    const lists = path.flatMap((each, at) => (typeof each === "number" ? [path.slice(0, at)] : []));
    const list = lists.find((at) => lengthAt(args, at) !== lengthAt(key.args, at));
    return list === undefined && holds(args, leaf) ? [] : [formatPath(list ?? path)];
  });
  return [...new Set(wrong)];
}
