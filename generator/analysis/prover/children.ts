// What a shape says about its fields and items.
import { own, type Json } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { schemaOfItem, schemasOfField } from "../../../runtime/schema/view/index.js";
import { visitSchemas } from "../../../runtime/schema/walk.js";
import {
  childTerm,
  distinct,
  NOTHING,
  opened,
  perShape,
  termOf,
  type Shape,
  type Term,
} from "./shape.js";
import type { Space } from "./space.js";

/** A field's name or an item's index. */
export type Key = string | number;

/** The fields that a shape names, in the order written. */
export const fieldNames = perShape((shape): string[] => {
  const nodes = [...opened(shape).parts];
  for (const node of shape.opaque) {
    visitSchemas(node, (inner, location) => {
      if (!location.includes("properties")) nodes.push(inner);
    });
  }
  return distinct([
    ...nodes.flatMap(({ properties = {} }) => Object.keys(properties)),
    ...nodes.flatMap(({ required = [], dependentRequired = {} }) => [
      ...required,
      ...Object.entries(dependentRequired).flat(2),
    ]),
  ]);
});

/** Whether two objects name the same fields, in the same order. */
export function namesSameFields(a: Shape, b: Shape): boolean {
  const [ours, theirs] = [fieldNames(a), fieldNames(b)];
  return ours.length === theirs.length && ours.every((name, index) => name === theirs[index]);
}

/** The required and `present` fields, and those that `dependentRequired` asks for because of them. */
export function requiredNames({ parts }: Shape, present: string[] = []): string[] {
  const names = new Set([...parts.flatMap(({ required = [] }) => required), ...present]);
  for (const name of names) {
    for (const part of parts) {
      for (const needed of own(part.dependentRequired, name) ?? []) names.add(needed);
    }
  }
  return [...names];
}

const fieldTerms = perShape(() => new Map<string, Term>());

export function fieldTerm(space: Space, shape: Shape, name: string): Term {
  const known = fieldTerms(shape);
  const term = known.get(name) ?? findFieldTerm(space, shape, name);
  known.set(name, term);
  return term;
}

function findFieldTerm(space: Space, shape: Shape, name: string): Term {
  const refuses = ({ propertyNames }: SchemaObject): boolean =>
    propertyNames !== undefined && !space.fits(propertyNames, name);
  if (shape.parts.some(refuses)) return NOTHING;
  return childTerm(shape, (part) => schemasOfField(part, name));
}

/** The names that must be compared one by one. `restTerm` covers all others. */
export function knownNames(space: Space, shape: Shape): string[] {
  const listed = listedKeys(space, shape)?.filter((key) => typeof key === "string") ?? [];
  return distinct([
    ...fieldNames(shape),
    ...Object.keys(shape.closing?.properties ?? {}),
    ...listed,
  ]);
}

/** A superset of the values of the fields outside `knownNames`, given patterns that their names do and do not match. */
export function restTerm(
  space: Space,
  shape: Shape,
  names: { matching?: string; except?: string[] } = {},
): Term {
  if (listedKeys(space, shape) !== undefined) return NOTHING;
  return childTerm(shape, ({ patternProperties = {}, additionalProperties = true }) => {
    const matched =
      names.matching === undefined ? undefined : own(patternProperties, names.matching);
    if (matched !== undefined) return [matched];
    const options = Object.entries(patternProperties)
      .filter(([pattern]) => names.except?.includes(pattern) !== true)
      .map(([, schema]) => schema);
    if (additionalProperties !== false) options.push(additionalProperties);
    return options.length === 1 ? options : [{ anyOf: options }];
  });
}

/** A superset of the names of the fields outside `knownNames`. */
export function keyTerm({ parts }: Shape): Term {
  const rules = parts.flatMap(
    ({ propertyNames, patternProperties = {}, additionalProperties }): Schema[] => {
      const patterns = { anyOf: Object.keys(patternProperties).map((pattern) => ({ pattern })) };
      return [propertyNames ?? true, additionalProperties !== false || patterns];
    },
  );
  return termOf({ type: "string" }, ...rules);
}

function listedKeys(space: Space, shape: Shape): Json[] | undefined {
  const restricted = shape.parts.some(({ propertyNames }) => propertyNames !== undefined);
  return restricted ? space.termMembers(keyTerm(shape)) : undefined;
}

export function itemTerm(shape: Shape, index: number): Term {
  return childTerm(shape, (part) => [schemaOfItem(part, index)]);
}

/** The first index from which all items are alike. */
export function tupleLength(...shapes: Shape[]): number {
  return Math.max(
    0,
    ...shapes.flatMap(({ parts }) => parts.map((part) => part.prefixItems?.length ?? 0)),
  );
}

/** The objects or arrays that hold a value of `child` under `key`. */
export function holding(key: Key, child: Schema): SchemaObject {
  if (typeof key === "string") return { required: [key], properties: { [key]: child } };
  return { minItems: key + 1, prefixItems: [...Array.from({ length: key }, () => true), child] };
}
