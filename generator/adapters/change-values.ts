// Checks the values that `backfilled`, `renamedValues` and `dropped` give.
import type { Change } from "../../runtime/core/changes.js";
import type { Json } from "../../runtime/core/json.js";
import { EACH, originOf, type Path } from "../../runtime/core/path.js";
import type { Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { listed } from "../../runtime/core/text.js";
import { findFaults, fits } from "../../runtime/schema/faults.js";
import { fieldsOf } from "../../runtime/schema/view/index.js";
import type { Side } from "../analysis/diff/finding.js";
import { valueLiteral } from "../support/code.js";
import { ChangeFault, type Edition } from "./change-fault.js";
import { withDefaults } from "./defaults.js";
import type { Move } from "./intent.js";
import { describe, quoted } from "./messages.js";
import { fieldPlace, isAlwaysThere } from "./scope.js";
import {
  allLiterals,
  alternativesOf,
  isPrimitive,
  itemOf,
  literalsOf,
  schemasAt,
} from "./shapes.js";

type Spot = Edition & { path: Path };
type Crossing = { source: Edition; target: Edition; moves: Move[]; side: Side };

export function checkFill(path: Path, value: Json, crossing: Crossing): void {
  const { source, target, moves, side } = crossing;
  const unmatched = (message: string, remedy = "Remove this change."): ChangeFault =>
    new ChangeFault("change-unmatched", message, remedy);
  if (path.at(-1) === EACH) throw unmatched(`${quoted(path)} is not a field.`, "Name a field.");
  const list = path.slice(0, path.lastIndexOf(EACH) + 1);
  const items = originOf(list, moves);
  if (items === undefined || schemasAt(source.root, items, source.root).length === 0) {
    const whole = quoted(list.slice(0, -1));
    throw unmatched(`${source.label} has no ${quoted(list)} to fill.`, `Backfill ${whole} whole.`);
  }
  const origin = originOf(path, moves);
  if (origin && isNeverLacking(source.root, origin, side)) {
    throw unmatched(`${source.label} always has ${quoted(origin)}, so it is never backfilled.`);
  }
  checkValue(value, { ...target, path });
}

/** Whether every value has this field, and each of its parents. */
function isNeverLacking(root: SchemaObject, path: Path, side: Side): boolean {
  return path.every((segment, depth) => {
    const holds = (schema: SchemaObject): boolean => {
      const name = String(segment);
      const field = fieldsOf(schema).get(name);
      const parent = { schema, root, path: [], type: "" };
      return field !== undefined && isAlwaysThere(fieldPlace(parent, name, field), side);
    };
    const parents = schemasAt(root, path.slice(0, depth), root);
    return segment === EACH || parents.flatMap((one) => alternativesOf(one, root)).every(holds);
  });
}

/** The renamed values as pairs: old to new for arguments, and new to old for a result. */
export function resolvePairs(
  { values, side }: Extract<Change, { kind: "renamedValues" }>,
  older: Spot,
  newer: Spot,
): [Json, Json][] {
  const pairs = Object.entries(values).map(([key, value]): [Json, Json] => {
    const old = readKey(key, older);
    checkValue(value, newer);
    if (side === "output" && !isPrimitive(value)) {
      const message = `${valueLiteral(value)} is not a single value, so it cannot be renamed back.`;
      throw new ChangeFault("change-value-invalid", message, "Convert it in the adapter.");
    }
    return [old, value];
  });
  if (pairs.length === 0) {
    throw new ChangeFault("change-unmatched", "No values are renamed.", "Remove this change.");
  }
  if (side === "input") return pairs;
  // Where an old value was merged into one that both versions have, that one comes back as itself.
  const known = allLiterals(schemaOf(older), older.root) ?? [];
  const stays = (value: Json): boolean =>
    known.includes(value) && pairs.every(([old, renamed]) => old !== value || renamed === value);
  return pairs.filter(([, value]) => !stays(value)).map(([old, value]) => [value, old]);
}

/** The key `1` may mean the number or the text, as may `true` and `null`. A listed value is preferred. */
function readKey(key: string, older: Spot): Json {
  const schema = schemaOf(older);
  const readings: Json[] = [key];
  if (/^(true|false|null)$/.test(key) || String(Number(key)) === key) {
    readings.push(key === "null" ? null : /^[tf]/.test(key) ? key === "true" : Number(key));
  }
  const shapes = alternativesOf(schema, older.root);
  const literals = shapes.flatMap((shape) => literalsOf(shape, older.root) ?? []);
  const [value] = [
    ...readings.filter((reading) => literals.includes(reading)),
    ...readings.filter((reading) => fits(schema, reading, older.root)),
  ];
  if (value !== undefined) return value;
  const isList = shapes.some((shape) => itemOf(shape) !== undefined);
  throw new ChangeFault(
    "change-unmatched",
    `${older.label} does not allow ${valueLiteral(key)} for ${quoted(older.path)}.`,
    isList ? `To rename its items, use ${quoted([...older.path, EACH])}.` : allowed(older),
  );
}

/** The `as` of a dropped field, as an adapter sees it. */
export function resolveAs(value: Json, older: Spot): Json {
  checkValue(value, older);
  return withDefaults(value, schemaOf(older), older.root);
}

function checkValue(value: Json, spot: Spot): void {
  const schemas = schemasAt(spot.root, spot.path, spot.root);
  if (schemas.some((schema) => fits(schema, value, spot.root))) return;
  const [fault] = findFaults(schemas[0] ?? false, value, spot.root);
  const inside = fault?.path.length ? `: ${quoted(fault.path)} fails ${fault.keyword}` : "";
  const message = `${spot.label} does not allow ${valueLiteral(value)} for ${quoted(spot.path)}${inside}.`;
  throw new ChangeFault("change-value-invalid", message, allowed(spot));
}

function allowed(spot: Spot): string {
  const schema = schemaOf(spot);
  const literals = allLiterals(schema, spot.root);
  return literals === undefined
    ? `Use ${describe({ schema, root: spot.root })}.`
    : `Use one of: ${listed(literals.map(valueLiteral), 20)}.`;
}

function schemaOf({ root, path }: Spot): Schema {
  const anyOf = schemasAt(root, path, root);
  return anyOf.length === 1 ? (anyOf[0] ?? false) : { anyOf };
}
