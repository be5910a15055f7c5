// The places in a schema's values, and the whole values that hold something at one of them.
import type { Json } from "../../../runtime/core/json.js";
import { EACH, type Path } from "../../../runtime/core/path.js";
import { fieldNames, fieldTerm, itemTerm, restTerm, tupleLength } from "../prover/children.js";
import { isMap } from "../prover/declared.js";
import type { Shape, Term } from "../prover/shape.js";
import { freshKeys } from "./containers.js";
import { limited } from "./limited.js";
import { positionAt, type Builder, type Descent } from "./values.js";
import type { Variant } from "./variants.js";

const MOST_PLACES = 500;

/** A place in a value, the way down to it, and the terms passed on the way. */
export type Place = { term: Term; path: Path; trail: Descent[]; within: string[] };

/** Shallowest first. */
export function placesIn(builder: Builder, term: Term): Place[] {
  const places: Place[] = [{ term, path: [], trail: [], within: [] }];
  for (const place of places) {
    if (places.length < MOST_PLACES) places.push(...placesBelow(builder, place));
  }
  return places.slice(0, MOST_PLACES);
}

export function* wholeValues(
  builder: Builder,
  { trail }: Place,
  variant: Pick<Variant, "shapes" | "fill">,
): Generator<Json> {
  const path = trail.map(({ key }) => key);
  for (const shape of variant.shapes) {
    for (const value of builder.ofShape(shape, positionAt(path, variant.fill)))
      yield* builder.around(trail, value);
  }
}

function placesBelow(builder: Builder, { term, path, trail, within }: Place): Place[] {
  const { space } = builder;
  const own = space.key(term);
  if (within.includes(own) || term.declared.length === 0) return [];
  const at = (
    shape: Shape,
    key: string | number,
    child: Term,
    segment: Path[number] = key,
  ): Place => ({
    term: child,
    path: [...path, segment],
    trail: [...trail, { shape, key }],
    within: [...within, own],
  });
  return space.shapes(term).flatMap((shape): Place[] => {
    if (shape.kind === "array") {
      const length = tupleLength(shape);
      return Array.from({ length: length + 1 }, (_, index) =>
        at(shape, index, itemTerm(shape, index), index < length ? index : EACH),
      );
    }
    if (shape.kind !== "object") return [];
    const others = isMap(shape) ? [...limited(freshKeys(builder.refresh(), shape), 1)] : [];
    return [
      ...fieldNames(shape).map((name) => at(shape, name, fieldTerm(space, shape, name))),
      ...others.map((key) => at(shape, key, restTerm(space, shape), EACH)),
    ];
  });
}
