import type { Json } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { compileValidator } from "../../support/ajv.js";
import { requiredNames } from "../prover/children.js";
import { constantFields } from "../prover/declared.js";
import { mentionsUnevaluated } from "../prover/prepare.js";
import { schemasOf, type Shape, type Term } from "../prover/shape.js";
import type { Space } from "../prover/space.js";
import { limited } from "../samples/limited.js";
import { Builder, positionAt, type Descent } from "../samples/values.js";
import { byRole, type Versions, type Walk } from "./walk/place.js";

type Effort = { values: number; lookups: number };

const THOROUGH: Effort = { values: 60, lookups: 100_000 };
const BRIEF: Effort = { values: 3, lookups: 10_000 };
const WRAPPINGS_PER_VALUE = 6;
/** After this many searches that found nothing, the remaining findings get few tries, and then none. */
const THOROUGH_FAILURES = 2;
const MOST_FAILURES = 20;

/** Finds whole values that the sender's schema accepts and the reader's refuses, going by their validators. */
export function witnessFinder(
  { side, space }: Walk,
  terms: Versions<Term>,
  schemas: Versions<SchemaObject>,
): Walk["findWitness"] {
  const { sender, reader } = byRole(side, schemas);
  const read: Schema = { allOf: schemasOf(byRole(side, terms).reader) };
  const canPrefilter = !mentionsUnevaluated(reader);
  let accepts: Record<"sender" | "reader", (value: Json) => boolean> | undefined;
  let failures = 0;

  function isWitness(value: Json): boolean {
    // `fits` always goes first, since it can be broken off and ajv cannot.
    if (space.fits(read, value) && canPrefilter) return false;
    try {
      accepts ??= { sender: compileValidator(sender), reader: compileValidator(reader) };
      return accepts.sender(value) && !accepts.reader(value);
    } catch (error) {
      // ajv overflows its stack on a reference loop that consumes no input.
      if (error instanceof RangeError) return false;
      throw error;
    }
  }

  function search(trail: Descent[], suspects: Shape[], most: number): Json | undefined {
    const builder = new Builder(space);
    const position = positionAt(trail.map(({ key }) => key));
    for (const way of trailsToTry(space, trail)) {
      for (const shape of suspects) {
        for (const value of limited(builder.ofShape(shape, position), most)) {
          for (const whole of limited(builder.around(way, value), WRAPPINGS_PER_VALUE)) {
            if (isWitness(whole)) return whole;
          }
        }
      }
    }
    return undefined;
  }

  return (trail, suspects) => {
    if (suspects.length === 0 || failures >= MOST_FAILURES) return undefined;
    const { values, lookups } = failures < THOROUGH_FAILURES ? THOROUGH : BRIEF;
    const witness = space.attempt(lookups, () => search(trail, suspects, values));
    if (witness === undefined) failures += 1;
    return witness;
  };
}

/** First the trail with every optional tag sent, so that no other branch takes the value. Then the trail as it is. */
function trailsToTry(space: Space, trail: Descent[]): Descent[][] {
  const tagged = trail.map((descent) => {
    const present = requiredNames(descent.shape);
    const required = constantFields(descent.shape).filter((name) => !present.includes(name));
    const [shape] = required.length === 0 ? [] : space.refine(descent.shape, { required });
    return shape === undefined ? descent : { ...descent, shape };
  });
  return tagged.some((descent, index) => descent !== trail[index]) ? [tagged, trail] : [trail];
}
