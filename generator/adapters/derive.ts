import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { Side } from "../analysis/diff/finding.js";
import type { Step } from "../project/model.js";
import { versionTypes } from "../project/names.js";
import { deriveValue } from "./derive-value.js";
import type { Intent } from "./intent.js";
import { todo, type Mapping } from "./mapping.js";
import { Wording } from "./messages.js";
import type { Place } from "./scope.js";

/** How many changed places one adapter takes apart. The rest are carried whole, or are todos. */
const MAX_PLACES = 5000;

/** How the older version's arguments become the newer's. */
export function deriveUpgrade(step: Step, intent: Intent): Mapping {
  const { from, to } = step;
  const source = rootPlace(from.input, versionTypes(from.typeName, from.number).args);
  const target = rootPlace(to.input, versionTypes(to.typeName, to.number).input);
  return derive(step, "input", source, target, intent);
}

/** How the newer version's result becomes the older's, if the older promised one. */
export function deriveDowngrade(step: Step, intent: Intent): Mapping | undefined {
  const { from, to } = step;
  if (from.output === undefined) return undefined;
  if (to.output === undefined) return todo(new Wording(step, "output").outputWithdrawn());
  const source = rootPlace(to.output, versionTypes(to.typeName, to.number).result);
  const target = rootPlace(from.output, versionTypes(from.typeName, from.number).result);
  return derive(step, "output", source, target, intent);
}

function rootPlace(schema: SchemaObject, type: string): Place {
  return { schema, root: schema, path: [], type };
}

function derive(step: Step, side: Side, source: Place, target: Place, intent: Intent): Mapping {
  return deriveValue(source, target, {
    side,
    intent,
    changes: step.changes,
    wording: new Wording(step, side),
    parents: [],
    known: [],
    vacant: [],
    enclosing: new Map(),
    budget: { places: MAX_PLACES },
  });
}
