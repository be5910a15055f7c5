// Whether one call with no tag can reach the handler in two ways: read as an untagged version, and
// as the tagged version whose model left the tag out. Calls that fit both are sent up both chains.
import {
  acceptArguments,
  Failed,
  upgradeArguments,
  type LinkedVersion,
} from "../../runtime/call/index.js";
import { cloneJson } from "../../runtime/core/json-copy.js";
import { sameJson, type Json } from "../../runtime/core/json.js";
import {
  moved,
  placesOf,
  readMoves,
  readPath,
  reversed,
  type Path,
} from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { shownInput } from "../../runtime/providers/index.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { resolveChanges } from "../adapters/changes.js";
import { commonCalls, type Suspects } from "../analysis/samples/common-calls.js";
import type { Version } from "../project/model.js";
import type { AdaptedStep } from "./run-fixtures.js";

/** An untagged version and a tagged one that are not proved to have no call in common. */
export type Overlap = {
  older: Version;
  newer: Version;
  /** From `older` to `newer`. */
  steps: AdaptedStep[];
  calls: Json[];
};

type Served = { tool: string; args: Json };

/** Which handler gets what, or that the call is refused on its way there. */
export type Reading = Served | "refused";

export type Ambiguity = Pick<Overlap, "older" | "newer"> &
  (
    | { kind: "differs"; call: Json; asOlder: Served; asNewer: Reading }
    /** `by` declares a new meaning for the value at `path`, which is empty for the whole call. */
    | { kind: "declared"; call: Json; path: Path; by: Version }
    /** No call could be made up to try. */
    | { kind: "untried" }
  );

export function findOverlap(
  older: Version,
  newer: Version,
  steps: AdaptedStep[],
): Overlap | undefined {
  const suspects = steps.flatMap(({ adapter }, index) =>
    adapter.values.map(({ path, pairs }): Suspects => ({
      path: pathBefore(steps.slice(0, index), readPath(path)),
      values: pairs.map(([from]) => from),
    })),
  );
  const known = [older, newer].flatMap(({ examples, savedCalls }) => [...examples, ...savedCalls]);
  const calls = commonCalls(listedInput(older), listedInput(newer), suspects, known);
  return calls && { older, newer, steps, calls };
}

/**
 * `linked` gives a version as the runtime has it, or nothing if its adapters did not load. A call
 * that meets a todo or a faulty adapter shows nothing yet, so only a declaration counts against it.
 * The verdict is "unknown" after such a call, and wherever a person wrote an adapter: its author may
 * know of a call that the samples missed.
 */
export function findAmbiguity(
  overlap: Overlap,
  linked: (version: Version) => LinkedVersion | undefined,
): Ambiguity | "none" | "unknown" {
  const { older, newer, steps, calls } = overlap;
  if (calls.length === 0) return { older, newer, kind: "untried" };
  const served: Json[] = [];
  let isCertain = steps.every(({ adapter }) => adapter.owner === "generated");
  for (const call of calls) {
    const asOlder = read(linked(older), call);
    if (asOlder === "refused") continue;
    served.push(call);
    const asNewer = read(linked(newer), call);
    if (asOlder === undefined || asNewer === undefined) isCertain = false;
    else if (!sameJson(asOlder, asNewer))
      return { older, newer, kind: "differs", call, asOlder, asNewer };
  }
  return findDeclaredChange(overlap, served) ?? (isCertain ? "none" : "unknown");
}

/** Samples can miss the values that an adapter converts, so the author's word is enough. */
function findDeclaredChange(
  { older, newer, steps }: Overlap,
  calls: Json[],
): Ambiguity | undefined {
  for (const [index, { step, adapter }] of steps.entries()) {
    const { conversions, same } = resolveChanges(step).input;
    const paths = conversions.map(({ from }) => pathBefore(steps.slice(0, index), from));
    const namesNoField = paths.length === 0 && !same.some((path) => path.length === 0);
    if (adapter.changesMeaning && namesNoField) paths.push([]);
    for (const path of paths) {
      const call = calls.find((one) => !sameJson(one, {}) && !placesOf(one, path).next().done);
      if (call !== undefined) return { older, newer, kind: "declared", call, path, by: step.to };
    }
  }
  return undefined;
}

function read(version: LinkedVersion | undefined, call: Json): Reading | undefined {
  const accepted = version && acceptArguments(version, cloneJson(call));
  if (accepted === undefined || accepted instanceof Failed) return undefined;
  const reached = upgradeArguments(accepted);
  if (!(reached instanceof Failed)) return { tool: reached.at.tool, args: reached.args };
  return reached.failure.error === "schema_migration_failed" ? "refused" : undefined;
}

/** Where the field at `path` was before `steps` renamed it. */
function pathBefore(steps: AdaptedStep[], path: Path): Path {
  return steps.reduceRight(
    (later, { adapter }) => moved(later, reversed(readMoves(adapter.renames))),
    path,
  );
}

/** With both names of an aliased field. */
function listedInput({ contract, input }: Version): SchemaObject {
  return contract.aliases === undefined ? input : modernise(shownInput(contract));
}
