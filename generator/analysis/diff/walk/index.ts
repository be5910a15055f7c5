// Walks two versions of a schema side by side. The prover gives the verdict; this explains it.
import type { Change } from "../../../../runtime/core/changes.js";
import { parsePath } from "../../../../runtime/core/path.js";
import type { Schema } from "../../../../runtime/core/schema-types.js";
import { callsOf } from "../../prover/declared.js";
import { gapsBetween } from "../../prover/gaps.js";
import { together, type Located } from "../../prover/prepare.js";
import { Prover } from "../../prover/prover.js";
import { isContainer, schemasOf, termOf, type Shape, type Term } from "../../prover/shape.js";
import type { Side } from "../finding.js";
import { isAboutDefault } from "../rules.js";
import { noteWording } from "./annotations.js";
import { itemChildren, noteFields } from "./fields.js";
import { matchShapes, type Match } from "./pairing.js";
import {
  byAge,
  byRole,
  isBreak,
  note,
  subject,
  type Place,
  type Versions,
  type Walk,
} from "./place.js";
import { Recursion } from "./recursion.js";
import { breakingDirection, constraintRemark, noteValues } from "./values.js";

/** A shared definition is reported at each of its uses, up to this many. */
const MOST_USES = 20;

export function startWalk(
  side: Side,
  { older, newer }: Versions<Located>,
  declared: readonly Change[] = [],
): { walk: Walk; terms: Versions<Term> } {
  const { space, first, second } = together(older, newer);
  const prover = new Prover(space, [first, second]);
  const calls = (schema: Schema, { schema: part, root }: Located): Term =>
    part === root ? callsOf(schema) : { declared: [schema], plain: [] };
  const terms =
    side === "input"
      ? { older: calls(first, older), newer: termOf(...schemasOf(calls(second, newer))) }
      : { older: termOf(first), newer: termOf(second) };
  const changes = declared.flatMap((change) => {
    const at = parsePath(change.kind === "renamed" ? change.to : change.path);
    return at === undefined || change.side !== side ? [] : [{ ...change, at }];
  });
  const moves = changes.flatMap((change) => {
    const from = change.kind === "renamed" ? parsePath(change.from) : undefined;
    return from === undefined ? [] : [{ from, to: change.at }];
  });
  const progress = {
    notes: [],
    objects: [],
    active: new Set<string>(),
    visited: new Map(),
    recursion: new Recursion(space),
    skipped: 0,
  };
  return { walk: { side, space, prover, changes, moves, ...progress }, terms };
}

export function compareTerms(walk: Walk, terms: Versions<Term>, place: Place): void {
  visit(walk, terms, place);
  if (!walk.prover.isOutOfSteps) return;
  walk.notes.push({
    rule: `constraint-${breakingDirection(walk.side)}`,
    path: [],
    olderPath: [],
    message: `${subject(walk.side, [])} takes too many steps to compare in full.`,
    unproved: true,
  });
}

function visit(walk: Walk, terms: Versions<Term>, place: Place): void {
  if (walk.prover.isOutOfSteps) return;
  const { space } = walk;
  const [older, newer] = [terms.older, terms.newer].map((term) =>
    space.key(termOf(...schemasOf(term))),
  );
  if (older === newer) return;
  const pair = `${older} to ${newer}`;
  const use = [pair, place.safe, place.quiet, place.tentative, place.omissible].join();
  const uses = walk.visited.get(use) ?? 0;
  if (walk.active.has(use) || uses >= MOST_USES) {
    walk.skipped += 1;
    return;
  }
  walk.visited.set(use, uses + 1);
  walk.active.add(use);
  compareShapes(walk, terms, place);
  walk.active.delete(use);
}

