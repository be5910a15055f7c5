// Where an old value would still be valid and yet mean something else, so that only the author can
// say what to do with it. Each question becomes a todo, and names the line that answers it.
import { sameJson, type Json } from "../../runtime/core/json.js";
import {
  destinationOf,
  isBeneath,
  samePath,
  startsWith,
  type Move,
} from "../../runtime/core/path.js";
import { fits } from "../../runtime/schema/faults.js";
import type { Side } from "../analysis/diff/finding.js";
import type { Step } from "../project/model.js";
import { defaultAt, isEmpty } from "./defaults.js";
import {
  fieldsAt,
  indexFields,
  unitChangeAt,
  type IndexedField,
  type Roots,
} from "./field-index.js";
import { lastStatedUnit, unitChangeInDescription } from "./hidden-units.js";
import type { Intent, Question } from "./intent.js";
import { Wording } from "./messages.js";
import { statesDefault } from "./stated-default.js";

/** The questions about one side of a step that `intent` leaves open. */
export function findQuestions(step: Step, side: Side, intent: Intent): Question[] {
  const [older, newer] = [step.from[side], step.to[side]];
  if (older === undefined || newer === undefined) return [];
  const roots =
    side === "input" ? { source: older, target: newer } : { source: newer, target: older };
  const wording = new Wording(step, side);
  const questions: Question[] = intent.conversions.map((move) => {
    return { ...move, about: "conversion", message: wording.converted(move) };
  });
  const isReworded = step.from.contract.description !== step.to.contract.description;
  const isSameSchema = intent.moves.length === 0 && sameJson(older, newer);
  if (isSameSchema && !isReworded) return questions;

  for (const move of keptFields(roots, intent)) {
    const isAnswered =
      intent.same.some((path) => samePath(path, side === "input" ? move.to : move.from)) ||
      intent.values.some(({ path }) => samePath(path, move.to)) ||
      intent.conversions.some(({ to }) => isBeneath(move.to, to));
    if (isAnswered) continue;
    const isConverted = intent.conversions.some(({ to }) => samePath(to, move.to));
    const units =
      isConverted || isSameSchema
        ? undefined
        : (unitChangeAt(roots, move) ?? changeOfEarlierUnit(step, side, roots, move));
    if (units) questions.push({ ...move, about: "unit", message: wording.unit(move, units) });
    const described = isConverted || units ? undefined : unitChangeInDescription(step, side, move);
    if (described) {
      const message = wording.unit(move, described, ", going by the tool's description");
      questions.push({ ...move, about: "unit", isFromDescription: true, message });
    }
    const value = side === "input" ? addedDefault(roots, move, intent) : undefined;
    if (value === undefined) continue;
    questions.push({ ...move, about: "default", message: wording.addedDefault(move.to, value) });
  }

  for (const { path, ignore, as } of intent.drops) {
    const value = ignore || as !== undefined ? undefined : defaultAt(older, path);
    if (value === undefined || isEmpty(value)) continue;
    questions.push({ from: path, to: path, about: "drop", message: wording.drop(path, value) });
  }
  return questions;
}

function changeOfEarlierUnit(
  step: Step,
  side: Side,
  { source, target }: Roots,
  { from, to }: Move,
): [from: string, to: string] | undefined {
  const stated = lastStatedUnit(step, side, side === "input" ? from : to);
  if (stated === undefined) return undefined;
  const isInput = side === "input";
  const root = stated.version[side] ?? {};
  const change = isInput
    ? unitChangeAt({ source: root, target }, { from: stated.path, to })
    : unitChangeAt({ source, target: root }, { from, to: stated.path });
  if (change === undefined) return undefined;
  const note = ` (as v${stated.version.number} said)`;
  return isInput ? [change[0] + note, change[1]] : [change[0], change[1] + note];
}

/** The fields that both versions have, under either name. */
function keptFields({ source, target }: Roots, { moves }: Intent): Move[] {
  return [...indexFields(source).values()].flatMap(([field]) => {
    const to = field && destinationOf(field.path, moves);
    return to && fieldsAt(target, to).length > 0 ? [{ from: field.path, to }] : [];
  });
}

/** The default that an old call would get for a field that it left out, and that had none. */
function addedDefault(
  { source, target }: Roots,
  { from, to }: Move,
  { moves, fills }: Intent,
): Json | undefined {
  const [before, after] = [fieldsAt(source, from), fieldsAt(target, to)];
  const value = after.find((field) => field.default !== undefined)?.default;
  if (value === undefined || fills.some(({ path }) => samePath(path, to))) return undefined;

  const omissible = (fields: IndexedField[]): number =>
    fields.filter((field) => field.optional && field.default === undefined).length;
  const leftAnOptionalParent = from.slice(1).some((_, index) => {
    const parent = from.slice(0, index + 1);
    const stillHolds = startsWith(to, destinationOf(parent, moves) ?? parent);
    return !stillHolds && omissible(fieldsAt(source, parent)) > 0;
  });
  if (omissible(before) <= omissible(after) && !leftAnOptionalParent) return undefined;
  // Pydantic spells "optional" as a default of null. That is news only where null could be sent.
  if (value === null && !before.some(({ schema }) => fits(schema, null, source))) return undefined;
  return before.every(({ description }) => statesDefault(description, value)) ? undefined : value;
}
