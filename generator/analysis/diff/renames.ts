import { distance } from "fastest-levenshtein";
import type { Rename } from "../../../runtime/core/catalog.js";
import { formatPath } from "../../../runtime/core/path.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { whole } from "../prover/prepare.js";
import { NOTHING, type Shape } from "../prover/shape.js";
import { unitChange, unitsOf, type Units } from "../units.js";
import type { Side } from "./finding.js";
import { compareTerms, startWalk } from "./walk/index.js";
import { ROOT, type Note, type Walk } from "./walk/place.js";

type LikelyRename = { removed: Note; added: Note; changesUnit: boolean };

/** Below this, two names and descriptions have too little in common. */
const LIKELY = 0.5;

/**
 * Fields of the older modern schema that seem to live on under another name in the newer, at any
 * depth. They are for suggesting `renamed(...)`, never for assuming it.
 */
export function likelyRenames(
  older: SchemaObject,
  newer: SchemaObject,
  side: Side = "input",
): Rename[] {
  const { walk, terms } = startWalk(side, { older: whole(older), newer: whole(newer) });
  compareTerms(walk, terms, ROOT);
  return pairRenames(walk).map(renameOf);
}

export function renameOf({ removed, added }: LikelyRename): Rename {
  return { from: formatPath(removed.olderPath), to: formatPath(added.path) };
}

/** Each field is in one pair at most, and in none if two candidates are equally likely. */
export function pairRenames({ space, notes }: Walk): LikelyRename[] {
  const fields = new Map(
    notes
      .filter(({ field }) => field !== undefined)
      .map((found) => [`${found.rule} ${formatPath(found.path)}`, found]),
  );
  const gone = [...fields.values()].filter(({ rule }) => rule === "field-removed");
  const come = [...fields.values()].filter(({ rule }) => rule !== "field-removed");
  const shapesOf = ({ field = NOTHING }: Note): Shape[] =>
    space.shapes(field).filter(({ kind }) => kind !== "null");
  const wording = (found: Note): string =>
    shapesOf(found)[0]?.parts.find((part) => part.description !== undefined)?.description ?? "";

  function likelihood(removed: Note, added: Note): number {
    const names = similarity(nameOf(removed), nameOf(added));
    const sameType = shapesOf(removed).some(({ kind }) =>
      shapesOf(added).some((other) => other.kind === kind),
    );
    if (parentOf(removed) !== parentOf(added)) return sameType && names === 1 ? LIKELY : 0;
    if (!sameType) return names === 1 ? names : 0;
    const isOnlyPair = [gone, come].every(
      (list) => list.filter((other) => parentOf(other) === parentOf(added)).length === 1,
    );
    const described = similarity(wording(removed), wording(added));
    const evidence = Math.max(names, described) + Math.min(names, described) / 10;
    return isOnlyPair ? Math.max(LIKELY, evidence) : evidence;
  }

  const pairs = gone
    .flatMap((removed) =>
      come.map((added) => ({ removed, added, score: likelihood(removed, added) })),
    )
    .filter(({ score }) => score >= LIKELY);
  const units = (found: Note): Units => unitsOf(nameOf(found), wording(found));
  const isNumber = (found: Note): boolean => shapesOf(found).some(({ kind }) => kind === "number");
  const best = pairs.filter(
    (pair) =>
      !pairs.some(
        (other) =>
          other !== pair &&
          other.score >= pair.score &&
          (other.removed === pair.removed || other.added === pair.added),
      ),
  );
  return best.map(({ removed, added }) => {
    const changesUnit = isNumber(added) && unitChange(units(removed), units(added)) !== undefined;
    return { removed, added, changesUnit };
  });
}

function parentOf({ path }: Note): string {
  return formatPath(path.slice(0, -1));
}

function nameOf({ path }: Note): string {
  return formatPath(path.slice(-1));
}

/** From 0 to 1, whatever the letter case and punctuation. */
function similarity(a: string, b: string): number {
  const [first = "", second = ""] = [a, b].map((text) =>
    text
      .slice(0, 200)
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]/gu, ""),
  );
  if (first === "" || second === "") return 0;
  const byEdits = 1 - distance(first, second) / Math.max(first.length, second.length);
  const nested =
    Math.min(first.length, second.length) > 1 && (first.includes(second) || second.includes(first));
  return nested ? Math.max(0.6, byEdits) : byEdits;
}
