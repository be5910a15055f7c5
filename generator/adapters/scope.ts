// The state of a derivation: a place in each schema, and what is known of the value at that place.
import type { Change } from "../../runtime/core/changes.js";
import type { Json } from "../../runtime/core/json.js";
import { EACH, isBeneath, startsWith, type Path } from "../../runtime/core/path.js";
import type { Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { fits, usableDefault } from "../../runtime/schema/faults.js";
import { fieldsOf } from "../../runtime/schema/view/index.js";
import type { Side } from "../analysis/diff/finding.js";
import { isSubset } from "../analysis/prove.js";
import { stringLiteral } from "../support/code.js";
import type { Intent } from "./intent.js";
import { includesTest, type Mapping, type Test } from "./mapping.js";
import type { Wording } from "./messages.js";
import { assertionText, kindOf, rulesOf, soleObject } from "./shapes.js";
import { typesMayDisagree } from "./type-gaps.js";

export type Place<S extends Schema = Schema> = {
  schema: S;
  root: SchemaObject;
  path: Path;
  /** The generated type of the value here, as TypeScript. */
  type: string;
  optional?: boolean;
  /** Its object has a rule across fields, such as `maxProperties`, so its default may not be filled in. */
  ruled?: boolean;
};

/** A place narrowed to one of its alternatives. */
export type Shape = Place<SchemaObject>;

export type Scope = {
  side: Side;
  intent: Intent;
  /** As they were declared, for pairing the branches of unions. */
  changes: readonly Change[];
  wording: Wording;
  /** The source objects that enclose this place, innermost first. */
  parents: Shape[];
  /** Tests that have already passed. */
  known: Test[];
  /** Source paths that hold no object here. */
  vacant: Path[];
  /** For each pair of recursive schemas that is being derived, the mapping to use where it recurs. */
  enclosing: Map<string, (source: Place, target: Place) => Mapping>;
  /** The pairs of schemas found to need no conversion, so that each is derived once. */
  carried: string[];
  /** Shared by the whole derivation, which references could otherwise make exponential. */
  budget: { places: number };
};

/** A source place, and what must hold for a value to be there. */
export type Origin = { place: Place; guards: Test[] };

export function carry(source: Place, target: Place): Mapping {
  const needsCast = typesMayDisagree(source, target);
  return { kind: "carry", from: source.path, to: target.path, needsCast };
}

function requires(shape: Shape, name: string): boolean {
  return shape.schema.required?.includes(name) ?? false;
}

export function fieldPlace(parent: Shape, name: string, schema: Schema): Place {
  const type = `${parent.type}[${stringLiteral(name)}]`;
  const optional = !requires(parent, name);
  const ruled = Object.keys(rulesOf(parent.schema)).length > 0;
  return { schema, root: parent.root, path: [...parent.path, name], type, optional, ruled };
}

export function itemPlace(parent: Shape, schema: Schema): Place {
  const type = `${parent.type}[${kindOf(parent.schema) === "array" ? "number" : "string"}]`;
  return { schema, root: parent.root, path: [...parent.path, EACH], type };
}

export function presentType(place: Place): string {
  const mayLack = place.optional === true || fits(place.schema, null, place.root);
  return mayLack ? `NonNullable<${place.type}>` : place.type;
}

export function objectAt(place: Place): Shape | undefined {
  const schema = soleObject(place.schema, place.root);
  return schema && { ...place, schema, type: presentType(place), optional: false };
}

/** Arguments reach an adapter with their defaults filled in. Results do not. */
export function filledDefault(place: Place, side: Side): Json | undefined {
  return side === "input" ? usableDefault(place.schema, place.root) : undefined;
}

export function isAlwaysThere(place: Place, side: Side): boolean {
  return place.optional !== true || (!place.ruled && filledDefault(place, side) !== undefined);
}

/** Finds a source path by going down, through plain objects, from the nearest enclosing one. */
export function findOrigin(path: Path, scope: Scope): Origin | undefined {
  if (scope.vacant.some((vacant) => startsWith(path, vacant))) return undefined;
  let parent = scope.parents.find((shape) => isBeneath(path, shape.path));
  const guards: Test[] = [];
  while (parent !== undefined) {
    const name = String(path[parent.path.length]);
    const schema = fieldsOf(parent.schema).get(name);
    if (schema === undefined) return undefined;
    const place = fieldPlace(parent, name, schema);
    if (!isAlwaysThere(place, scope.side)) guards.push({ is: "present", at: place.path });
    if (place.path.length === path.length) {
      return { place, guards: guards.filter((test) => !includesTest(scope.known, test)) };
    }
    if (fits(schema, null, place.root)) guards.push({ is: "unequal", at: place.path, value: null });
    parent = objectAt(place);
  }
  return undefined;
}

export function knowing(scope: Scope, tests: Test[]): Scope {
  return { ...scope, known: [...scope.known, ...tests] };
}

/** Whether two places ask the same of their values, whatever their wording and defaults. */
export function assertSame(source: Place, target: Place): boolean {
  return assertionText(source.schema, source.root) === assertionText(target.schema, target.root);
}

/** For a source's root, by side and pair of assertion texts. */
const proofs = new WeakMap<SchemaObject, Map<string, boolean>>();

export function canCarry(source: Place, target: Place, side?: Side): boolean {
  if (assertSame(source, target)) return true;
  const texts = [source, target].map(({ schema, root }) => assertionText(schema, root));
  const key = [side, source.schema === source.root, target.schema === target.root, ...texts].join();
  const known = proofs.get(source.root) ?? new Map<string, boolean>();
  const verdict = known.get(key) ?? isSubset(source, target, side);
  proofs.set(source.root, known.set(key, verdict));
  return verdict;
}
