// After a rollback, an open schema would let a newer version's field through, to be ignored upstream.
import type { Contract, ToolEntry } from "../../../../runtime/core/catalog.js";
import type { JsonObject } from "../../../../runtime/core/json.js";
import { EACH, formatPath } from "../../../../runtime/core/path.js";
import type { SchemaObject } from "../../../../runtime/core/schema-types.js";
import { modernise } from "../../../../runtime/schema/modernise.js";
import { findUndeclared, shapeOf } from "../../../../runtime/schema/view/index.js";
import { indexFields } from "../../../adapters/field-index.js";

type Finder = (args: JsonObject) => string | undefined;

/** Finds an argument that `version` does not declare and a later one does. Undefined if none is later. */
export function laterFieldFinder({ versions }: ToolEntry, version: number): Finder | undefined {
  const from = versions.filter((entry) => entry.version >= version);
  if (from.length < 2) return undefined;
  const [spoken = {}, ...later] = from.map(({ compiled }): SchemaObject => {
    const { input }: Contract = JSON.parse(compiled.contract);
    return modernise(input);
  });
  const shape = shapeOf(spoken);
  const declaredLater = new Set(later.flatMap((input) => [...indexFields(input).keys()]));
  return (args) =>
    findUndeclared(shape, args, true)
      ?.map(({ path }) => formatPath(path.map((key) => (typeof key === "number" ? EACH : key))))
      .find((path) => declaredLater.has(path));
}
