// Calls that two versions both accept, with only the fields that both declare.
import { canonicalJson, type Json } from "../../../runtime/core/json.js";
import { samePath, type Path } from "../../../runtime/core/path.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { callsOf, isDeclaredIn } from "../prover/declared.js";
import { together, whole } from "../prover/prepare.js";
import { Prover } from "../prover/prover.js";
import { NOTHING, type Term } from "../prover/shape.js";
import { find, limited } from "./limited.js";
import { placesIn, wholeValues, type Place } from "./places.js";
import { Builder } from "./values.js";
import { FULL, variantsOf } from "./variants.js";

/** Values that deserve a call of their own at one place. */
export type Suspects = { path: Path; values: Json[] };

const MOST_CALLS = 2000;
/** How many values are tried for one call, since a value may hold a field that only one declares. */
const TRIES = 8;
/** Hand-written adapters often treat these apart. */
const SPECIAL_VALUES: Json[] = [0, -1, ""];

/**
 * `undefined` if it is proved that there is no such call. Otherwise samples, small ones first, which
 * may be none: each field alone, and each enum value, bound and suspect. `known` calls are tried too.
 */
export function commonCalls(
  a: SchemaObject,
  b: SchemaObject,
  suspects: Suspects[],
  known: Json[],
): Json[] | undefined {
  const { space, first, second } = together(whole(a), whole(b));
  const prover = new Prover(space, [first, second]);
  const within = (declared: Schema, other: Schema): Term => ({
    ...callsOf(declared),
    plain: [other],
  });
  const terms = [within(first, second), within(second, first)];
  if (terms.some((term) => prover.includes(term, NOTHING))) return undefined;

  const builder = new Builder(space);
  const isCommon = (value: Json): boolean =>
    terms.every((term) => isDeclaredIn(space, term, value));
  const calls = new Map<string, Json>();
  const add = (values: Iterable<Json>): void => {
    builder.refresh();
    const call = find(limited(values, TRIES), isCommon);
    if (call !== undefined) calls.set(canonicalJson(call), call);
  };

  const places = placesIn(builder, within(first, second));
  for (const values of candidates(builder, places, suspects)) {
    if (calls.size >= MOST_CALLS) break;
    add(values);
  }
  for (const call of known) add([call]);
  return [...calls.values()];
}

/** For each call that is wanted, the values that could be it. */
function* candidates(
  builder: Builder,
  places: Place[],
  suspects: Suspects[],
): Generator<Iterable<Json>> {
  const { space } = builder;
  function* eachShape(place: Place, fill: number): Generator<Iterable<Json>> {
    for (const shape of space.shapes(place.term))
      yield wholeValues(builder, place, { shapes: [shape], fill });
  }
  function* holding(place: Place, values: Json[]): Generator<Iterable<Json>> {
    for (const value of values) {
      if (isDeclaredIn(space, place.term, value)) yield builder.around(place.trail, value);
    }
  }

  for (const place of places) {
    yield* eachShape(place, 0);
    for (const { path, values } of suspects)
      if (samePath(path, place.path)) yield* holding(place, values);
  }
  for (const place of places.slice(0, 1)) yield* eachShape(place, FULL);
  for (const place of places) {
    yield* holding(place, SPECIAL_VALUES);
    for (const variant of variantsOf(space, place.term)) yield wholeValues(builder, place, variant);
  }
}
