// Which default a field has, and when a change to it matters.
import type { Json } from "../../../../runtime/core/json.js";
import type { SchemaObject } from "../../../../runtime/core/schema-types.js";
import type { Shape } from "../../prover/shape.js";
import type { Space } from "../../prover/space.js";
import type { Versions } from "./place.js";

/** The outermost default counts: one beside a `$ref` wins over that of its target. */
export function defaultHolder({ parts }: Shape): SchemaObject | undefined {
  return parts.find((part) => part.default !== undefined);
}

export function withoutOverridden(
  parts: Versions<SchemaObject[]>,
  shapes: Versions<Shape[]>,
): Versions<SchemaObject[]> {
  const inForce = (version: keyof Versions<unknown>): SchemaObject[] => {
    const outermost = shapes[version].map(defaultHolder);
    return parts[version].filter((part) => outermost.includes(part));
  };
  return { older: inForce("older"), newer: inForce("newer") };
}

/**
 * Whether a call that omits the field may now mean something else. A default that only one version
 * has is harmless if it is never filled in. So is `null`, which is how Pydantic and schemars spell
 * "absent", unless older calls could already send it to mean something else, such as "clear this".
 */
export function changesOmission(
  space: Space,
  { older, newer }: Versions<unknown>,
  shapes: Versions<Shape[]>,
): boolean {
  if (older !== undefined && newer !== undefined) return true;
  const isAdded = older === undefined;
  const owner = isAdded ? shapes.newer : shapes.older;
  const takes = (version: Shape[], value: Json): boolean =>
    version.some((shape) => space.admits(shape, value));
  const nullMatters = isAdded && takes(shapes.older, null);
  return owner
    .flatMap(({ parts }) => parts.map((part) => part.default))
    .some((value) => value !== undefined && takes(owner, value) && (value !== null || nullMatters));
}
