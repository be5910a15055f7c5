// The one place that knows which schema libraries there are.
import { sameJson } from "../../runtime/core/json.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { visitSchemas } from "../../runtime/schema/walk.js";
import { messageOf } from "../support/problem.js";
import { arktype } from "./arktype.js";
import { atAnotherTime } from "./another-time.js";
import { Notes, type Library, type Side } from "./library.js";
import { TOO_DEEP } from "./non-json.js";
import { standard, standardJsonOnly } from "./standard.js";
import { typebox1 } from "./typebox/version-1.js";
import { valibot } from "./valibot.js";
import { zod } from "./zod.js";

/** To be told the exports of each package that a definition imports. */
export { noteZodPackage as notePackage } from "./zod.js";

/** The first that recognises a schema reads it. Plain JSON and TypeBox 0.34 are JSON already. */
const LIBRARIES = [zod, valibot, arktype, standard, standardJsonOnly, typebox1];

/** `json` is yet to be checked, and means nothing if `notes` has faults. */
export type Exported = { json: object; library?: Library; notes: Notes };

export function exportSchema(schema: object, side: Side): Exported {
  const notes = new Notes(side);
  // Definitions run without a type check, so it may be any value.
  const library =
    Object(schema) === schema ? LIBRARIES.find((known) => known.recognises(schema)) : undefined;
  if (library === undefined) return { json: schema, notes };
  try {
    const json = library.toJson(schema, side, notes);
    if (library.alwaysParses === true && notes.faults.length === 0)
      findChangingDefaults(json, () => library.toJson(schema, side, new Notes(side)), notes);
    return { json, library, notes };
  } catch (error) {
    if (error instanceof RangeError) notes.refuse([], TOO_DEEP.message, TOO_DEEP.remedy);
    if (notes.faults.length === 0) {
      notes.refuse(
        [],
        `Its library cannot export it as JSON Schema: ${messageOf(error).replace(/\.?$/, ".")}`,
        "Use only types that JSON has, all from one library, and check for a circular import.",
      );
    }
    return { json: {}, library, notes };
  }
}

/** A library calls a default's function at each export. */
function findChangingDefaults(
  json: SchemaObject,
  exportAgain: () => SchemaObject,
  notes: Notes,
): void {
  const defaults = defaultsIn(json);
  if (defaults.size === 0) return;
  for (const again of atAnotherTime(exportAgain).map(defaultsIn)) {
    for (const [place, { at, value }] of defaults) {
      if (sameJson(value, again.get(place)?.value)) continue;
      notes.refuse(
        at,
        "Its default depends on the clock, on chance or on earlier calls, so the schema would differ from run to run.",
        "Make the field optional, and fill it in the handler or in a transform.",
      );
    }
  }
}

function defaultsIn(json: SchemaObject): Map<string, { at: (string | number)[]; value: unknown }> {
  const found: ReturnType<typeof defaultsIn> = new Map();
  visitSchemas(json, ({ default: value }, at) => {
    if (value !== undefined) found.set(JSON.stringify(at), { at, value });
  });
  return found;
}
