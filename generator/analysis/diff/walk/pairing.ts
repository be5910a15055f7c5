// Pairs the branches of a union across two versions, for both the changelog and the adapters.
import { canonicalJson, own, type Json } from "../../../../runtime/core/json.js";
import { isBeneath, moved, originOf, samePath } from "../../../../runtime/core/path.js";
import {
  fieldNames,
  fieldTerm,
  itemTerm,
  namesSameFields,
  requiredNames,
} from "../../prover/children.js";
import { optionalTag, ownCalls } from "../../prover/declared.js";
import type { Prover } from "../../prover/prover.js";
import { distinct, isContainer, opened, type Shape, type Term } from "../../prover/shape.js";
import type { Space } from "../../prover/space.js";
import { reach } from "../reach.js";
import { byAge, type Place, type Walk } from "./place.js";

/** A shape of the sender with the reader's shapes that take its values, the most similar first. */
export type Match = {
  shape: Shape;
  partners: Shape[];
  /** They are recursive definitions whose differences are reported at another place. */
  isRepeat?: boolean;
};

type Ranked = { partner: Shape; score: number; covers: boolean };

/** Once a shape is known to break, a few of the branches that overlap it are enough to say how. */
const FEW = 3;

/** Pairs objects by their tag where they have one, and other containers by similarity. */
export function matchShapes(walk: Walk, place: Place, sent: Shape[], read: Shape[]): Match[] {
  const { prover } = walk;
  const [senders, readers] = [
    indexBy(sent, ({ kind }) => [kind]),
    indexBy(read, ({ kind }) => [kind]),
  ];
  const isSole = ({ kind }: Shape): boolean =>
    senders.get(kind)?.length === 1 && readers.get(kind)?.length === 1;
  const objects = senders.get("object")?.filter((shape) => !isSole(shape)) ?? [];
  const tagged = pairByTag(walk, place, objects, readers.get("object") ?? []);
  const ranks = sent.map((shape) =>
    isContainer(shape) && !isSole(shape) && !tagged.has(shape)
      ? rank(walk, place, shape, read)
      : [],
  );
  const firstChoices = ranks.flatMap((ranked) => ranked.slice(0, 1));

  return sent.map((shape, index): Match => {
    const alike = readers.get(shape.kind) ?? [];
    // The prover knows nothing of declarations, so it cannot tell whether a branch that needs one is gone.
    const isMerged = alike.length === 1 && isContainer(shape) && isDeclaredWithin(walk, place);
    const partners = tagged.get(shape) ?? (isSole(shape) || isMerged ? alike : undefined);
    if (partners !== undefined) return { shape, partners };
    if (!isContainer(shape))
      return { shape, partners: alike.filter((other) => shareValue(prover, shape, other)) };

    const covered = prover.covers(shape, read);
    // A branch that is gone must not be mistaken for an edit of one that stayed.
    const [best, ...others] = (ranks[index] ?? []).filter(
      ({ partner, score }) =>
        covered || !firstChoices.some((other) => other.partner === partner && other.score > score),
    );
    if (best === undefined) return { shape, partners: [] };
    const overlapping = (best.covers ? [] : others)
      .filter(({ partner }) => prover.overlap(shape, partner))
      .slice(0, covered ? undefined : FEW);
    return { shape, partners: [best, ...overlapping].map(({ partner }) => partner) };
  });
}

function indexBy(shapes: Shape[], keysOf: (shape: Shape) => string[]): Map<string, Shape[]> {
  const index = new Map<string, Shape[]>();
  for (const shape of shapes)
    for (const key of keysOf(shape)) if (!index.get(key)?.push(shape)) index.set(key, [shape]);
  return index;
}

function isDeclaredWithin({ changes }: Walk, { path, olderPath }: Place): boolean {
  return changes.some(({ at }) => isBeneath(at, path) || isBeneath(at, olderPath));
}

/** A tag is a field for which every branch lists values, and no two of a version list the same one. */
function pairByTag(walk: Walk, place: Place, sent: Shape[], read: Shape[]): Map<Shape, Shape[]> {
  const names = [sent, read].flatMap((shapes) => shapes.slice(0, 1).flatMap(fieldNames));
  for (const name of sent.length === 0 ? [] : distinct(names)) {
    const sends = (shape: Shape): string[] => tagValues(walk, place, shape, name, "sender");
    const reads = (shape: Shape): string[] => tagValues(walk, place, shape, name, "reader");
    if (
      !sent.every((shape) => sends(shape).length > 0) ||
      !read.every((shape) => reads(shape).length > 0)
    )
      continue;
    const readers = indexBy(read, reads);
    if ([...indexBy(sent, sends).values(), ...readers.values()].some(({ length }) => length > 1))
      continue;
    const pairs = new Map(
      sent.map((shape) => [shape, distinct(sends(shape).flatMap((tag) => readers.get(tag) ?? []))]),
    );
    if ([...pairs.values()].some(({ length }) => length > 0)) return pairs;
  }
  return new Map();
}

