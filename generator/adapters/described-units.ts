// The units that a tool's own description gives its numbers, as a Python docstring does. gen and the
// proxy both ask here, so gen has a question wherever the proxy refuses a tool for such a unit.
import type { Move, Path } from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { Side } from "../analysis/diff/finding.js";
import { passagesOf, type NameTest } from "../analysis/docstring.js";
import { replacedUnit, unitsOf } from "../analysis/units.js";
import { fieldsAt, indexFields, type IndexedField } from "./field-index.js";

/** One version of a tool, with its schemas in modern form. */
export type Described = {
  contract: { description?: string };
  input: SchemaObject;
  output?: SchemaObject;
};

/** A number's units, by where they are stated. */
type Sources = { own: string[]; passage: string[]; name: string[]; unnamed: string[] };

const SIDES = ["input", "output"] as const;

/** A change of unit that takes the tool's description to see. `move` leads from `older` to `newer`. */
export function describedUnitChange(
  older: Described,
  newer: Described,
  side: Side,
  move: Move,
): [from: string, to: string] | undefined {
  // Most fields are no numbers, and then neither description needs reading.
  if (!isNumberAt(older, side, move.from) || !isNumberAt(newer, side, move.to)) return undefined;
  const [before, after] = [readingOf(older), readingOf(newer)];
  const [was, is] = [before.sourcesAt(side, move.from), after.sourcesAt(side, move.to)];
  if (was === undefined || is === undefined) return undefined;
  const inSchema = ({ own, passage, name }: Sources): boolean =>
    own.length > 0 || (passage.length === 0 && name.length > 0);
  return (
    (inSchema(was) && inSchema(is) ? undefined : replacedUnit(nearest(was), nearest(is))) ??
    replacedUnit(was.passage, is.passage) ??
    // A change that fits no number in particular may be about any of them.
    (before.hasTextForNoNumber ? replacedUnit(before.unnamed, after.unnamed) : undefined)
  );
}

/** Whether the number has a unit, in its schema or in the tool's description. */
export function hasAnyUnit(tool: Described, side: Side, path: Path): boolean {
  const sources = readingOf(tool).sourcesAt(side, path);
  return sources !== undefined && nearest(sources).length > 0;
}

function isNumberAt(tool: Described, side: Side, path: Path): boolean {
  const root = tool[side];
  return root !== undefined && fieldsAt(root, path).some(({ isNumber }) => isNumber);
}

function nearest({ own, passage, name, unnamed }: Sources): string[] {
  return [own, passage, name].find((units) => units.length > 0) ?? unnamed;
}

const readings = new WeakMap<Described, Reading>();

function readingOf(tool: Described): Reading {
  const reading = readings.get(tool) ?? new Reading(tool);
  readings.set(tool, reading);
  return reading;
}

class Reading {
  /** The units in text that names no field. */
  readonly unnamed: string[];
  /** Whether some of that text is left over, since every number that it may be about has a unit. */
  readonly hasTextForNoNumber: boolean;
  /** By the name of the field, or `undefined` for text that names none. */
  private readonly units: Record<Side, Map<string | undefined, Set<string>>> = {
    input: new Map(),
    output: new Map(),
  };

  constructor(private readonly tool: Described) {
    const fields = (side: Side): IndexedField[] =>
      [...indexFields(tool[side] ?? {}).values()].flat();
    const nameTest = (counts: (field: IndexedField) => boolean): NameTest => {
      const namesOn = (side: Side): Set<string | undefined> =>
        new Set(fields(side).flatMap((one) => (counts(one) ? namesIn(one.path).slice(-1) : [])));
      const names = { input: namesOn("input"), output: namesOn("output") };
      return (name, side) => sidesFor(side).some((one) => names[one].has(name));
    };
    const [isField, isNumber] = [nameTest(() => true), nameTest((field) => field.isNumber)];
    const passages = passagesOf(tool.contract.description ?? "", isField, isNumber)
      .map((passage) => ({ ...passage, units: unitsOf("", passage.text).described }))
      .filter(({ units }) => units.length > 0);
    for (const { side, field, units } of passages) {
      for (const known of sidesFor(side).map((one) => this.units[one]))
        known.set(field, new Set([...(known.get(field) ?? []), ...units]));
    }

    const takers = SIDES.filter((side) =>
      fields(side).some(({ path }) => {
        const sources = this.sourcesAt(side, path);
        return sources !== undefined && nearest(sources) === sources.unnamed;
      }),
    );
    const unnamed = passages.filter(({ field }) => field === undefined);
    this.unnamed = [...new Set(unnamed.flatMap(({ units }) => units))];
    this.hasTextForNoNumber = unnamed.some(
      ({ side }) => !sidesFor(side).some((one) => takers.includes(one)),
    );
  }

  /** A number with no passage of its own takes that of the list or object that holds it. */
  sourcesAt(side: Side, path: Path): Sources | undefined {
    const root = this.tool[side];
    const numbers = root ? fieldsAt(root, path).filter(({ isNumber }) => isNumber) : [];
    if (numbers.length === 0) return undefined;
    const known = this.units[side];
    const holder = namesIn(path).findLast((name) => known.has(name));
    return {
      own: numbers.flatMap(({ units }) => units.described),
      passage: holder === undefined ? [] : [...(known.get(holder) ?? [])],
      name: numbers.flatMap(({ units }) => units.named),
      unnamed: [...(known.get(undefined) ?? [])],
    };
  }
}

function sidesFor(side: Side | undefined): readonly Side[] {
  return side === undefined ? SIDES : [side];
}

function namesIn(path: Path): string[] {
  return path.filter((key) => typeof key === "string");
}
