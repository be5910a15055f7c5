// Findings about what the model reads, and about defaults.
import { canonicalJson, own, sameJson } from "../../../../runtime/core/json.js";
import type { SchemaObject } from "../../../../runtime/core/schema-types.js";
import { isAssertion } from "../../../../runtime/schema/keywords.js";
import { isCheckedFormat } from "../../../../runtime/schema/primitives.js";
import { show } from "../../describe.js";
import { distinct, isListed, type Shape } from "../../prover/shape.js";
import { changesOmission, withoutOverridden } from "./defaults.js";
import type { Match } from "./pairing.js";
import { byAge, note, subject, type Place, type Versions, type Walk } from "./place.js";

/** The wording of a branch that only one version has belongs to that branch's own finding. */
export function noteWording(walk: Walk, place: Place, matches: Match[], read: Shape[]): void {
  const paired = matches.filter(({ partners }) => partners.length > 0);
  const sent = matches.map(({ shape }) => shape);
  const shapes = byAge(walk.side, sent, read);
  const { older, newer } = byAge(
    walk.side,
    partsOf(
      sent,
      paired.map(({ shape }) => shape),
    ),
    partsOf(
      read,
      paired.flatMap(({ partners }) => partners),
    ),
  );
  for (const keyword of distinct([...older, ...newer].flatMap(wordingKeywords))) {
    const parts =
      keyword === "default" ? withoutOverridden({ older, newer }, shapes) : { older, newer };
    const said = { older: saidBy(parts.older, keyword), newer: saidBy(parts.newer, keyword) };
    if (sameJson(said.older, said.newer)) continue;
    const change = firstDifference(said);
    if (keyword === "default" && place.omissible && changesOmission(walk.space, change, shapes))
      noteDefault(walk, place, change);
    else noteKeyword(walk, place, keyword, change);
  }
  noteBranchOrder(walk, place, paired, read);
}

/** What is said of the whole union, and then of the given branches. */
function partsOf(all: Shape[], branches: Shape[]): SchemaObject[] {
  const common =
    all[0]?.parts.filter((part) => all.every(({ parts }) => parts.includes(part))) ?? [];
  return distinct([...common, ...branches.flatMap(({ parts }) => parts)]);
}

function wordingKeywords(part: SchemaObject): string[] {
  return Object.keys(part).filter((keyword) =>
    keyword === "format"
      ? !isCheckedFormat(part.format ?? "")
      : keyword !== "$defs" && !isAssertion(keyword),
  );
}

function saidBy(parts: SchemaObject[], keyword: string): unknown[] {
  const values = parts
    .filter((part) => wordingKeywords(part).includes(keyword))
    .map((part) => own(part, keyword));
  return [...new Map(values.map((value) => [canonicalJson(value), value])).values()];
}

/** The first thing that each version says and the other does not. */
function firstDifference({ older, newer }: Versions<unknown[]>): Versions<unknown> {
  const only = (ours: unknown[], theirs: unknown[]): unknown[] =>
    ours.filter((value) => !theirs.some((other) => sameJson(value, other)));
  const [was = older[0]] = only(older, newer);
  const [is = newer[0]] = only(newer, older);
  return { older: was, newer: is };
}

export function wordingMessage(what: string, { older, newer }: Versions<unknown>): string {
  if (older === undefined) return `${what} is added: ${show(newer)}.`;
  if (newer === undefined) return `${what} is removed; it was ${show(older)}.`;
  if (sameJson(older, newer)) return `${what} changes in a branch.`;
  const [was, is] =
    typeof older === "string" && typeof newer === "string"
      ? fromDifference(older, newer)
      : [older, newer];
  return `${what} changes from ${show(was)} to ${show(is)}.`;
}

/** Long texts are shown from a little before where they part, or the change would be cut off. */
function fromDifference(older: string, newer: string): [string, string] {
  let shared = 0;
  while (shared < older.length && older[shared] === newer[shared]) shared += 1;
  const start = shared > 50 ? older.lastIndexOf(" ", shared - 20) + 1 : 0;
  return start === 0 ? [older, newer] : [`…${older.slice(start)}`, `…${newer.slice(start)}`];
}

function noteKeyword(walk: Walk, place: Place, keyword: string, change: Versions<unknown>): void {
  const owner = subject(walk.side, place.path).replace(/^The/, "the");
  const isDescription = keyword === "description";
  note(walk, place, {
    rule: isDescription ? "description-changed" : "annotation-changed",
    message: wordingMessage(
      `The ${isDescription ? keyword : `keyword ${show(keyword)}`} of ${owner}`,
      change,
    ),
  });
}

function noteDefault(walk: Walk, place: Place, { older, newer }: Versions<unknown>): void {
  const named = subject(walk.side, place.path);
  if (older === undefined) {
    note(walk, place, {
      rule: "default-added",
      message: `${named} had no default, and now defaults to ${show(newer)}.`,
    });
  } else if (newer === undefined) {
    note(walk, place, {
      rule: "default-removed",
      message: `${named} no longer defaults to ${show(older)}.`,
    });
  } else {
    note(walk, place, {
      rule: "default-changed",
      message: wordingMessage(`The default of ${named}`, { older, newer }),
    });
  }
}

/** Whether the entries that both lists have come in another order. */
export function isReordered<T>(a: T[], b: T[]): boolean {
  const [inA, inB] = [new Set(a), new Set(b)];
  const shared = [...inB].filter((entry) => inA.has(entry));
  return [...inA].filter((entry) => inB.has(entry)).some((entry, index) => entry !== shared[index]);
}

function noteBranchOrder(walk: Walk, place: Place, paired: Match[], read: Shape[]): void {
  const listed = (shapes: Shape[]): string[] =>
    shapes
      .filter(({ kind }) => kind !== "null")
      .filter(isListed)
      .flatMap((shape) => walk.space.members(shape) ?? [])
      .map(canonicalJson);
  const objects = paired.flatMap(({ shape, partners }) =>
    shape.kind === "object" ? partners.slice(0, 1) : [],
  );
  const reordered = isReordered(listed(paired.map(({ shape }) => shape)), listed(read))
    ? "values"
    : isReordered(objects, read) && "branches";
  if (reordered === false) return;
  note(walk, place, {
    rule: "order-changed",
    message: `${subject(walk.side, place.path)} lists its ${reordered} in another order.`,
  });
}
