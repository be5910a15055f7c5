// With `streamFunctionCallArguments`, Vertex AI sends each value apart, under its JSON path.
import { isJsonObject, type Json, type JsonObject } from "../../../core/json.js";
import { EACH, parsePath, setAt, valueAt, type Path } from "../../../core/path.js";

export type PartialArg = {
  jsonPath?: string;
  stringValue?: string;
  numberValue?: number;
  boolValue?: boolean;
  nullValue?: "NULL_VALUE";
  /** More of this string follows. */
  willContinue?: boolean;
};

/** `undefined` unless every piece has a place of its own and every string is ended. */
export function joinPartialArgs(pieces: readonly PartialArg[]): JsonObject | undefined {
  const args: JsonObject = {};
  const unended = new Set<string>();
  for (const piece of pieces) {
    const { jsonPath = "", willContinue } = piece;
    const written = readJsonPath(jsonPath);
    if (written === undefined) return undefined;
    // With no value, `$.tags[]` ends a list, and `$.filter` a string or an object.
    const endsList = written.at(-1) === EACH;
    const path = endsList ? written.slice(0, -1) : written;
    const [before, value] = [valueAt(args, path), valueOf(piece)];

    if (value === undefined) {
      const isEmpty = before === undefined && !willContinue;
      if (isEmpty && !place(args, path, endsList ? [] : {})) return undefined;
    } else if (unended.has(jsonPath) && typeof before === "string" && typeof value === "string") {
      setAt(args, path, before + value);
    } else if (endsList || before !== undefined || !place(args, path, value)) {
      return undefined;
    }
    if (willContinue) unended.add(jsonPath);
    else unended.delete(jsonPath);
  }
  return unended.size === 0 ? args : undefined;
}

function valueOf(piece: PartialArg): Json | undefined {
  // Protobuf's JSON writes this field as null, and the SDK's type as "NULL_VALUE".
  return (
    piece.stringValue ??
    piece.numberValue ??
    piece.boolValue ??
    (piece.nullValue === undefined ? undefined : null)
  );
}

/** One step of a path. The group is a name in single quotes, which `parsePath` does not read. */
const STEP = /\.[^.[\]]+|\[\d*\]|\["(?:[^"\\]|\\.)*"\]|\['((?:[^'\\]|\\.)*)'\]/gy;

function readJsonPath(text: string): Path | undefined {
  if (!/^\$($|[.[])/.test(text)) return undefined;
  const doubleQuoted = text.slice(1).replace(STEP, (step, name?: string) => {
    const escaped = name?.replace(
      /\\.|"/g,
      (found) => ({ "\\'": "'", '"': '\\"' })[found] ?? found,
    );
    return escaped === undefined ? step : `["${escaped}"]`;
  });
  return parsePath(doubleQuoted.replace(/^\./, ""));
}

/** Makes the parents that are missing. False if one is of the wrong kind, or a list would have a gap. */
function place(root: JsonObject, path: Path, value: Json): boolean {
  let parent: Json | undefined = root;
  for (const [depth, key] of path.entries()) {
    if (parent === undefined || key === EACH) return false;
    const fits =
      typeof key === "string"
        ? isJsonObject(parent)
        : Array.isArray(parent) && key <= parent.length;
    if (!fits) return false;
    const next = path[depth + 1];
    if (next === undefined) setAt(parent, [key], value);
    else if (valueAt(parent, [key]) === undefined)
      setAt(parent, [key], typeof next === "string" ? {} : []);
    parent = valueAt(parent, [key]);
  }
  return true;
}
