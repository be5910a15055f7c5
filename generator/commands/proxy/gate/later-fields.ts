// After a rollback, an open schema would let a newer version's field through, to be ignored upstream.
import type { Contract, ToolEntry, VersionEntry } from "../../../../runtime/core/catalog.js";
import type { JsonObject } from "../../../../runtime/core/json.js";
import { formatPath, inEveryItem } from "../../../../runtime/core/path.js";
import type { SchemaObject } from "../../../../runtime/core/schema-types.js";
import { modernise } from "../../../../runtime/schema/modernise.js";
import { findUndeclared, shapeOf } from "../../../../runtime/schema/view/index.js";
import { indexFields } from "../../../adapters/field-index.js";

type Finder = (args: JsonObject) => string | undefined;

/** Finds an argument that `version` does not declare and a later one does. Undefined if none is later. */
export function laterFieldFinder({ versions }: ToolEntry, version: number): Finder | undefined {
  const [spoken, ...later] = versions.filter((entry) => entry.version >= version);
  if (spoken === undefined || later.length === 0) return undefined;
  const shape = shapeOf(inputOf(spoken));
  const declaredLater = pathsIn(later.map(inputOf));
  return (args) =>
    findUndeclared(shape, args, true)
      ?.map(({ path }) => formatPath(inEveryItem(path)))
      .find((path) => declaredLater.has(path));
}

/** Whether `upstream` declares an argument that `entry` does not, and one of the `later` versions does. */
export function declaresLaterField(
  upstream: Contract,
  entry: VersionEntry,
  later: VersionEntry[],
): boolean {
  const known = pathsIn([inputOf(entry)]);
  const declaredLater = pathsIn(later.map(inputOf));
  return [...pathsIn([modernise(upstream.input)])].some(
    (path) => !known.has(path) && declaredLater.has(path),
  );
}

function inputOf({ compiled }: VersionEntry): SchemaObject {
  const { input }: Contract = JSON.parse(compiled.contract);
  return modernise(input);
}

function pathsIn(inputs: SchemaObject[]): Set<string> {
  return new Set(inputs.flatMap((input) => [...indexFields(input).keys()]));
}
