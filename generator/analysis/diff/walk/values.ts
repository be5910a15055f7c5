// Findings about the values that one place allows.
import { canonicalJson, type Json } from "../../../../runtime/core/json.js";
import type { Path } from "../../../../runtime/core/path.js";
import { describeShape, describeTypes, listValues } from "../../describe.js";
import { fieldNames } from "../../prover/children.js";
import { gapsBetween, type Gap } from "../../prover/gaps.js";
import { isListed, opened, type Shape } from "../../prover/shape.js";
import type { Side } from "../finding.js";
import { demandWords, otherLimit } from "./demands.js";
import type { Match } from "./pairing.js";
import { beside, byAge, note, subject, type Place, type Remark, type Walk } from "./place.js";

type Direction = "narrowed" | "widened";

/** What the shapes of one version allow and those of the other do not, by the way it shows. */
type Surplus = {
  direction: Direction;
  types: Shape[];
  values: { shape: Shape; value: Json }[];
  branches: Shape[];
  gaps: { gap: Gap; shape: Shape }[];
};

export function breakingDirection(side: Side): Direction {
  return side === "input" ? "narrowed" : "widened";
}

/** `lost` are the matches whose values the reader is not proved to take. */
export function noteValues(
  walk: Walk,
  place: Place,
  matches: Match[],
  lost: Match[],
  read: Shape[],
): void {
  const sent = matches.map(({ shape }) => shape);
  const direction = breakingDirection(walk.side);
  const before = walk.notes.length;
  const gains = place.quiet ? [] : gained(walk, matches, read);
  const loss = surplusOf(walk, direction, lost, read);
  const gain = surplusOf(
    walk,
    direction === "narrowed" ? "widened" : "narrowed",
    gains,
    sent.map(opened),
  );
  // A pattern or format that changed is one finding, not also the end of the old one.
  gain.gaps = gain.gaps.filter(
    ({ gap }) => gap.splits || !loss.gaps.some((other) => other.gap.topic === gap.topic),
  );

  if (loss.types.length > 0 && gain.types.length > 0) {
    const { older, newer } = byAge(walk.side, sent, read);
    const message = `${subject(walk.side, place.path)} changes from ${describeTypes(older)} to ${describeTypes(newer)}.`;
    note(walk, place, { rule: "type-changed", message, suspects: loss.types });
    loss.types = [];
    gain.types = [];
  }
  noteSurplus(walk, place, loss, sent, read);
  noteSurplus(walk, place, gain, read, sent);
  if (walk.notes.length === before && gains.some(({ partners }) => partners.length > 1)) {
    note(walk, place, constraintRemark(walk.side, place.path, gain.direction));
  }
}

function gained({ prover }: Walk, matches: Match[], read: Shape[]): Match[] {
  const sent = matches.map(({ shape }) => opened(shape));
  return read
    .filter((shape) => (read.length === 1 && sent.length === 1) || !prover.covers(shape, sent))
    .map((shape) => ({
      shape,
      partners: matches
        .filter(({ partners }) => partners.includes(shape))
        .map((match) => opened(match.shape)),
    }));
}

function surplusOf(
  { prover, space }: Walk,
  direction: Direction,
  matches: Match[],
  others: Shape[],
): Surplus {
  const surplus: Surplus = { direction, types: [], values: [], branches: [], gaps: [] };
  for (const { shape, partners } of matches) {
    const alike = others.filter(({ kind }) => kind === shape.kind);
    const members = space.members(shape);
    const [partner, ...more] = partners;
    if (alike.length === 0 && !(isListed(shape) && others.some(isListed))) {
      surplus.types.push(shape);
    } else if (
      members !== undefined &&
      (alike.length === 0 || alike.some(isListed) || partner === undefined)
    ) {
      const missing = members.filter((value) => !alike.some((other) => space.admits(other, value)));
      surplus.values.push(...missing.map((value) => ({ shape, value })));
    } else if (alike.every(isListed)) {
      const listed = { enum: alike.flatMap((other) => space.members(other) ?? []) };
      surplus.gaps.push({
        gap: { topic: "enum", demand: listed, violation: { not: listed }, splits: false },
        shape,
      });
    } else if (partner === undefined) {
      surplus.branches.push(shape);
    } else {
      // With several branches to go to, only what all of them demand is a demand.
      const demandsOf = (other: Shape): string[] =>
        [...gapsBetween(prover, shape, other, false)].map(({ demand }) => canonicalJson(demand));
      const elsewhere = more.map(demandsOf);
      for (const gap of gapsBetween(prover, shape, partner, false)) {
        if (elsewhere.every((demands) => demands.includes(canonicalJson(gap.demand))))
          surplus.gaps.push({ gap, shape });
      }
    }
  }
  return surplus;
}

