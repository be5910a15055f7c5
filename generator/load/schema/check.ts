import { isRecord } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { respell } from "../../../runtime/schema/dialects.js";
import { declaredTypes } from "../../../runtime/schema/keywords.js";
import { modernise } from "../../../runtime/schema/modernise.js";
import { compilePattern } from "../../../runtime/schema/primitives.js";
import { mapSubschemas, visitSchemas, withoutKeywords } from "../../../runtime/schema/walk.js";
import { findNonJsonTypes, findNonJsonValues, type SchemaFault } from "../../sources/non-json.js";
import { messageOf } from "../../support/problem.js";
import { findKeywordFaults } from "./meta.js";
import { findReferenceFaults } from "./references.js";

/** Of a schema as compact JSON text. */
const MAX_SCHEMA_LENGTH = 8 * 1024 * 1024;

/**
 * Why toolpin cannot use `value` as a schema; nothing if it can. Any dialect is read. One that
 * `isPublished` has callers already, so it is not held to the limits on size and on references.
 */
export function checkSchema(value: unknown, isPublished = false): SchemaFault[] {
  if (!isRecord(value)) {
    return [
      { at: [], message: "This is not a schema.", remedy: "Give one, such as Type.Object({})." },
    ];
  }
  // Each stage relies on those before it having passed.
  for (const stage of [findValueFaults, findNonJsonTypes, findNodeFaults, findReferenceFaults]) {
    const faults = stage(value, isPublished);
    if (faults.length > 0) return faults;
  }
  return [];
}

/** `checkSchema` for a tool's input, which every provider sends as an object. */
export function checkInputSchema(value: unknown, isPublished = false): SchemaFault[] {
  const faults = checkSchema(value, isPublished);
  if (faults.length > 0 || !isRecord(value)) return faults;
  const root: SchemaObject = value;
  const schema = root.$ref === undefined ? root : modernise(root);
  const excludesObjects = (part: Schema): boolean =>
    typeof part === "object" && declaredTypes(part)?.includes("object") === false;
  if (!excludesObjects(schema) && (schema.anyOf ?? schema.oneOf)?.every(excludesObjects) !== true)
    return [];
  const remedy = "Wrap it: Type.Object({ value: ... }).";
  return [
    { at: [], message: "A tool's arguments are an object, and this schema accepts none.", remedy },
  ];
}

function findValueFaults(schema: SchemaObject, isPublished: boolean): SchemaFault[] {
  return findNonJsonValues(schema, isPublished ? Infinity : MAX_SCHEMA_LENGTH);
}

function findNodeFaults(schema: SchemaObject): SchemaFault[] {
  const faults: SchemaFault[] = [];
  visitSchemas(schema, (node, at) => {
    // Respelling `nullable` would read, or move, keywords that are yet to be checked.
    const shallow = respell(mapSubschemas(withoutKeywords(node, "nullable"), () => true));
    for (const fault of [...findKeywordFaults(shallow), ...findPatternFaults(shallow)]) {
      faults.push({ ...fault, at: [...at, ...fault.at] });
    }
  });
  return faults;
}

function findPatternFaults({ pattern, patternProperties }: SchemaObject): SchemaFault[] {
  const patterns = [
    ...(typeof pattern === "string" ? [pattern] : []),
    ...Object.keys(patternProperties ?? {}),
  ];
  return patterns.flatMap((source) => {
    try {
      compilePattern(source);
      return [];
    } catch (error) {
      const at = [source === pattern ? "pattern" : "patternProperties"];
      return [
        {
          at,
          message: `${messageOf(error)}.`,
          remedy: "Write it as a JavaScript regular expression.",
        },
      ];
    }
  });
}
