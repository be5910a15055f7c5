// Findings about the values that one place allows.
import { canonicalJson, type Json } from "../../../../runtime/core/json.js";
import type { Path } from "../../../../runtime/core/path.js";
import { describeShape, describeTypes, listValues } from "../../describe.js";
import { fieldNames } from "../../prover/children.js";
import { gapsBetween, unmet, type Gap } from "../../prover/gaps.js";
import { isListed, NOTHING, opened, type Shape } from "../../prover/shape.js";
import type { Side } from "../finding.js";
import { demandWords, otherLimit } from "./demands.js";
import type { Match } from "./pairing.js";
import { beside, byAge, note, subject, type Place, type Remark, type Walk } from "./place.js";

type Direction = "narrowed" | "widened";

/** What one version's shapes allow and the other's do not, grouped by the rule that reports it. */
type Difference = {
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
  const loss = differenceOf(walk, direction, lost, read);
  const opposite = direction === "narrowed" ? "widened" : "narrowed";
  const gain = differenceOf(walk, opposite, gains, sent.map(opened));
  // A changed pattern or format is one finding: the removal of the old one is not reported too.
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
  noteDifference(walk, place, loss, sent, read);
  noteDifference(walk, place, gain, read, sent);
  if (walk.notes.length === before && gains.some(({ partners }) => partners.length > 1)) {
    note(walk, place, constraintRemark(walk.side, place.path, gain.direction));
  }
}

function gained({ prover }: Walk, matches: Match[], read: Shape[]): Match[] {
  const sent = matches.map(({ shape }) => opened(shape));
  const repeated = new Set(matches.flatMap(({ isRepeat, partners }) => (isRepeat ? partners : [])));
  return read
    .filter((shape) => !repeated.has(shape))
    .filter((shape) => (read.length === 1 && sent.length === 1) || !prover.covers(shape, sent))
    .map((shape) => ({
      shape,
      partners: matches
        .filter(({ partners }) => partners.includes(shape))
        .map((match) => opened(match.shape)),
    }));
}

function differenceOf(
  { prover, space }: Walk,
  direction: Direction,
  matches: Match[],
  others: Shape[],
): Difference {
  const difference: Difference = { direction, types: [], values: [], branches: [], gaps: [] };
  for (const { shape, partners } of matches) {
    const alike = others.filter(({ kind }) => kind === shape.kind);
    const members = space.members(shape);
    const [partner, ...more] = partners;
    if (alike.length === 0 && !(isListed(shape) && others.some(isListed))) {
      difference.types.push(shape);
    } else if (
      members !== undefined &&
      (alike.length === 0 || alike.some(isListed) || partner === undefined)
    ) {
      const missing = members.filter((value) => !alike.some((other) => space.admits(other, value)));
      difference.values.push(...missing.map((value) => ({ shape, value })));
    } else if (alike.every(isListed)) {
      const listed = { enum: alike.flatMap((other) => space.members(other) ?? []) };
      difference.gaps.push({ gap: unmet("enum", listed), shape });
    } else if (partner === undefined) {
      difference.branches.push(shape);
    } else {
      // A value may go to any partner, so only a demand that all of them make is reported.
      const demandsOf = (other: Shape): string[] =>
        [...gapsBetween(prover, shape, other, false)].map(({ demand }) => canonicalJson(demand));
      const elsewhere = more.map(demandsOf);
      for (const gap of gapsBetween(prover, shape, partner, false)) {
        if (elsewhere.every((demands) => demands.includes(canonicalJson(gap.demand))))
          difference.gaps.push({ gap, shape });
      }
    }
  }
  return difference;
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
  const listed = listValues(values, direction === "narrowed" ? "or" : "and");
  const message = allowsMessage(side, path, direction, listed);
  return { rule: `enum-${direction}`, message, values };
}

function noteDifference(
  walk: Walk,
  place: Place,
  difference: Difference,
  ours: Shape[],
  theirs: Shape[],
): void {
  const { side, space } = walk;
  const { direction, types, values, branches, gaps } = difference;
  const allows = (what: string): string => allowsMessage(side, place.path, direction, what);
  if (types.length > 0) {
    const allowedAny = describeTypes(ours) === "any value";
    const message =
      allowedAny && direction === "narrowed"
        ? `${subject(side, place.path)} allowed any value, and now allows only ${describeTypes(theirs)}.`
        : allows(describeTypes(allowedAny ? ours : types));
    note(walk, place, { rule: `type-${direction}`, message, suspects: types });
  }
  if (values.length > 0) {
    const suspects = values
      .slice(0, 5)
      .flatMap(({ shape, value }) => space.refine(shape, { const: value }));
    const listed = values.map(({ value }) => value);
    note(walk, place, { ...valuesRemark(side, place.path, direction, listed), suspects });
  }
  for (const shape of branches) {
    const message = allows(`the ${describeShape(space, shape)}`);
    note(walk, place, { rule: `union-${direction}`, message, suspects: [shape] });
  }
  for (const { gap, shape } of gaps) {
    if (gap.topic === "child") continue;
    const suspects = space.refine(shape, gap.violation);
    if (gap.topic === "required") {
      const [name = ""] = gap.demand.required ?? [];
      const field = beside(place, name);
      const remark = requiredRemark(side, field.path, direction, fieldNames(shape).includes(name));
      if (remark !== undefined) note(walk, field, { ...remark, suspects });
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

/** A field that only one version has is reported as added or removed, unless older calls must now send it. */
function requiredRemark(
  side: Side,
  path: Path,
  direction: Direction,
  isInBoth: boolean,
): Remark | undefined {
  const named = subject(side, path);
  const rule = direction === "narrowed" ? "required-added" : "required-removed";
  if (isInBoth)
    return {
      rule,
      message: `${named} is ${direction === "narrowed" ? "now" : "no longer"} required.`,
    };
  if (direction === "widened" || side === "output") return undefined;
  // `noteNew` fills in the field's term.
  return { rule, message: `${named} is new and required.`, field: NOTHING };
}
