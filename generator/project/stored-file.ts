// What toolpin's committed JSON files share: a format number, a checked shape and one layout.
import { isJsonObject, type Json } from "../../runtime/core/json.js";
import { formatPath } from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { findFaults } from "../../runtime/schema/faults.js";
import { inputError } from "../support/problem.js";

export type StoredKind = {
  format: number;
  shape: SchemaObject;
  /** The code and the remedy for a file that does not have the shape. */
  code: string;
  remedy: string;
};

/** Throws a `ProblemsError` unless `value` is a file of this kind that this release can read. */
export function assertStored<T>(
  value: Json,
  file: string,
  kind: StoredKind,
): asserts value is T & Json {
  const format = isJsonObject(value) ? value.format : undefined;
  if (typeof format === "number" && format > kind.format) {
    throw inputError({
      code: "format-too-new",
      file,
      at: ["format"],
      message: `The file has format ${format}, and this toolpin reads up to format ${kind.format}.`,
      remedy: "Upgrade toolpin.",
    });
  }
  const [fault] = findFaults(kind.shape, value, kind.shape);
  if (fault === undefined) return;
  const place = fault.path.length === 0 ? "its content" : `"${formatPath(fault.path)}"`;
  throw inputError({
    code: kind.code,
    file,
    at: fault.path.filter((segment) => typeof segment !== "symbol"),
    message: `The file is damaged: ${place} is ${fault.value === undefined ? "missing" : "not what toolpin writes"}.`,
    remedy: kind.remedy,
  });
}

export function storedText(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
