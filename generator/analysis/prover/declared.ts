// Calls use only the fields that their version declares, even where an object is open.
import { canonicalJson, isJsonObject, type Json } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { listedBy } from "../../../runtime/schema/keywords.js";
import { hasTypedRest } from "../../../runtime/schema/view/index.js";
import { fieldNames, fieldTerm, itemTerm, requiredNames } from "./children.js";
import { opened, perShape, type Shape, type Term } from "./shape.js";
import type { Space } from "./space.js";

/** Marks a tool's arguments, where an object with no fields means "no arguments", not "anything". */
const ARGUMENTS: SchemaObject = { $defs: { "#arguments": true } };

export function callsOf(input: Schema): Term {
  return { declared: [input, ARGUMENTS], plain: [] };
}

/** Whether a value fits a term with no undeclared field, at any depth. */
export function isDeclaredIn(space: Space, term: Term, value: Json): boolean {
  const hasDeclaredChildren = (shape: Shape): boolean => {
    if (Array.isArray(value))
      return value.every((item, index) => isDeclaredIn(space, itemTerm(shape, index), item));
    return Object.entries(isJsonObject(value) ? value : {}).every(([name, field]) =>
      isDeclaredIn(space, fieldTerm(space, shape, name), field),
    );
  };
  return space
    .shapes(term)
    .some((shape) => space.admits(shape, value) && hasDeclaredChildren(shape));
}

export function isArguments({ parts }: Shape): boolean {
  return parts.includes(ARGUMENTS);
}

/** Whether `additionalProperties` gives a schema to the fields that the shape does not name. */
export function isMap(shape: Shape): boolean {
  return opened(shape).parts.some(hasTypedRest);
}

/** Keeps undeclared fields out of each object that is neither free-form nor a map. */
export function closeShapes(space: Space, shapes: Shape[]): Shape[] {
  return shapes.map((shape) => {
    if (shape.kind !== "object" || !needsClosing(shape))
      return { ...shape, declaring: shape.parts.length };
    // A call that fits several branches of an anyOf may use the fields of them all.
    const overlapping = shapes.filter(
      (other) => declaresMore(other, shape) && mayOverlap(space, shape, other),
    );
    return closed({ ...shape, declaring: shape.parts.length }, overlapping);
  });
}

/** The calls of a shape that use no field of another branch. */
export const ownCalls = perShape((shape): Shape =>
  shape.overlapping?.length ? closed(shape, []) : shape,
);

/** The calls that also fit an overlapping branch and may use its fields, as one shape for each branch. */
export function* sharedCalls(shape: Shape): Generator<Shape> {
  const { parts, declaring, overlapping = [] } = shape;
  for (const [index, branch] of overlapping.entries()) {
    yield closed(
      { ...shape, parts: [...branch.parts, ...parts], declaring: branch.parts.length + declaring },
      overlapping.slice(index + 1),
    );
  }
}

function declaresMore(other: Shape, shape: Shape): boolean {
  return fieldNames(other).some((name) => !fieldNames(shape).includes(name));
}

function closed(shape: Shape, overlapping: Shape[]): Shape {
  const { parts } = opened(shape);
  const patterns = parts.flatMap(({ patternProperties = {} }) => Object.keys(patternProperties));
  const closing: SchemaObject = {
    properties: allowing([shape, ...overlapping].flatMap(fieldNames)),
    patternProperties: allowing(patterns),
    additionalProperties: false,
  };
  return { ...shape, parts: [...parts, closing], closing, overlapping };
}

function allowing(keys: string[]): Record<string, Schema> {
  return Object.fromEntries(keys.map((key) => [key, true]));
}

function needsClosing(shape: Shape): boolean {
  const { parts } = shape;
  if (isMap(shape) || parts.some((part) => part.additionalProperties === false)) return false;
  if (parts.some(({ properties = {} }) => Object.keys(properties).length > 0)) return true;
  const invitesAnything = parts.some(
    (part) =>
      part.properties === undefined &&
      (part.additionalProperties ?? part.propertyNames ?? part.minProperties) !== undefined,
  );
  return isArguments(shape) && !invitesAnything;
}

function mayOverlap(space: Space, a: Shape, b: Shape): boolean {
  const rulesOut = (one: Shape, other: Shape): boolean =>
    other.parts.some((part) => one.excluded.includes(part));
  return b.kind === "object" && !rulesOut(a, b) && !rulesOut(b, a) && !haveOtherTags(space, a, b);
}

const alwaysPresent = perShape((shape) => requiredNames(shape));
const knownTags = perShape(() => new Map<string, string[]>());

/** The values that a field lists, as text; none if it does not list them. */
function tagsOf(space: Space, shape: Shape, name: string): string[] {
  const known = knownTags(shape);
  const tags =
    known.get(name) ??
    space.termMembers(fieldTerm(space, opened(shape), name))?.map(canonicalJson) ??
    [];
  known.set(name, tags);
  return tags;
}

function listsOtherValues(space: Space, a: Shape, b: Shape, name: string): boolean {
  const ours = tagsOf(space, a, name);
  const theirs = ours.length === 0 ? [] : tagsOf(space, b, name);
  return theirs.length > 0 && !ours.some((tag) => theirs.includes(tag));
}

/** Whether a required field, such as `kind`, has listed values that tell two objects apart. */
export function haveOtherTags(space: Space, a: Shape, b: Shape): boolean {
  return [...alwaysPresent(a), ...alwaysPresent(b)].some((name) =>
    listsOtherValues(space, a, b, name),
  );
}

/** The fields that can hold one value only. */
export const constantFields = perShape(({ parts }) =>
  parts.flatMap(({ properties = {} }) =>
    Object.entries(properties).flatMap(([name, field]) =>
      typeof field === "object" && listedBy(field)?.length === 1 ? [name] : [],
    ),
  ),
);

/** A field that tells two objects apart when it is sent. Pydantic gives its tags a default, so they need not be. */
export function optionalTag(space: Space, a: Shape, b: Shape): string | undefined {
  return constantFields(a).find((name) => listsOtherValues(space, a, b, name));
}
