// The values of one place that deserve a sample each.
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { describeShape } from "../describe.js";
import { rangeOf } from "../prover/numbers.js";
import { isListed, KINDS, sizeKeywords, sizeOf, type Shape, type Term } from "../prover/shape.js";
import type { Space } from "../prover/space.js";
import { edge } from "./numbers.js";

export type Variant = { name: string; shapes: Shape[]; fill: number };

/** How many levels of optional fields the fullest value has. */
export const FULL = 8;

/** An upper bound beyond these would make a fixture that nobody reads. */
const LONGEST = { minLength: 300, minItems: 30, minProperties: 30 };

export function variantsOf(space: Space, term: Term): Variant[] {
  const shapes = space.shapes(term);
  const takesAnything =
    shapes.length === KINDS.length &&
    shapes.every((shape) => shape.parts.length === shapes[0]?.parts.length);
  if (takesAnything) return [];
  return shapes.flatMap((shape): Variant[] => {
    const only = (name: string, schema: SchemaObject): Variant => ({
      name,
      shapes: space.refine(shape, schema),
      fill: 0,
    });
    if (isListed(shape) || shape.kind === "boolean" || shape.kind === "null") {
      return (space.members(shape) ?? []).map((value) =>
        only(JSON.stringify(value), { const: value }),
      );
    }
    const branch =
      shapes.length > 1 ? [{ name: describeShape(space, shape), shapes: [shape], fill: FULL }] : [];
    return [...branch, ...boundsOf(shape).map(([name, schema]) => only(name, schema))];
  });
}

function boundsOf(shape: Shape): [name: string, schema: SchemaObject][] {
  const keywords = sizeKeywords(shape.kind);
  if (keywords === undefined) {
    return (["low", "high"] as const).flatMap((end): [string, SchemaObject][] => {
      const value = edge(rangeOf(shape), end);
      // A call with an integer that cannot be held exactly is refused before it is validated.
      return value === undefined || Math.abs(value) > Number.MAX_SAFE_INTEGER
        ? []
        : [[`${end}est`, { const: value }]];
    });
  }
  const [min, max] = keywords;
  const { least, most } = sizeOf(shape);
  const bounds: [string, SchemaObject][] = [];
  if (least > 0 || shape.kind === "array")
    bounds.push([least > 0 ? "shortest" : "empty", { [max]: least }]);
  if (most <= LONGEST[min]) bounds.push(["longest", { [min]: most }]);
  return bounds;
}
