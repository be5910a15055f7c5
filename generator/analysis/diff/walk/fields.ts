// Findings about which fields an object has, and the children to compare next.
import { EACH, samePath } from "../../../../runtime/core/path.js";
import { fieldSchemas } from "../../../../runtime/schema/view/index.js";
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
import { NOTHING, opened, schemasOf, termOf, type Shape, type Term } from "../../prover/shape.js";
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
  isEach = false,
): Place {
  const trail = [...place.trail, { shape: byRole(walk.side, shapes).sender, key }];
  return { ...beside(place, isEach ? EACH : key), trail };
}

export function itemChildren(walk: Walk, place: Place, shapes: Versions<Shape>): Child[] {
  const { older, newer } = shapes;
  const length = tupleLength(older, newer);
  return Array.from({ length: length + 1 }, (_, index) => index)
    .filter((index) => walk.prover.allows(byRole(walk.side, shapes).sender, holding(index, true)))
    .map((index) => ({
      terms: { older: itemTerm(older, index), newer: itemTerm(newer, index) },
      place: descend(walk, place, shapes, index, index === length),
    }));
}

function writtenNames(shape: Shape): string[] {
  return opened(shape).parts.flatMap(({ properties = {} }) => Object.keys(properties));
}

/** The fields that a shape names. One that it forbids is left out, unless the other shape names it too. */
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
      ...descend(walk, place, shapes, name),
      quiet,
      omissible: side === "input" && had.has(name) && !required.has(name),
    },
  });

  const children: Child[] = [];
  for (const name of olderNames) {
    if (has.has(name)) children.push(child(name));
    else if (siblings.some((sibling) => fieldNames(sibling).includes(name))) continue;
    else if (noteMissing(walk, place, shapes, name)) children.push(child(name, true));
  }
  for (const name of newerNames.filter((other) => !had.has(other))) {
    if (noteNew(walk, place, shapes, name)) children.push(child(name, true));
  }
  if (isReordered(writtenNames(older), writtenNames(newer))) {
    const message = `${subject(side, place.path)} lists its fields in another order.`;
    note(walk, place, { rule: "order-changed", message });
  }
  return [...children, ...restChildren(walk, place, shapes)];
}

/** Returns whether the newer version still takes the field, so that its values must be compared. */
function noteMissing(
  walk: Walk,
  place: Place,
  { older, newer }: Versions<Shape>,
  name: string,
): boolean {
  const { space, side } = walk;
  const at = beside(place, name);
  const named = subject(side, at.path);
  const refused = walk.prover.includes(fieldTerm(space, newer, name), NOTHING);
  const wasRequired = requiredNames(older).includes(name);
  const isAccepted = side === "input" && !refused;
  // A name that only `required` or `dependentRequired` mentions was never a declared field.
  if (isAccepted && older.opaque.length === 0 && !writtenNames(older).includes(name)) {
    if (wasRequired)
      note(walk, at, { rule: "required-removed", message: `${named} is no longer required.` });
    return true;
  }
  if (isAccepted && takesUnnamed(newer, name)) {
    const message = `${named} is no longer named, though it is still accepted.`;
    note(walk, at, { rule: "field-unlisted", message });
    return true;
  }
  // The field's own schema does not refuse it, but a union or a condition around it may.
  const sending = side === "input" ? space.refine(older, holding(name, true)) : [];
  const isInDoubt =
    isAccepted &&
    !place.safe &&
    isConditional(newer) &&
    !sending.every((shape) => walk.prover.covers(shape, [newer]));
  // A witness exists only where a validator would notice the loss.
  let suspects = refused || isInDoubt ? sending : [];
  if (side === "output" && wasRequired)
    suspects = space.refine(newer, { properties: { [name]: false } });
  const fate =
    place.tentative && isAccepted
      ? "is missing from a branch that now takes some of its values"
      : "is removed";
  const effect =
    isAccepted && !isInDoubt ? "; a call that sends it is still valid, but the value is lost" : "";
  const field = fieldTerm(space, older, name);
  note(walk, at, {
    rule: "field-removed",
    message: `${named} ${fate}${effect}.`,
    field,
    suspects,
    certain: true,
    isSilent: isAccepted,
  });
  return false;
}

function isConditional({ parts, excluded, opaque }: Shape): boolean {
  return excluded.length + opaque.length > 0 || parts.some(({ anyOf, oneOf }) => anyOf ?? oneOf);
}

function takesUnnamed(shape: Shape, name: string): boolean {
  const isFreeForm =
    !isArguments(shape) && shape.parts.every((part) => part.properties === undefined);
  return (
    isFreeForm || isMap(shape) || shape.parts.some((part) => fieldSchemas(part, name).length > 0)
  );
}

/** Returns whether the older version took the field too, so that its values must be compared. */
function noteNew(
  walk: Walk,
  place: Place,
  { older, newer }: Versions<Shape>,
  name: string,
): boolean {
  const { space, side } = walk;
  const at = beside(place, name);
  const named = subject(side, at.path);
  const field = fieldTerm(space, newer, name);
  const refused = walk.prover.includes(fieldTerm(space, older, name), NOTHING);
  if (side === "output" && refused && !place.safe) {
    const suspects = space.refine(newer, holding(name, true));
    const message = `${named} is new, and the older schema refuses it.`;
    note(walk, at, { rule: "field-unexpected", message, field, suspects });
    return false;
  }
  const asRequired = walk.notes.findLast(
    ({ rule, path }) => rule === "required-added" && samePath(path, at.path),
  );
  const message = `${named} is new${side === "input" ? " and optional" : ""}.`;
  if (asRequired === undefined) note(walk, at, { rule: "field-added", message, field });
  else asRequired.field = field;
  return !refused;
}

function restChildren(walk: Walk, place: Place, shapes: Versions<Shape>): Child[] {
  const { space, prover, side } = walk;
  const { older, newer } = shapes;
  const terms = { older: restTerm(space, older), newer: restTerm(space, newer) };
  const wasOpen = older.closing !== undefined;
  if (
    wasOpen &&
    !prover.includes(restTerm(space, opened(older)), termOf(...schemasOf(terms.newer)))
  ) {
    const message = `${subject(side, place.path)} now restricts fields that it does not declare.`;
    note(walk, place, { rule: "object-closed", message });
  }
  if (prover.includes(terms.older, NOTHING) || prover.includes(terms.newer, NOTHING)) return [];
  if (space.key(terms.older) === space.key(terms.newer)) return [];
  const [key = "key"] = freshKeys(new Builder(space), byRole(side, shapes).sender);
  return [{ terms, place: descend(walk, place, shapes, key, true) }];
}
