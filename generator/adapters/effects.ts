// What the runtime and the fixtures need to know of an upgrade.
import type { OutputChanges, Rename } from "../../runtime/core/catalog.js";
import { formatPath, originOf, type Path } from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { fieldsOf } from "../../runtime/schema/view/index.js";
import type { Intent } from "./intent.js";
import { outcomesOf, type Mapping } from "./mapping.js";
import { alternativesOf, schemasAt } from "./shapes.js";
import type { StepAdapter } from "./step-adapter.js";

type Effects = Pick<StepAdapter, "renames" | "backfills" | "ignores" | "carries">;

export function effectsOf(upgrade: Mapping, intent: Intent, older: SchemaObject): Effects {
  const names = alternativesOf(older, older).flatMap((shape) => [...fieldsOf(shape).keys()]);
  const everyField = [...new Set(names)].map((name) => rename([name], [name]));
  return {
    renames: intent.moves.map(({ from, to }) => rename(from, to)),
    backfills: intent.fills.map(({ path, value }) => ({ path: formatPath(path), value })),
    ignores: intent.drops.filter(({ ignore }) => ignore).map(({ path }) => formatPath(path)),
    carries: upgrade.kind === "carry" ? everyField : carriedBy(upgrade),
  };
}

/** `intent` is that of the downgrade, so it faces the other way. */
export function outputChangesOf(
  { moves, values, fills }: Intent,
  newer: SchemaObject = {},
): OutputChanges | undefined {
  // A field that only became optional keeps its stored value.
  const gone = fills.filter(({ path }) => {
    const origin = originOf(path, moves);
    return origin === undefined || schemasAt(newer, origin, newer).length === 0;
  });
  if (moves.length + values.length + gone.length === 0) return undefined;
  return {
    ...(moves.length > 0 && { renames: moves.map(({ from, to }) => rename(to, from)) }),
    ...(values.length > 0 && {
      values: values.map(({ path, pairs }) => ({
        path: formatPath(path),
        pairs: pairs.map(([newer, older]) => [older, newer]),
      })),
    }),
    ...(gone.length > 0 && { drops: gone.map(({ path }) => formatPath(path)) }),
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
