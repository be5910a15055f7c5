import type { Contract, Rename } from "../../../runtime/core/catalog.js";
import { renamed, type Change } from "../../../runtime/core/changes.js";
import { sameJson } from "../../../runtime/core/json.js";
import { formatPath, parsePath, type Path } from "../../../runtime/core/path.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { shownInput } from "../../../runtime/providers/index.js";
import { modernise } from "../../../runtime/schema/modernise.js";
import { stringLiteral } from "../../support/code.js";
import { schemaHash } from "../../support/hash.js";
import { prepare, whole } from "../prover/prepare.js";
import { termOf } from "../prover/shape.js";
import { Space } from "../prover/space.js";
import { applyChanges, applyEndedAlias, noteRequirement, type Walked } from "./declared-changes.js";
import {
  findingOf,
  IMPACTS,
  worstImpact,
  type Comparison,
  type Finding,
  type Side,
} from "./finding.js";
import { reach } from "./reach.js";
import { pairRenames, renameOf } from "./renames.js";
import { wordingMessage } from "./walk/annotations.js";
import { compareTerms, startWalk } from "./walk/index.js";
import { ROOT, subject, type Note, type Versions } from "./walk/place.js";
import { witnessFinder } from "./witness.js";

export type { Comparison, Finding } from "./finding.js";

/** Classifies the step between two contracts. Declared `changes` make the findings read as meant. */
export function compareContracts(
  older: Contract,
  newer: Contract,
  changes: readonly Change[] = [],
): Comparison {
  const on = (side: Side): Change[] => changes.filter((change) => change.side === side);
  const findings = [
    ...descriptionFindings(older.description, newer.description),
    ...exampleFindings(older.examples, newer.examples),
    ...inputFindings(older, newer, on("input")),
    ...outputFindings(older, newer, on("output")),
  ].toSorted((a, b) => IMPACTS.indexOf(a.impact) - IMPACTS.indexOf(b.impact));
  return { impact: worstImpact(findings.map(({ impact }) => impact)), findings };
}

function descriptionFindings(older: string | undefined, newer: string | undefined): Finding[] {
  const message = wordingMessage("The description", { older, newer });
  return (older ?? "") === (newer ?? "") ? [] : [findingOf("description-changed", "tool", message)];
}

function exampleFindings(older: Contract["examples"], newer: Contract["examples"]): Finding[] {
  if (sameJson(older, newer)) return [];
  let message = "The examples that the model is shown changed.";
  if (older === undefined) message = "The model is now shown examples.";
  if (newer === undefined) message = "The model is no longer shown examples.";
  return [findingOf("examples-changed", "tool", message)];
}

function inputFindings(older: Contract, newer: Contract, changes: Change[]): Finding[] {
  const only = (ours: Rename[] = [], theirs: Rename[] = []): Rename[] =>
    ours.filter(({ from, to }) => !theirs.some((other) => other.from === from && other.to === to));
  const begun = only(newer.aliases, older.aliases).map(({ from, to }) =>
    renamed(from, to, { alias: true }),
  );
  const ended = only(older.aliases, newer.aliases);
  const kept = only(older.aliases, ended);
  // The contract says which aliases are in force, whatever is declared.
  const declared = changes.flatMap((change): Change[] => {
    if (change.kind !== "renamed") return [change];
    return only([change], newer.aliases).map(() => ({ ...change, alias: false }));
  });
  // Arguments are an object, whether or not the schema says so.
  const shownOf = (contract: Contract): SchemaObject => ({
    type: "object",
    ...shownInput(contract),
  });
  const shown = { older: shownOf(older), newer: shownOf(newer) };
  const written = { older: older.input, newer: newer.input };
  return schemaFindings("input", { shown, written, changes: [...declared, ...begun], ended, kept });
}

function outputFindings(
  { output: older }: Contract,
  { output: newer }: Contract,
  changes: Change[],
): Finding[] {
  if (older !== undefined && newer !== undefined)
    return schemaFindings("output", { shown: { older, newer }, changes });
  if (older !== undefined)
    return [findingOf("output-removed", "output", "The result no longer has a schema.")];
  return newer === undefined
    ? []
    : [findingOf("output-added", "output", "The result now has a schema.")];
}

type Schemas = {
  shown: Versions<SchemaObject>;
  /** Without aliases. */
  written?: Versions<SchemaObject>;
  changes: Change[];
  /** The older version's aliases that the newer one drops, and those that it keeps. */
  ended?: Rename[];
  kept?: Rename[];
};

function schemaFindings(
  side: Side,
  { shown, written = shown, changes, ended = [], kept = [] }: Schemas,
): Finding[] {
  if (changes.length + kept.length === 0 && isSpelledAlike(shown)) return [];
  const schemas = { older: modernise(shown.older), newer: modernise(shown.newer) };
  const { walk, terms } = startWalk(
    side,
    { older: whole(schemas.older), newer: whole(schemas.newer) },
    changes,
  );
  walk.findWitness = witnessFinder(walk, terms, schemas);
  compareTerms(walk, terms, ROOT);

  const requires = {
    older: (path: Path) => isRequired(written.older, path),
    newer: (path: Path) => isRequired(written.newer, path),
  };
  const walked: Walked = { walk, terms, requires };
  for (const { from, to } of ended)
    applyEndedAlias(walked, parsePath(from) ?? [], parsePath(to) ?? []);
  for (const path of kept.map(({ to }) => parsePath(to) ?? []))
    noteRequirement(walked, { ...ROOT, path, olderPath: path });
  applyChanges(walked);
  for (const pair of pairRenames(walk)) {
    const { from, to } = renameOf(pair);
    const ending = `${stringLiteral(to)}${side === "output" ? ', { side: "output" }' : ""})`;
    const conversion = pair.changesUnit ? `, converted(${ending}` : "";
    pair.removed.suggestion = `renamed(${stringLiteral(from)}, ${ending}${conversion}`;
  }

  if (walk.notes.length === 0 && !isSpelledAlike(schemas)) {
    const message = `${subject(side, [])} has a schema that is written another way.`;
    return [findingOf("respelled", side, message)];
  }
  // Branches of a union often share a change.
  const notes = new Map(walk.notes.toReversed().map((found) => [found.message, found]));
  return [...notes.values()].toReversed().map((found) => finish(side, found));
}

/** Most steps leave one side untouched, and hashing is slow. */
function isSpelledAlike({ older, newer }: Versions<SchemaObject>): boolean {
  return JSON.stringify(older) === JSON.stringify(newer) || schemaHash(older) === schemaHash(newer);
}

function isRequired(schema: SchemaObject, path: Path): boolean {
  const { body, definitions } = prepare(whole(modernise(schema)));
  return reach(new Space({ $defs: definitions }), termOf(body), path)?.required ?? false;
}

function finish(side: Side, { rule, path, message, witness, unproved, suggestion }: Note): Finding {
  const sentence = unproved
    ? `${message.slice(0, -1)} (unproved: no witness was found, and no proof that it is safe).`
    : message;
  return {
    ...findingOf(rule, side, sentence),
    path: formatPath(path),
    ...(witness !== undefined && { witness }),
    ...(unproved && { unproved }),
    ...(suggestion !== undefined && { suggestion }),
  };
}