export function constraintRemark(side: Side, path: Path, direction: Direction): Remark {
  const change =
    direction === "narrowed"
      ? "refuses some values that it allowed"
      : "allows some values that it refused";
  return { rule: `constraint-${direction}`, message: `${subject(side, path)} ${change}.` };
}

function allowsMessage(side: Side, path: Path, direction: Direction, what: string): string {
  return `${subject(side, path)} ${direction === "narrowed" ? "no longer" : "now"} allows ${what}.`;
}

export function valuesRemark(side: Side, path: Path, direction: Direction, values: Json[]): Remark {
  const message = allowsMessage(
    side,
    path,
    direction,
    listValues(values, direction === "narrowed" ? "or" : "and"),
  );
  return { rule: `enum-${direction}`, message, values };
}

function noteSurplus(
  walk: Walk,
  place: Place,
  surplus: Surplus,
  ours: Shape[],
  theirs: Shape[],
): void {
  const { side, space } = walk;
  const { direction, types, values, branches, gaps } = surplus;
  if (types.length > 0) {
    const message =
      describeTypes(ours) === "any value" && direction === "narrowed"
        ? `${subject(side, place.path)} allowed any value, and now allows only ${describeTypes(theirs)}.`
        : allowsMessage(
            side,
            place.path,
            direction,
            describeTypes(describeTypes(ours) === "any value" ? ours : types),
          );
    note(walk, place, { rule: `type-${direction}`, message, suspects: types });
  }
  if (values.length > 0) {
    const suspects = values
      .slice(0, 5)
      .flatMap(({ shape, value }) => space.refine(shape, { const: value }));
    note(walk, place, {
      ...valuesRemark(
        side,
        place.path,
        direction,
        values.map(({ value }) => value),
      ),
      suspects,
    });
  }
  for (const shape of branches) {
    const message = allowsMessage(
      side,
      place.path,
      direction,
      `the ${describeShape(space, shape)}`,
    );
    note(walk, place, { rule: `union-${direction}`, message, suspects: [shape] });
  }
  for (const { gap, shape } of gaps) {
    if (gap.topic === "child") continue;
    const suspects = space.refine(shape, gap.violation);
    if (gap.topic === "required") {
      noteRequired(walk, place, direction, gap.demand.required?.[0] ?? "", shape, suspects);
      continue;
    }
    const limit = otherLimit(gap, shape);
    const [verb, tense] =
      direction === "narrowed" ? ["must now", "was"] : ["no longer has to", "is now"];
    const aside = limit === undefined ? "" : `; the limit ${tense} ${limit}`;
    const message = `${subject(side, place.path)} ${verb} ${demandWords(gap)}${aside}.`;
    note(walk, place, { rule: `${gap.topic}-${direction}`, message, suspects });
  }
}

/** A field that only one version has is reported as such, unless older calls must now send it. */
function noteRequired(
  walk: Walk,
  place: Place,
  direction: Direction,
  name: string,
  lacking: Shape,
  suspects: Shape[],
): void {
  const field = beside(place, name);
  const known = fieldNames(lacking).includes(name);
  const named = subject(walk.side, field.path);
  if (direction === "widened") {
    if (known)
      note(walk, field, {
        rule: "required-removed",
        message: `${named} is no longer required.`,
        suspects,
      });
  } else if (known || walk.side === "input") {
    note(walk, field, {
      rule: "required-added",
      message: `${named} is ${known ? "now" : "new and"} required.`,
      suspects,
    });
  }
}
