import type { Json } from "../../runtime/json.js";
import type { Schema, SchemaObject } from "../../runtime/schema/types.js";
import { compileValidator } from "../schema/ajv.js";
import { limited } from "../schema/samples/limited.js";
import { Builder, spotAt } from "../schema/samples/values.js";
import { mentionsUnevaluated } from "./sets/prepare.js";
import { schemasOf, type Term } from "./sets/shape.js";
import { byRole, type Versions, type Walk } from "./walk/place.js";

const VALUES_A_SHAPE = 60;
const HOLDERS_A_VALUE = 6;
/** After this many searches that found nothing, the remaining findings go without. */
const MOST_FAILURES = 20;

/** Finds whole values that the sender's schema accepts and the reader's refuses, going by ajv. */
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
    if (canPrefilter && space.fits(read, value)) return false;
    try {
      accepts ??= { sender: compileValidator(sender), reader: compileValidator(reader) };
      return accepts.sender(value) && !accepts.reader(value);
    } catch (error) {
      // ajv overflows its stack on a reference loop that consumes no input.
      if (error instanceof RangeError) return false;
      throw error;
    }
  }

  return (trail, suspects) => {
    if (suspects.length === 0 || failures >= MOST_FAILURES) return undefined;
    const builder = new Builder(space);
    const spot = spotAt(trail.map(({ key }) => key));
    for (const shape of suspects) {
      for (const value of limited(builder.ofShape(shape, spot), VALUES_A_SHAPE)) {
        for (const whole of limited(builder.around(trail, value), HOLDERS_A_VALUE)) {
          if (isWitness(whole)) return whole;
        }
      }
    }
    failures += 1;
    return undefined;
  };
}
