// The tests by which an adapter tells the branches of a union apart.
import type { Json } from "../../runtime/core/json.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { fieldsOf, isClosed } from "../../runtime/schema/view/index.js";
import type { Side } from "../analysis/diff/finding.js";
import { pairBranches } from "../analysis/prove.js";
import { stringLiteral, valueLiteral } from "../support/code.js";
import { isOneOf } from "./derive-literals.js";
import type { Condition } from "./mapping.js";
import {
  fieldPlace,
  isAlwaysThere,
  presentType,
  type Place,
  type Scope,
  type Shape,
} from "./scope.js";
import { allLiterals, alternativesOf, isNull, kindOf } from "./shapes.js";

/** A field that only one branch has or, with `values`, that has these values in only one. */
type Mark = { name: string; values?: Json[] };

type Branch = { shape: Shape; mark?: Mark; when?: Condition };

/** A place's arrays or objects. Give a `side` where defaults have been filled in. */
export function branchesOf(
  place: Place,
  kind: "array" | "object",
  side: Side = "output",
): Branch[] {
  const all = alternativesOf(place.schema, place.root).filter((schema) => !isNull(schema));
  const type = typeOfKind(presentType(place), kind, all);
  const shapes = all
    .filter((schema) => kindOf(schema) === kind)
    .map((schema): Shape => ({ ...place, schema, type, optional: false }));
  if (shapes.length === 1) return shapes.map((shape) => ({ shape }));
  return shapes.map((shape) => {
    const rivals = shapes.filter((other) => other !== shape);
    const mark = markOf(shape, rivals, side);
    if (mark === undefined) return { shape };
    const { name, values } = mark;
    const field = `{ ${stringLiteral(name)}: ${values?.map(valueLiteral).join(" | ") ?? "unknown"} }`;
    const when: Condition = values
      ? isOneOf(values, { path: [...place.path, name] })
      : [[{ is: "keyed", at: place.path, name }]];
    return { shape: { ...shape, type: `Extract<${type}, ${field}>` }, mark, when };
  });
}

function typeOfKind(type: string, kind: "array" | "object", all: SchemaObject[]): string {
  if (all.every((schema) => kindOf(schema) === kind)) return type;
  if (kind === "array") return `Extract<${type}, unknown[]>`;
  return `Exclude<${type}, string | number | boolean | unknown[]>`;
}

function markOf(shape: Shape, rivals: Shape[], side: Side): Mark | undefined {
  const certain = (owner: Shape, name: string): Place | undefined => {
    const schema = fieldsOf(owner.schema).get(name);
    const place = schema === undefined ? undefined : fieldPlace(owner, name, schema);
    return place && isAlwaysThere(place, side) ? place : undefined;
  };
  const valuesOf = (owner: Shape, name: string): Json[] | undefined => {
    const place = certain(owner, name);
    return place && allLiterals(place.schema, place.root);
  };
  const names = [...fieldsOf(shape.schema).keys()].filter((name) => certain(shape, name));
  for (const name of names) {
    const values = valuesOf(shape, name);
    const differs = (rival: Shape): boolean | undefined =>
      valuesOf(rival, name)?.every((value) => !values?.includes(value));
    if (values !== undefined && rivals.every(differs)) return { name, values };
  }
  const name = names.find(
    (key) =>
      !(key in Object.prototype) &&
      rivals.every(({ schema }) => isClosed(schema) && !fieldsOf(schema).has(key)),
  );
  return name === undefined ? undefined : { name };
}

/** For each of `sources`, the branch of `target` that it is paired with, if that is one which a type can name. */
export function counterpartsOf(
  sources: Shape[],
  target: Place,
  { side, changes }: Scope,
): (Shape | undefined)[] {
  const [first] = sources;
  if (first === undefined) return [];
  const targets = branchesOf(target, kindOf(first.schema) === "array" ? "array" : "object");
  if (sources.length === 1 && targets.length < 2) return [targets[0]?.shape];
  const sent = { ...first, branches: sources.map(({ schema }) => schema) };
  const read = { ...target, branches: targets.map(({ shape }) => shape.schema) };
  return pairBranches(side, sent, read, changes).map(([index = -1, ...others]) => {
    const { shape, mark } = targets[index] ?? {};
    return others.length === 0 && (targets.length === 1 || mark) ? shape : undefined;
  });
}
