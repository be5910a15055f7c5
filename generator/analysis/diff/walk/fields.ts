// Findings about which fields an object has, and the children to compare next.
import { EACH, type Path } from "../../../../runtime/core/path.js";
import { fieldSchemas } from "../../../../runtime/schema/faults.js";
import {
  fieldNames,
  fieldTerm,
  holding,
  itemTerm,
  requiredNames,
  restTerm,
  tupleLength,
  type Key,
} from "../../prover/children.js";
import { isArguments, isMap } from "../../prover/declared.js";
import { NOTHING, opened, termOf, type Shape, type Term } from "../../prover/shape.js";
import { freshKeys } from "../../samples/containers.js";
import { Builder } from "../../samples/values.js";
import { isReordered } from "./annotations.js";
import { beside, byRole, note, subject, type Place, type Versions, type Walk } from "./place.js";

type Child = { terms: Versions<Term>; place: Place };

function descend(
  walk: Walk,
  place: Place,
  shapes: Versions<Shape>,
  key: Key,
  segment: Path[number],
): Place {
  return {
    ...beside(place, segment),
    trail: [...place.trail, { shape: byRole(walk.side, shapes).sender, key }],
  };
}

export function itemChildren(walk: Walk, place: Place, shapes: Versions<Shape>): Child[] {
  const { older, newer } = shapes;
  const length = tupleLength(older, newer);
  return Array.from({ length: length + 1 }, (_, index) => index)
    .filter((index) => walk.prover.allows(byRole(walk.side, shapes).sender, holding(index, true)))
    .map((index) => ({
      terms: { older: itemTerm(older, index), newer: itemTerm(newer, index) },
      place: descend(walk, place, shapes, index, index < length ? index : EACH),
    }));
}

function writtenNames(shape: Shape): string[] {
  return opened(shape).parts.flatMap(({ properties = {} }) => Object.keys(properties));
}

/** The fields that a shape names, but for those that only it names and that can never be present. */
function liveNames({ prover, space }: Walk, shape: Shape, other: Shape): string[] {
  const shared = new Set(fieldNames(other));
  return fieldNames(shape).filter(
    (name) => shared.has(name) || !prover.includes(fieldTerm(space, shape, name), NOTHING),
  );
}

/** `siblings` are the other newer shapes that share the older one's values. */
export function noteFields(
  walk: Walk,
  place: Place,
  shapes: Versions<Shape>,
  siblings: Shape[],
): Child[] {
  const { space, side } = walk;
  const { older, newer } = shapes;
  const [olderNames, newerNames] = [liveNames(walk, older, newer), liveNames(walk, newer, older)];
  const [had, has] = [new Set(olderNames), new Set(newerNames)];
  const required = new Set(requiredNames(older));
  const child = (name: string, quiet = place.quiet): Child => ({
    terms: { older: fieldTerm(space, older, name), newer: fieldTerm(space, newer, name) },
    place: {
      ...descend(walk, place, shapes, name, name),
      quiet,
      omissible: side === "input" && had.has(name) && !required.has(name),
    },
  });

  const children: Child[] = [];
  for (const name of olderNames) {
    if (has.has(name)) children.push(child(name));
    else if (siblings.some((sibling) => fieldNames(sibling).includes(name))) continue;
    else if (noteMissing(walk, place, shapes, name) === "taken") children.push(child(name, true));
  }
  for (const name of newerNames.filter((other) => !had.has(other))) {
    if (noteNew(walk, place, shapes, name) === "taken") children.push(child(name, true));
  }
  if (isReordered(writtenNames(older), writtenNames(newer))) {
    note(walk, place, {
      rule: "order-changed",
      message: `${subject(side, place.path)} lists its fields in another order.`,
    });
  }
  return [...children, ...restChildren(walk, place, shapes)];
}

/** Whether the version that does not name a field takes it all the same, so that its values matter. */
type Unnamed = "taken" | "refused";

