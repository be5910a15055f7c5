// Finds out what an argument becomes in the newest version. A derived step says so. A hand-written
// adapter is run again with that one argument changed.
import {
  acceptArguments,
  Failed,
  linksOf,
  upgradeArguments,
  type LinkedVersion,
  type ValidCall,
} from "../../../../runtime/call/index.js";
import { cloneJson } from "../../../../runtime/core/json-copy.js";
import {
  isJsonObject,
  sameJson,
  type Json,
  type JsonObject,
} from "../../../../runtime/core/json.js";
import { leavesOf, type Leaf } from "../../../../runtime/core/leaves.js";
import { valueAt, withValueAt } from "../../../../runtime/core/path.js";
import { sampleValues } from "../../../analysis/samples/index.js";
import { followUp, patternOf } from "../leaves.js";

/** Valid arguments, and the same call in the newest version. */
export type Lifted = { sent: JsonObject; top: ValidCall };

type Samples = { calls: JsonObject[]; valuesByPattern: Map<string, Set<Json>> };
const SAMPLES = new WeakMap<LinkedVersion, Samples>();

/** Valid arguments, the least first and the fullest next, and the values that each field has in them. */
export function samplesOf(version: LinkedVersion): Samples {
  let samples = SAMPLES.get(version);
  if (samples !== undefined) return samples;
  const calls = sampleValues(version.input)
    .map(({ value }) => value)
    .filter(isJsonObject);
  samples = { calls, valuesByPattern: new Map() };
  for (const { path, value } of calls.flatMap((call) => leavesOf(call))) {
    const values = samples.valuesByPattern.get(patternOf(path)) ?? new Set();
    if (value === null || typeof value !== "object") values.add(value);
    samples.valuesByPattern.set(patternOf(path), values);
  }
  SAMPLES.set(version, samples);
  return samples;
}

export function lift(version: LinkedVersion, args: Json): ValidCall | Failed {
  const accepted = acceptArguments(version, cloneJson(args));
  return accepted instanceof Failed ? accepted : upgradeArguments(accepted);
}

export type Effect = {
  /** The leaves of the lifted call that come from the argument. */
  leaves: Leaf[];
  /** Whether another value would send the call to another tool. */
  choosesTool: boolean;
};

export function effectOf(leaf: Leaf, { sent, top }: Lifted): Effect {
  const links = linksOf(top);
  const path = followUp(leaf.path, links);
  const value = path && valueAt(top.args, path);
  const declared = path === undefined || value === undefined ? [] : [{ path, value }];
  if (links.every(({ step }) => step.derived)) return { leaves: declared, choosesTool: false };

  const others = otherValues(top.from, leaf)
    .map((other) => lift(top.from, withValueAt(sent, leaf.path, other)))
    .flatMap((call) => (call instanceof Failed ? [] : [call]));
  const alike = others.filter(({ at }) => at === top.at);
  const changed = leavesOf(top.args).filter((each) =>
    alike.some(({ args }) => !sameJson(valueAt(args, each.path), each.value)),
  );
  // A field that only comes and goes with this argument has its value from elsewhere, if another has not.
  const altered = changed.filter((each) =>
    alike.some(({ args }) => !sameJson(valueAt(args, each.path) ?? each.value, each.value)),
  );
  return {
    leaves: [altered, changed, declared].find(({ length }) => length > 0) ?? [],
    choosesTool: alike.length < others.length,
  };
}

/** `undefined` leaves the field out. */
function otherValues(version: LinkedVersion, { path, value }: Leaf): (Json | undefined)[] {
  const others = new Set<Json | undefined>(samplesOf(version).valuesByPattern.get(patternOf(path)));
  if (typeof value === "boolean") others.add(!value);
  if (typeof value === "number") others.add(value + 1).add(value - 1);
  if (typeof value === "string") {
    // A changed digit keeps most dates and ids valid.
    others.add(value.replace(/\d(?=\D*$)/, (digit) => (digit === "1" ? "2" : "1")));
    others.add(`${value}a`).add(`a${value}`);
  }
  if (typeof path.at(-1) === "string") others.add(undefined);
  others.delete(value);
  return [...others];
}
