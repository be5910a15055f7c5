import { canonicalJson, type Json } from "../../../runtime/core/json.js";
import { formatPath } from "../../../runtime/core/path.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { compileValidator } from "../../support/ajv.js";
import { remembering } from "../../support/remembering.js";
import { callsOf } from "../prover/declared.js";
import { mentionsUnevaluated, prepare, whole } from "../prover/prepare.js";
import type { Term } from "../prover/shape.js";
import { Space } from "../prover/space.js";
import { undescribed } from "../undescribed.js";
import { find } from "./limited.js";
import { placesIn, wholeValues, type Place } from "./places.js";
import { Builder, positionAt } from "./values.js";
import { FULL, variantsOf, type Variant } from "./variants.js";

type Sample = { name: string; value: Json };

const MOST_SAMPLES = 100;
/** In characters of JSON. A schema that demands more still gets its least value. */
const LARGEST_SAMPLE = 16_000;

/** Neighbouring versions often differ only in wording. A few cover an input and an output. */
const recentSamples = remembering<Sample[]>(8);

/**
 * Distinct valid values of a whole modern schema, with unique names; the same on every machine. They
 * are the least, the fullest, and then each enum value, union branch and bound. There are none if no
 * value can be found.
 */
export function sampleValues(schema: SchemaObject): Sample[] {
  // Recursion is noticed by spelling, so beside a reference even a description counts.
  const bare = schema.$defs === undefined ? undescribed(schema) : schema;
  return [...recentSamples(JSON.stringify(bare), () => makeSamples(bare))];
}

function makeSamples(schema: SchemaObject): Sample[] {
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

/** The variants in the schema's order. If there are too many, each place's first comes before any second. */
function roundRobin(builder: Builder, term: Term): { place: Place; variant: Variant }[] {
  const all = placesIn(builder, term).flatMap((place) =>
    variantsOf(builder.space, place.term)
      .slice(0, MOST_SAMPLES)
      .map((variant, round) => ({ place, variant, round })),
  );
  return all.length > MOST_SAMPLES - 2 ? all.toSorted((a, b) => a.round - b.round) : all;
}
