import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { Side } from "../analysis/diff/finding.js";
import type { Step } from "../project/model.js";
import { versionTypes } from "../project/names.js";
import { deriveValue } from "./derive-value.js";
import { isPublished } from "./hidden-units.js";
import type { Intent, Question } from "./intent.js";
import { nodesOf, todo, type Mapping } from "./mapping.js";
import { Wording } from "./messages.js";
import { findQuestions } from "./questions.js";
import type { Place } from "./scope.js";

/** How many changed places one adapter takes apart. The rest are carried whole, or are todos. */
const MAX_PLACES = 5000;

/** One direction of an adapter. */
export type Derived = {
  mapping: Mapping;
  /** Todos that have no place in the mapping. */
  openings: string[];
  questions: Question[];
};

/** How the older version's arguments become the newer's. */
export function deriveUpgrade(step: Step, intent: Intent): Derived {
  const { from, to } = step;
  const source = rootPlace(from.input, versionTypes(from.typeName, from.number).args);
  const target = rootPlace(to.input, versionTypes(to.typeName, to.number).input);
  return derive(step, "input", source, target, intent);
}

/** How the newer version's result becomes the older's, if the older promised one. */
export function deriveDowngrade(step: Step, intent: Intent): Derived | undefined {
  const { from, to } = step;
  if (from.output === undefined) return undefined;
  if (to.output === undefined) {
    const mapping = todo(new Wording(step, "output").outputWithdrawn());
    return { mapping, openings: [], questions: [] };
  }
  const source = rootPlace(to.output, versionTypes(to.typeName, to.number).result);
  const target = rootPlace(from.output, versionTypes(from.typeName, from.number).result);
  return derive(step, "output", source, target, intent);
}

function rootPlace(schema: SchemaObject, type: string): Place {
  return { schema, root: schema, path: [], type };
}

function derive(step: Step, side: Side, source: Place, target: Place, intent: Intent): Derived {
  const wording = new Wording(step, side);
  const questions = findQuestions(step, side, intent).filter(
    ({ isFromDescription }) => !(isFromDescription && isPublished(step)),
  );
  const asksMeaning =
    step.to.tool === step.from.tool &&
    step.to.declaredImpact === "breaking" &&
    !intent.same.some((path) => path.length === 0);
  // The todo for `impact: "breaking"` already asks about every unit.
  const asked = questions.filter(({ about }) => !(asksMeaning && about === "unit"));
  const mapping = deriveValue(source, target, {
    side,
    intent: { ...intent, questions: asked },
    changes: step.changes,
    wording,
    parents: [],
    known: [],
    vacant: [],
    enclosing: new Map(),
    carried: [],
    budget: { places: MAX_PLACES },
  });
  const todos = nodesOf(mapping).flatMap((node) => (node.kind === "todo" ? [node] : []));
  // Derivation does not reach a field inside a value that is a todo as a whole.
  const placed = new Set(todos.map(({ message }) => message));
  const unplaced = asked.map(({ message }) => message).filter((text) => !placed.has(text));
  for (const { message, vanishing } of todos) {
    if (vanishing === undefined) continue;
    const { path, values } = vanishing;
    questions.push({ about: "vanishing", from: path, to: path, values, message });
  }
  return {
    mapping,
    openings: [...(asksMeaning ? [wording.meaning()] : []), ...unplaced],
    questions,
  };
}