function compareShapes(walk: Walk, terms: Versions<Term>, place: Place): void {
  const { prover, space, side, recursion } = walk;
  const inhabited = (term: Term): Shape[] => {
    const shapes = space.shapes(term);
    // A lone object is compared field by field, which shows whatever leaves it empty.
    const isLoneObject = shapes.length === 1 && shapes[0]?.kind === "object";
    return isLoneObject ? shapes : shapes.filter((shape) => !prover.isEmpty(shape));
  };
  const { sender, reader } = byRole(side, terms);
  const read = inhabited(reader);
  const matches = matchShapes(walk, place, inhabited(sender), read);
  const lost = place.safe ? [] : matches.filter(({ shape }) => !prover.covers(shape, read));

  const [skipped, before] = [walk.skipped, walk.notes.length];
  const inner = (match: Match): Place => ({
    ...place,
    safe: !lost.includes(match),
    tentative: place.tentative === true || match.partners.length > 1,
  });
  for (const match of matches) {
    const { safe, tentative, quiet = false } = inner(match);
    match.isRepeat = recursion.isRepeat(
      match.shape,
      match.partners,
      [safe, tentative, quiet].join(),
    );
  }
  noteValues(
    walk,
    place,
    matches,
    lost.filter(({ isRepeat }) => !isRepeat),
    read,
  );
  noteWording(walk, place, matches, read);
  for (const match of matches) {
    const compare = (): void => compareChildren(walk, match, matches, inner(match));
    if (recursion.definitionsIn(match.shape).length === 0) compare();
    else {
      walk.skipped += 1;
      if (!match.isRepeat) recursion.queue.push(compare);
    }
  }
  if (walk.active.size === 1) while (recursion.queue.length > 0) recursion.queue.shift()?.();

  const isExplained = walk.notes
    .slice(before)
    .some((found) => isBreak(side, found) && !isAboutDefault(found.rule) && !found.isSilent);
  // A pair that was skipped may explain the loss. If none does, the outermost place reports it.
  const canWait = walk.skipped > skipped && walk.active.size > 1;
  if (lost.length > 0 && !isExplained && !canWait) noteUnexplained(walk, place, lost, read);
}

function compareChildren(
  walk: Walk,
  { shape, partners }: Match,
  matches: Match[],
  place: Place,
): void {
  if (!isContainer(shape)) return;
  for (const partner of partners) {
    if (walk.prover.isOutOfSteps) return;
    const shapes = byAge(walk.side, shape, partner);
    // An older result's field is kept if any newer branch that shares its values has it. A call's must be in its own partner.
    const siblings =
      walk.side === "input"
        ? []
        : matches.filter((other) => other.partners.includes(partner)).map((other) => other.shape);
    if (shape.kind === "object") walk.objects.push({ place, shapes });
    const children =
      shape.kind === "array"
        ? itemChildren(walk, place, shapes)
        : noteFields(walk, place, shapes, siblings);
    for (const child of children) visit(walk, child.terms, child.place);
  }
}

/** Whatever the prover could not prove is breaking, whether or not a rule explains it. */
function noteUnexplained(walk: Walk, place: Place, lost: Match[], read: Shape[]): void {
  const { prover, space, side } = walk;
  const direction = breakingDirection(side);
  const ambiguous = lost.flatMap((match) => fittingTwoBranches(walk, match));
  if (ambiguous.length > 0 && walk.findWitness?.(place.trail, ambiguous) !== undefined) {
    const whose = side === "input" ? "older calls" : "newer results";
    const message = `${subject(side, place.path)} must fit exactly one branch of a oneOf, and some ${whose} fit several.`;
    note(walk, place, { rule: `exclusion-${direction}`, message, suspects: ambiguous });
    return;
  }
  const suspects = lost.flatMap(({ shape, partners }) => {
    const piece = prover.uncovered(shape, read) ?? shape;
    const gaps = partners.flatMap((partner) => [...gapsBetween(prover, piece, partner)]);
    return [piece, ...gaps.flatMap(({ violation }) => space.refine(piece, violation))];
  });
  note(walk, place, { ...constraintRemark(side, place.path, direction), suspects });
}

/** The values of a shape that fit both a partner and another branch of that partner's `oneOf`. */
function fittingTwoBranches({ prover, space }: Walk, { shape, partners }: Match): Shape[] {
  return partners.flatMap(({ parts }) =>
    parts.flatMap(({ oneOf = [] }) => {
      const own = oneOf.find((branch) => typeof branch === "object" && parts.includes(branch));
      if (own === undefined) return [];
      return oneOf
        .filter((other) => other !== own && prover.meets(shape, other))
        .flatMap((other) => space.refine(shape, { allOf: [own, other] }))
        .filter((both) => !prover.isEmpty(both));
    }),
  );
}
