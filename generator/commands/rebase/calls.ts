// Examples and saved calls were written before the other branch's edit, and may no longer fit.
import type { Contract } from "../../../runtime/core/catalog.js";
import type { Change } from "../../../runtime/core/changes.js";
import { isJsonObject, own, type Json } from "../../../runtime/core/json.js";
import {
  follow,
  parsePath,
  placesOf,
  setAt,
  valueAt,
  type Path,
} from "../../../runtime/core/path.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { fits } from "../../../runtime/schema/faults.js";
import { modernSchemas } from "../../load/tool.js";
import type { Version } from "../../project/model.js";
import { findField } from "../../support/edit/fields.js";
import { indentOf, itemsOf, replacing, type Splice } from "../../support/edit/splice.js";
import { ToolSource } from "../../support/edit/tool-source.js";
import { valueLiteral } from "../../support/code.js";

/** The value with the declared changes made, if it needs them to fit. Otherwise the value itself. */
export function refitted(value: Json, schema: SchemaObject | undefined, changes: Change[]): Json {
  if (schema === undefined || fits(schema, value, schema)) return value;
  const copy = structuredClone(value);
  for (const change of changes) apply(copy, change);
  return fits(schema, copy, schema) ? copy : value;
}

/** For a version that has no source to correct: a shown example that cannot be made to fit is left out. */
export function withFittingExamples(
  { examples, ...contract }: Contract,
  changes: Change[],
): Contract {
  const { input } = modernSchemas(contract);
  const fitting = (examples ?? [])
    .map((example) => refitted(example, input, changes))
    .filter(isJsonObject)
    .filter((example) => fits(input, example, input));
  return fitting.length === 0 ? contract : { ...contract, examples: fitting };
}

/** The position of the first shown example that is no valid call, or -1. */
export function firstUnfitExample(contract: Contract): number {
  const { input } = modernSchemas(contract);
  return (contract.examples ?? []).findIndex((example) => !fits(input, example, input));
}

function apply(root: Json, change: Change): void {
  const pathOf = (text: string): Path => parsePath(text) ?? [];
  const path = pathOf(change.kind === "renamed" ? change.from : change.path);
  if (change.kind === "backfilled") {
    for (const parent of placesOf(root, path.slice(0, -1))) {
      const place = [...parent, ...path.slice(-1)];
      if (valueAt(root, place) === undefined) setAt(root, place, change.value);
    }
  }
  for (const place of Array.from(placesOf(root, path))) {
    const value = valueAt(root, place);
    if (change.kind === "renamed" || change.kind === "dropped") setAt(root, place, undefined);
    if (change.kind === "renamed")
      setAt(root, follow(place, [{ from: path, to: pathOf(change.to) }]), value);
    if (change.kind === "renamedValues" && typeof value !== "object")
      setAt(root, place, own(change.values, String(value)) ?? value);
  }
}

/** A tool.ts in which the examples of some versions are refitted. */
export async function withRefittedExamples(
  source: ToolSource,
  versions: Version[],
  changes: Change[],
): Promise<string> {
  const splices = new Map<number, Splice>();
  for (const { number, examples, input } of versions) {
    const definition = source.definition();
    const listed = findField(source, definition, "versions")?.value;
    const version = listed ? findField(source, listed, String(number))?.value : definition;
    const list = source.listOf(findField(source, version, "examples")?.value, examples.length);
    for (const [index, item] of list ? itemsOf(list).entries() : []) {
      const example = examples[index] ?? null;
      const value = refitted(example, input, changes);
      if (value === example) continue;
      const code = await source.layOut(valueLiteral(value), indentOf(item), 2);
      splices.set(item.getStart(), replacing(item, code));
    }
  }
  return source.textAfter([...splices.values()]);
}
