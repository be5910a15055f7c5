// Which branch of one version a branch of the other has become.
import { sameJson } from "../../../../runtime/core/json.js";
import { fieldNames, fieldTerm, itemTerm, namesSameFields } from "../../prover/children.js";
import { optionalTag, unmixed } from "../../prover/declared.js";
import type { Prover } from "../../prover/prover.js";
import { distinct, type Shape, type Term } from "../../prover/shape.js";
import type { Space } from "../../prover/space.js";

/** A shape of the sender with the reader's shapes that take its values, the likest first. */
export type Match = { shape: Shape; partners: Shape[] };

type Ranked = { partner: Shape; score: number; covers: boolean };

/** Once a shape is known to break, a few of the branches that share it are enough to say how. */
const FEW = 3;

export function matchShapes(prover: Prover, sent: Shape[], read: Shape[]): Match[] {
  const isSole = (shape: Shape): boolean =>
    [sent, read].every((shapes) => shapes.filter(({ kind }) => kind === shape.kind).length === 1);
  const ranks = sent.map((shape) =>
    isContainer(shape) && !isSole(shape) ? rank(prover, shape, read) : [],
  );
  const favourites = ranks.flatMap((ranked) => ranked.slice(0, 1));

  return sent.map((shape, index): Match => {
    const alike = read.filter(({ kind }) => kind === shape.kind);
    if (isSole(shape)) return { shape, partners: alike };
    if (!isContainer(shape))
      return { shape, partners: alike.filter((other) => share(prover, shape, other)) };

    const ranked = ranks[index] ?? [];
    const covered = prover.covers(shape, read);
    // A branch that is gone must not be mistaken for an edit of one that stayed.
    const available = ranked.filter(
      ({ partner, score }) =>
        covered || !favourites.some((other) => other.partner === partner && other.score > score),
    );
    const [best, ...others] = available;
    if (best === undefined) return { shape, partners: [] };
    const sharing = best.covers
      ? []
      : others
          .filter(({ partner }) => prover.overlap(shape, partner))
          .slice(0, covered ? undefined : FEW);
    return { shape, partners: [best, ...sharing].map(({ partner }) => partner) };
  });
}

function isContainer({ kind }: Shape): boolean {
  return kind === "object" || kind === "array";
}

function share(prover: Prover, a: Shape, b: Shape): boolean {
  const [ours, theirs] = [prover.space.members(a), prover.space.members(b)];
  if (ours === undefined || theirs === undefined) return prover.overlap(a, b);
  return ours.some((value) => theirs.some((other) => sameJson(value, other)));
}

/**
 * A branch with the same fields that takes every value is the only partner. One with another tag is
 * none, unless calls that omit the tag need it to be served.
 */
function candidates(prover: Prover, shape: Shape, read: Shape[]): Shape[] {
  const rivals = prover.rivals(shape, read);
  const near = rivals.filter((rival) => optionalTag(prover.space, shape, rival) === undefined);
  const twins = near.filter((rival) => shape.kind === "object" && namesSameFields(shape, rival));
  if (twins.length === 1 && prover.covers(unmixed(shape), twins)) return twins;
  const needsOthers =
    near.length < rivals.length &&
    !prover.covers(unmixed(shape), near) &&
    prover.covers(shape, read);
  return needsOthers ? rivals : near;
}

function rank(prover: Prover, shape: Shape, read: Shape[]): Ranked[] {
  const { space } = prover;
  const ours = features(space, shape);
  const declared = [...ours, ...featuresBelow(space, shape)];
  const keepsAll = (partner: Shape): boolean => {
    const kept = new Set([...features(space, partner), ...featuresBelow(space, partner)]);
    return declared.every((feature) => kept.has(feature));
  };
  const spelling = new Set(shape.parts.map((part) => space.id(part)));
  return candidates(prover, shape, read)
    .map((partner) => {
      const theirs = features(space, partner);
      const unedited =
        partner.parts.filter((part) => spelling.has(space.id(part))).length /
        (partner.parts.length + 1);
      const covers = prover.covers(unmixed(shape), [partner]);
      const score = 2 * likeness(ours, theirs) + Number(covers) + unedited / 2;
      // A branch that loses nothing is the heir, even if it grew and another now looks more alike.
      const isHeir = covers && keepsAll(partner);
      return { partner, covers, score, isHeir };
    })
    .toSorted((a, b) => Number(b.isHeir) - Number(a.isHeir) || b.score - a.score);
}

function likeness(ours: string[], theirs: string[]): number {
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
