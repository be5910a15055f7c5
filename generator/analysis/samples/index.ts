import { canonicalJson, type Json } from "../../../runtime/core/json.js";
import { EACH, formatPath, type Path } from "../../../runtime/core/path.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { compileValidator } from "../../support/ajv.js";
import { fieldNames, fieldTerm, itemTerm, restTerm, tupleLength } from "../prover/children.js";
import { callsOf, isMap } from "../prover/declared.js";
import { mentionsUnevaluated, prepare, whole } from "../prover/prepare.js";
import type { Shape, Term } from "../prover/shape.js";
import { Space } from "../prover/space.js";
import { freshKeys } from "./containers.js";
import { find, limited } from "./limited.js";
import { Builder, positionAt, type Descent } from "./values.js";
import { FULL, variantsOf, type Variant } from "./variants.js";

type Sample = { name: string; value: Json };

const MOST_SAMPLES = 100;
const MOST_PLACES = 500;
/** In characters of JSON. A schema that demands more still gets its least value. */
const LARGEST_SAMPLE = 16_000;

/** A place in a value, the way down to it, and the terms passed on the way. */
type Place = { term: Term; path: Path; trail: Descent[]; within: string[] };

/**
 * Distinct valid values of a whole modern schema, with unique names; the same on every machine. They
 * are the least, the fullest, and then each enum value, union branch and bound. There are none if no
 * value can be found.
 */
export function sampleValues(schema: SchemaObject): Sample[] {
  const { body, definitions } = prepare(whole(schema));
  const builder = new Builder(new Space({ $defs: definitions }));
  const isValid = mentionsUnevaluated(schema)
    ? compileValidator(schema)
    : (value: Json): boolean => builder.space.fits(body, value);
  const samples = new Map<string, Sample>();
  const names = new Map<string, number>();

  function add(name: string, values: Iterable<Json>): void {
    builder.refresh();
    const value = find(values, isValid);
    const text = canonicalJson(value);
    const isTooLarge = text.length > LARGEST_SAMPLE && samples.size > 0;
    if (value === undefined || samples.has(text) || isTooLarge) return;
    const count = (names.get(name) ?? 0) + 1;
    names.set(name, count);
    samples.set(text, { name: count === 1 ? name : `${name} (${count})`, value });
  }

  const term = callsOf(body);
  add("least", builder.ofTerm(term, positionAt([])));
  add("fullest", builder.ofTerm(term, positionAt([], FULL)));
  for (const { place, variant } of roundRobin(builder, term)) {
    if (samples.size >= MOST_SAMPLES) break;
    const subject = formatPath(place.path);
    const name = subject === "" ? variant.name : `${subject}: ${variant.name}`;
    add(name, wholeValues(builder, place, variant));
  }
  return [...samples.values()];
}

function* wholeValues(builder: Builder, { trail }: Place, variant: Variant): Generator<Json> {
  const path = trail.map(({ key }) => key);
  for (const shape of variant.shapes) {
    for (const value of builder.ofShape(shape, positionAt(path, variant.fill)))
      yield* builder.around(trail, value);
  }
}

/** The variants in the schema's order. If there are too many, each place's first comes before any second. */
function roundRobin(builder: Builder, term: Term): { place: Place; variant: Variant }[] {
  const places: Place[] = [{ term, path: [], trail: [], within: [] }];
  for (const place of places) {
    if (places.length < MOST_PLACES) places.push(...placesBelow(builder, place));
  }
  const all = places.slice(0, MOST_PLACES).flatMap((place) =>
    variantsOf(builder.space, place.term)
      .slice(0, MOST_SAMPLES)
      .map((variant, round) => ({ place, variant, round })),
  );
  return all.length > MOST_SAMPLES - 2 ? all.toSorted((a, b) => a.round - b.round) : all;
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
