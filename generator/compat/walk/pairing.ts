// Which branch of one version a branch of the other has become.
import { sameJson } from "../../../runtime/json.js";
import { fieldNames, itemTerm, namesSameFields } from "../sets/children.js";
import { optionalTag, unmixed } from "../sets/declared.js";
import type { Prover } from "../sets/prover.js";
import { distinct, type Shape } from "../sets/shape.js";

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
  const ours = features(prover, shape);
  const spelling = new Set(shape.parts.map((part) => prover.space.id(part)));
  return candidates(prover, shape, read)
    .map((partner) => {
      const theirs = features(prover, partner);
      const all = distinct([...ours, ...theirs]).length;
      const likeness = all === 0 ? 1 : (ours.length + theirs.length - all) / all;
      const unedited =
        partner.parts.filter((part) => spelling.has(prover.space.id(part))).length /
        (partner.parts.length + 1);
      const covers = prover.covers(unmixed(shape), [partner]);
      return { partner, covers, score: 2 * likeness + Number(covers) + unedited / 2 };
    })
    .toSorted((a, b) => b.score - a.score);
}

function features({ space }: Prover, shape: Shape): string[] {
  if (shape.kind === "object") return fieldNames(shape);
  return distinct(
    space.shapes(itemTerm(shape, 0)).flatMap((item) => [item.kind, ...fieldNames(item)]),
  );
}
