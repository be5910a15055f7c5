// Takes a stored result up a chain. Adapters only take results down, so each step is proposed from
// what it declares, and kept only if its `downgrade` gives the stored result back.
import type { ValidCall } from "../../call/index.js";
import type { Given } from "../../call/valid-call.js";
import { labelOf, type LinkedVersion } from "../../call/version.js";
import type { Step } from "../../core/catalog.js";
import { cloneJson } from "../../core/json-copy.js";
import { isJsonObject, sameJson, type Json } from "../../core/json.js";
import { withLeaf } from "../../core/leaves.js";
import {
  follow,
  keysOf,
  placesOf,
  readMoves,
  readPath,
  valueAt,
  type Path,
} from "../../core/path.js";
import { settle } from "../../core/plain-json.js";
import { Interpreter } from "../../schema/faults.js";
import { Matcher, Union } from "../../schema/view/index.js";

/** Why a result has no newer form. */
export class NoNewerForm {
  constructor(readonly message: string) {}
}

/** `result` is valid in `validCall.from`. What comes back may lack fields that later versions added. */
export function upgradeResult(validCall: ValidCall, result: Json): Json | NoNewerForm {
  const steps: Given[] = [];
  for (let given = validCall.given; given !== undefined; given = given.earlier)
    steps.unshift(given);
  let current = result;
  for (const given of steps) {
    const newer = upgradeOneStep(given, current);
    if (newer === undefined) {
      const { from, to } = given.link;
      const remedy =
        to !== from.next?.to
          ? `Export an upgradeResultFor<Tool> from that step's adapter, with <Tool> as in the generated types of ${to.tool}. Its downgradeFrom<Tool> must undo it.`
          : "Export an upgradeResult from that step's adapter, which its downgrade undoes.";
      return new NoNewerForm(
        `Its result cannot be taken from ${labelOf(from)} to ${labelOf(to)}. ${remedy}`,
      );
    }
    current = newer;
  }
  return current;
}

function upgradeOneStep({ link: { step, to }, args }: Given, result: Json): Json | undefined {
  try {
    const kept = withoutDropped(step, result);
    const newer = step.upgradeResult
      ? settle(step.upgradeResult(cloneJson(result), args))
      : withDeclared(step, kept);
    if (newer === undefined || !fitsSoFar(to, newer)) return undefined;
    const back = settle(step.downgrade?.(cloneJson(newer), args));
    return back !== undefined && sameJson(withoutDropped(step, back), kept) ? newer : undefined;
  } catch {
    // The downgrade needs something that the stored result does not have.
    return undefined;
  }
}

/** Whether missing fields are its only fault. `String(id)` would give back an id of either type. */
function fitsSoFar(version: LinkedVersion, result: Json): boolean {
  if (version.compiled.acceptsOutput?.(result) ?? true) return true;
  const root = version.output ?? {};
  const matcher = new Matcher(root);
  const interpreter: Interpreter = new Interpreter(root, (schema, keyword, value, path) => {
    const branch = matcher.branchOf(Union.of(schema, keyword, root), value);
    return interpreter.faults(branch?.schema ?? false, value, path);
  });
  const faults = [...interpreter.faults(root, result, [])];
  return faults.every(({ keyword }) => /^(required|dependentRequired)$/.test(keyword));
}

function withoutDropped({ output }: Step, result: Json): Json {
  const copy = cloneJson(result);
  for (const text of output?.drops ?? []) {
    for (const place of placesOf(copy, readPath(text))) {
      const holder = valueAt(copy, place.slice(0, -1));
      if (isJsonObject(holder)) delete holder[String(place.at(-1))];
    }
  }
  return copy;
}

/** Rebuilds the result leaf by leaf, each at its new path and under its new value. */
function withDeclared({ output = {} }: Step, result: Json): Json {
  const moves = readMoves(output.renames);
  const renamed = new Map<string, Json>();
  for (const { path, pairs } of output.values ?? []) {
    for (const place of placesOf(result, readPath(path))) {
      const pair = pairs.find(([older]) => sameJson(older, valueAt(result, place)));
      if (pair !== undefined) renamed.set(JSON.stringify(place), pair[1]);
    }
  }
  let rebuilt: Json | undefined;
  const visit = (value: Json, path: Path): void => {
    const keys = [...keysOf(value)];
    const key = JSON.stringify(path);
    if (keys.length > 0 && !renamed.has(key)) {
      for (const each of keys) visit(valueAt(value, [each]) ?? null, [...path, each]);
    } else {
      const leaf = renamed.has(key) ? (renamed.get(key) ?? null) : value;
      rebuilt = withLeaf(rebuilt, follow(path, moves), leaf);
    }
  };
  visit(result, []);
  return rebuilt ?? null;
}
