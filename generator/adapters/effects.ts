// What the runtime and the fixtures need to know of a step.
import type { OutputChanges, Rename } from "../../runtime/core/catalog.js";
import type { Json } from "../../runtime/core/json.js";
import { formatPath, moved, originOf, reversed, type Path } from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { fieldsOf } from "../../runtime/schema/view/index.js";
import type { Side } from "../analysis/diff/finding.js";
import type { Step } from "../project/model.js";
import { defaultAt, isEmpty } from "./defaults.js";
import type { Derived } from "./derive.js";
import type { Intent } from "./intent.js";
import { outcomesOf, type Mapping } from "./mapping.js";
import { alternativesOf, schemasAt } from "./shapes.js";
import type { Ownership, StepAdapter } from "./step-adapter.js";

type Effects = Omit<StepAdapter, keyof Ownership | "returningArguments" | "returningResults">;

/** `input` is the intent of the upgrade, and `output` that of the downgrade. */
export function effectsOf(
  step: Step,
  { input, output }: Record<Side, Intent>,
  upgrade: Derived,
  downgrade: Derived | undefined,
): Effects {
  const { moves, fills, drops, values } = input;
  const older = step.from.input;
  const names = alternativesOf(older, older).flatMap((shape) => [...fieldsOf(shape).keys()]);
  const everyField = [...new Set(names)].map((name) => rename([name], [name]));
  return {
    renames: moves.map(({ from, to }) => rename(from, to)),
    backfills: fills.map(({ path, value }) => ({ path: formatPath(path), value })),
    ignores: drops.filter(({ ignore }) => ignore).map(({ path }) => formatPath(path)),
    drops: drops
      .filter(({ ignore }) => !ignore)
      .map(({ path, as }) => ({
        path: formatPath(path),
        ...(as === undefined ? emptyDefault(older, path) : { as }),
      })),
    values: values.map(({ path, pairs }) => ({
      path: formatPath(moved(path, reversed(moves))),
      pairs,
    })),
    converts: convertedBy(upgrade),
    changesMeaning: declaresNewMeaning(step),
    carries: upgrade.mapping.kind === "carry" ? everyField : carriedBy(upgrade.mapping),
    output: outputChangesOf(output, convertedBy(downgrade), step.to.output),
  };
}

/** A default that asks for nothing passes a `dropped` without being named in it. */
function emptyDefault(root: SchemaObject, path: Path): { default?: Json } {
  const value = defaultAt(root, path);
  return value !== undefined && isEmpty(value) ? { default: value } : {};
}

/** The values that are `converted`, or whose unit changes, by their path in what the adapter is given. */
function convertedBy(derived: Derived | undefined): string[] {
  return (derived?.questions ?? [])
    .filter(({ about }) => about === "conversion" || about === "unit")
    .map(({ from }) => formatPath(from));
}

/** `replacedBy` takes no `impact`, so there asking for the adapter is the declaration. */
function declaresNewMeaning({ from, to, custom }: Step): boolean {
  return from.tool === to.tool ? to.declaredImpact === "breaking" : custom;
}

/** `intent` is that of the downgrade, so it faces the other way. */
function outputChangesOf(
  { moves, values, fills }: Intent,
  converts: string[],
  newer: SchemaObject = {},
): OutputChanges | undefined {
  // A field that only became optional keeps its stored value.
  const gone = fills.filter(({ path }) => {
    const origin = originOf(path, moves);
    return origin === undefined || schemasAt(newer, origin, newer).length === 0;
  });
  if (moves.length + values.length + fills.length + converts.length === 0) return undefined;
  return {
    ...(moves.length > 0 && { renames: moves.map(({ from, to }) => rename(to, from)) }),
    ...(values.length > 0 && {
      values: values.map(({ path, pairs }) => ({
        path: formatPath(path),
        pairs: pairs.map(([newer, older]) => [older, newer]),
      })),
    }),
    ...(gone.length > 0 && { drops: gone.map(({ path }) => formatPath(path)) }),
    ...(converts.length > 0 && { converts }),
    ...(fills.length > 0 && {
      backfills: fills.map(({ path, value }) => ({ path: formatPath(path), value })),
    }),
  };
}

function rename(from: Path, to: Path): Rename {
  return { from: formatPath(from), to: formatPath(to) };
}

/** Only what is carried whatever its value, and in whichever branch of a union it stands. */
function carriedBy(mapping: Mapping): Rename[] {
  switch (mapping.kind) {
    case "carry":
      return [rename(mapping.from, mapping.to)];
    case "object":
      return mapping.fields.flatMap((field) => outcomesOf(field).slice(0, 1).flatMap(carriedBy));
    case "list":
    case "map":
      return carriedBy(mapping.item);
    case "recursive":
      return carriedBy(mapping.body);
    case "choice": {
      const onlyNull = mapping.cases.every(({ when }) =>
        when.flat().every((test) => test.is === "equal" && test.value === null),
      );
      return onlyNull && mapping.otherwise.kind !== "carry" ? carriedBy(mapping.otherwise) : [];
    }
    default:
      return [];
  }
}