function noteMissing(
  walk: Walk,
  place: Place,
  { older, newer }: Versions<Shape>,
  name: string,
): Unnamed {
  const { space, side } = walk;
  const at = beside(place, name);
  const named = subject(side, at.path);
  const field = fieldTerm(space, older, name);
  const refused = walk.prover.includes(fieldTerm(space, newer, name), NOTHING);
  // A name that only `required` or `dependentRequired` mentions was never a declared field.
  if (
    side === "input" &&
    !refused &&
    older.opaque.length === 0 &&
    !writtenNames(older).includes(name)
  ) {
    if (requiredNames(older).includes(name))
      note(walk, at, { rule: "required-removed", message: `${named} is no longer required.` });
    return "taken";
  }
  if (side === "input" && !refused && takesUnnamed(newer, name)) {
    note(walk, at, {
      rule: "field-unlisted",
      message: `${named} is no longer named, though it is still accepted.`,
    });
    return "taken";
  }
  // A witness exists only where a validator would notice the loss.
  const suspects =
    side === "input"
      ? refused
        ? space.refine(older, holding(name, true))
        : []
      : requiredNames(older).includes(name)
        ? space.refine(newer, { properties: { [name]: false } })
        : [];
  const silently =
    side === "input" && !refused
      ? "; a call that sends it is still valid, but the value is lost"
      : "";
  const fate = place.tentative
    ? "is missing from a branch that now takes some of its values"
    : "is removed";
  note(walk, at, {
    rule: "field-removed",
    message: `${named} ${silently === "" ? "is removed" : fate}${silently}.`,
    field,
    suspects,
    certain: true,
  });
  return "refused";
}

function takesUnnamed(shape: Shape, name: string): boolean {
  const isFreeForm =
    !isArguments(shape) && shape.parts.every((part) => part.properties === undefined);
  return (
    isFreeForm || isMap(shape) || shape.parts.some((part) => fieldSchemas(part, name).length > 0)
  );
}

function noteNew(
  walk: Walk,
  place: Place,
  { older, newer }: Versions<Shape>,
  name: string,
): Unnamed {
  const { space, side } = walk;
  const at = beside(place, name);
  const named = subject(side, at.path);
  const field = fieldTerm(space, newer, name);
  const refused = walk.prover.includes(fieldTerm(space, older, name), NOTHING);
  if (side === "output" && refused && !place.safe) {
    const suspects = space.refine(newer, holding(name, true));
    note(walk, at, {
      rule: "field-unexpected",
      message: `${named} is new, and the older schema refuses it.`,
      field,
      suspects,
    });
    return "refused";
  }
  const asRequired = walk.notes.findLast(
    ({ rule, path }) => rule === "required-added" && subject(side, path) === named,
  );
  if (asRequired !== undefined) asRequired.field = field;
  else
    note(walk, at, {
      rule: "field-added",
      message: `${named} is new${side === "input" ? " and optional" : ""}.`,
      field,
    });
  return refused ? "refused" : "taken";
}

function restChildren(walk: Walk, place: Place, shapes: Versions<Shape>): Child[] {
  const { space, prover, side } = walk;
  const { older, newer } = shapes;
  const terms = { older: restTerm(space, older), newer: restTerm(space, newer) };
  if (
    older.closing !== undefined &&
    !prover.includes(
      restTerm(space, opened(older)),
      termOf(...terms.newer.declared, ...terms.newer.plain),
    )
  ) {
    note(walk, place, {
      rule: "object-closed",
      message: `${subject(side, place.path)} now restricts fields that it does not declare.`,
    });
  }
  if (prover.includes(terms.older, NOTHING) || prover.includes(terms.newer, NOTHING)) return [];
  if (space.key(terms.older) === space.key(terms.newer)) return [];
  const [key = "key"] = freshKeys(new Builder(space), byRole(side, shapes).sender);
  return [{ terms, place: descend(walk, place, shapes, key, EACH) }];
}
