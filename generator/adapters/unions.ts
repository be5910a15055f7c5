// Telling the branches of a union apart, and pairing them across versions.
import type { Json } from "../../runtime/core/json.js";
import { originOf, samePath } from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { Side } from "../analysis/diff/finding.js";
import { stringLiteral, valueLiteral } from "../support/code.js";
import { isOneOf, renamedTo } from "./derive-literals.js";
import type { Condition } from "./mapping.js";
import {
  fieldPlace,
  findOrigin,
  isAlwaysThere,
  presentType,
  type Place,
  type Scope,
  type Shape,
} from "./scope.js";
import { allLiterals, alternativesOf, fieldsOf, isClosed, isNull, kindOf } from "./shapes.js";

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

/** The one branch of `target` that every value of `source` belongs in. */
export function counterpartOf(source: Shape, target: Place, scope: Scope): Shape | undefined {
  const branches = branchesOf(target, kindOf(source.schema) === "array" ? "array" : "object");
  const [match, ...others] =
    branches.length === 1
      ? branches
      : branches.filter(({ shape, mark }) => mark && bears(source, shape, mark, scope));
  return others.length === 0 ? match?.shape : undefined;
}

function bears(source: Shape, target: Shape, { name, values }: Mark, scope: Scope): boolean {
  const field = fieldPlace(target, name, true);
  const inner = { ...scope, parents: [source, ...scope.parents] };
  const path = originOf(field.path, scope.intent.moves);
  const origin = path && findOrigin(path, inner);
  const isCertain = origin?.guards.length === 0;
  if (values === undefined) return isCertain;
  const fill = scope.intent.fills.find((one) => samePath(one.path, field.path));
  const sent = origin ? allLiterals(origin.place.schema, origin.place.root) : [];
  if (sent === undefined || (!isCertain && fill === undefined)) return false;
  const arriving = sent.map((value) => {
    const [renamed = value] = renamedTo(value, field, scope);
    return renamed;
  });
  if (!isCertain && fill) arriving.push(fill.value);
  return arriving.every((value) => values.includes(value));
}
