// Findings about what the model reads, and about defaults.
import { canonicalJson, own, sameJson, type Json } from "../../../../runtime/core/json.js";
import type { SchemaObject } from "../../../../runtime/core/schema-types.js";
import { isAssertion } from "../../../../runtime/schema/keywords.js";
import { isCheckedFormat } from "../../../../runtime/schema/primitives.js";
import { show } from "../../describe.js";
import { distinct, isListed, type Shape } from "../../prover/shape.js";
import type { Space } from "../../prover/space.js";
import type { Match } from "./pairing.js";
import {
  byAge,
  note,
  subject,
  type Place,
  type Remark,
  type Versions,
  type Walk,
} from "./place.js";

/** The wording of a branch that only one version has belongs to that branch's own finding. */
export function noteWording(walk: Walk, place: Place, matches: Match[], read: Shape[]): void {
  const paired = matches.filter(({ partners }) => partners.length > 0);
  const sent = matches.map(({ shape }) => shape);
  const shapes = byAge(walk.side, sent, read);
  const senders = paired.map(({ shape }) => shape);
  const readers = paired.flatMap(({ partners }) => partners);
  const { older, newer } = byAge(walk.side, partsOf(sent, senders), partsOf(read, readers));
  const reported = new Set(
    matches
      .flatMap(({ isRepeat, shape, partners }) => (isRepeat ? [shape, ...partners] : []))
      .flatMap((shape) => walk.recursion.definitionsIn(shape)),
  );
  const isNew = (part: SchemaObject): boolean => !reported.has(part);
  for (const keyword of distinct([...older, ...newer].flatMap(wordingKeywords))) {
    const parts =
      keyword === "default"
        ? withoutOverridden({ older, newer }, shapes)
        : { older: older.filter(isNew), newer: newer.filter(isNew) };
    const said = { older: valuesOf(parts.older, keyword), newer: valuesOf(parts.newer, keyword) };
    if (sameJson(said.older, said.newer)) continue;
    const change = firstDifference(said);
    if (keyword === "default" && place.omissible && changesOmission(walk.space, change, shapes))
      note(walk, place, defaultRemark(subject(walk.side, place.path), change));
    else noteKeyword(walk, place, keyword, change);
  }
  noteBranchOrder(walk, place, paired, read);
}

/** The parts that every branch of the union shares, and then the given branches' own. */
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

function valuesOf(parts: SchemaObject[], keyword: string): unknown[] {
  const values = parts
    .filter((part) => wordingKeywords(part).includes(keyword))
    .map((part) => own(part, keyword));
  return [...new Map(values.map((value) => [canonicalJson(value), value])).values()];
}

/** For each version, the first of a keyword's values that the other version lacks. */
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

/** Long texts are shown from a little before their first difference, or the change would be cut off. */
function fromDifference(older: string, newer: string): [string, string] {
  let shared = 0;
  while (shared < older.length && older[shared] === newer[shared]) shared += 1;
  const start = shared > 50 ? older.lastIndexOf(" ", shared - 20) + 1 : 0;
  return start === 0 ? [older, newer] : [`…${older.slice(start)}`, `…${newer.slice(start)}`];
}

function noteKeyword(walk: Walk, place: Place, keyword: string, change: Versions<unknown>): void {
  const owner = subject(walk.side, place.path).replace(/^The/, "the");
  const isDescription = keyword === "description";
  const what = `The ${isDescription ? keyword : `keyword ${show(keyword)}`} of ${owner}`;
  const rule = isDescription ? "description-changed" : "annotation-changed";
  note(walk, place, { rule, message: wordingMessage(what, change) });
}

function defaultRemark(named: string, { older, newer }: Versions<unknown>): Remark {
  if (older === undefined)
    return {
      rule: "default-added",
      message: `${named} had no default, and now defaults to ${show(newer)}.`,
    };
  if (newer === undefined)
    return { rule: "default-removed", message: `${named} no longer defaults to ${show(older)}.` };
  const message = wordingMessage(`The default of ${named}`, { older, newer });
  return { rule: "default-changed", message };
}

/** The outermost default counts: one beside a `$ref` wins over that of its target. */
export function defaultHolder({ parts }: Shape): SchemaObject | undefined {
  return parts.find((part) => part.default !== undefined);
}

function withoutOverridden(
  parts: Versions<SchemaObject[]>,
  shapes: Versions<Shape[]>,
): Versions<SchemaObject[]> {
  const inForce = (version: keyof Versions<unknown>): SchemaObject[] => {
    const outermost = shapes[version].map(defaultHolder);
    return parts[version].filter((part) => outermost.includes(part));
  };
  return { older: inForce("older"), newer: inForce("newer") };
}

/**
 * Whether a call that omits the field may now mean something else. A default that only one version
 * has is harmless if it is never filled in. So is `null`, which is how Pydantic and schemars spell
 * "absent", unless older calls could already send it to mean something else, such as "clear this".
 */
function changesOmission(
  space: Space,
  { older, newer }: Versions<unknown>,
  shapes: Versions<Shape[]>,
): boolean {
  if (older !== undefined && newer !== undefined) return true;
  const isAdded = older === undefined;
  const owner = isAdded ? shapes.newer : shapes.older;
  const takes = (version: Shape[], value: Json): boolean =>
    version.some((shape) => space.admits(shape, value));
  const nullMatters = isAdded && takes(shapes.older, null);
  return owner
    .flatMap(({ parts }) => parts.map((part) => part.default))
    .some((value) => value !== undefined && takes(owner, value) && (value !== null || nullMatters));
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
  const message = `${subject(walk.side, place.path)} lists its ${reordered} in another order.`;
  note(walk, place, { rule: "order-changed", message });
}