/** The values that a branch lists for a field, with the field and its values as the newer version spells them. */
function tagValues(
  { side, space, changes, moves }: Walk,
  place: Place,
  shape: Shape,
  name: string,
  role: "sender" | "reader",
): string[] {
  const isOlder = byAge(side, "sender", "reader").older === role;
  const path = [...place.path, name];
  const origin = originOf(path, moves) ?? [];
  const declared = changes.filter(({ at }) => [path, origin].some((one) => samePath(one, at)));
  const filled =
    role === "sender"
      ? declared.flatMap((one) => (one.kind === "backfilled" ? [one.value] : []))
      : [];
  const [first, ...rest] = isOlder ? origin.slice(place.olderPath.length) : [name];
  if (typeof first !== "string" || !fieldNames(shape).includes(first))
    return filled.map(canonicalJson);
  const mayOmit = role === "sender" && !requiredNames(shape).includes(first);
  // A value that leaves its tag out may belong in any branch, which only the prover can settle.
  if (mayOmit && declared.length === 0) return [];
  const field = reach(space, fieldTerm(space, opened(shape), first), rest);
  const listed = field && space.termMembers(field.term);
  const renames = isOlder
    ? declared.find((one) => one.kind === "renamedValues")?.values
    : undefined;
  const renamed = (value: Json): Json => {
    const [newer = value] = [
      own(renames, typeof value === "string" ? value : JSON.stringify(value)),
    ];
    return newer;
  };
  return listed
    ? distinct([...listed.map(renamed), ...(mayOmit ? filled : [])].map(canonicalJson))
    : [];
}

function shareValue(prover: Prover, a: Shape, b: Shape): boolean {
  const [ours, theirs] = [prover.space.members(a), prover.space.members(b)];
  if (ours === undefined || theirs === undefined) return prover.overlap(a, b);
  const known = new Set(theirs.map(canonicalJson));
  return ours.some((value) => known.has(canonicalJson(value)));
}

/**
 * A branch with the same fields that takes every value is the only partner. One with another tag is
 * none, unless calls that omit the tag need it to be served.
 */
function plausiblePartners(prover: Prover, shape: Shape, read: Shape[]): Shape[] {
  const candidates = prover.candidates(shape, read);
  const near = candidates.filter(
    (candidate) => optionalTag(prover.space, shape, candidate) === undefined,
  );
  const sameFields = near.filter(
    (candidate) => shape.kind === "object" && namesSameFields(shape, candidate),
  );
  if (sameFields.length === 1 && prover.covers(ownCalls(shape), sameFields)) return sameFields;
  const needsOthers =
    near.length < candidates.length &&
    !prover.covers(ownCalls(shape), near) &&
    prover.covers(shape, read);
  return needsOthers ? candidates : near;
}

function rank(walk: Walk, place: Place, shape: Shape, read: Shape[]): Ranked[] {
  const { prover, space, side, moves } = walk;
  const asNewer = (name: string): string => String(moved([...place.olderPath, name], moves).at(-1));
  const ours = features(space, shape);
  const declared = [...ours, ...featuresBelow(space, shape)];
  const keepsAll = (partner: Shape): boolean => {
    const kept = new Set([...features(space, partner), ...featuresBelow(space, partner)]);
    return declared.every((feature) => kept.has(feature));
  };
  const spelling = new Set(shape.parts.map((part) => space.id(part)));
  return plausiblePartners(prover, shape, read)
    .map((partner) => {
      const { older, newer } = byAge(side, ours, features(space, partner));
      const unedited =
        partner.parts.filter((part) => spelling.has(space.id(part))).length /
        (partner.parts.length + 1);
      const covers = prover.covers(ownCalls(shape), [partner]);
      const score = 2 * jaccard(older.map(asNewer), newer) + Number(covers) + unedited / 2;
      // A branch that keeps every field and value comes first, even if it grew and another now looks more alike.
      const isSuperset = covers && keepsAll(partner);
      return { partner, covers, score, isSuperset };
    })
    .toSorted((a, b) => Number(b.isSuperset) - Number(a.isSuperset) || b.score - a.score);
}

function jaccard(ours: string[], theirs: string[]): number {
  const all = distinct([...ours, ...theirs]).length;
  return all === 0 ? 1 : (ours.length + theirs.length - all) / all;
}

function outline(space: Space, term: Term): string[] {
  return distinct(space.shapes(term).flatMap((shape) => [shape.kind, ...fieldNames(shape)]));
}

function features(space: Space, shape: Shape): string[] {
  return shape.kind === "object" ? fieldNames(shape) : outline(space, itemTerm(shape, 0));
}

function featuresBelow(space: Space, shape: Shape): string[] {
  return fieldNames(shape).flatMap((name) =>
    outline(space, fieldTerm(space, shape, name)).map((inner) => `${name}.${inner}`),
  );
}
