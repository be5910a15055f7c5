import type { Node, ObjectLiteralExpression } from "ts-morph";
import { ProblemsError } from "../problem.js";
import { findField } from "./fields.js";
import type { ToolSource } from "./tool-source.js";

/** `2: { ... }` as `field`, with the object that holds it. */
type VersionEntry = { object: ObjectLiteralExpression; field: Node; value: Node };

/** Throws a `ProblemsError` if the version is computed, or comes from another file. */
export function versionEntry(source: ToolSource, number: number): VersionEntry {
  const entry = findField(source, source.versions(), String(number));
  if (entry !== undefined) return entry;
  throw new ProblemsError([
    {
      code: "tool-not-editable",
      file: source.file,
      line: source.versions().getStartLineNumber(),
      message: `"versions" has no entry for v${number} in this file, so toolpin cannot edit it.`,
      remedy: `Give it one: ${number}: { ... }, or ${number}: aConstant.`,
    },
  ]);
}
