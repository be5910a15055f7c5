import { isRecord } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { respell } from "../../../runtime/schema/dialects.js";
import { declaredTypes } from "../../../runtime/schema/keywords.js";
import { DanglingRef, modernise } from "../../../runtime/schema/modernise.js";
import { compilePattern } from "../../../runtime/schema/primitives.js";
import { refTarget, refTo } from "../../../runtime/schema/refs.js";
import {
  inPlaceSchemas,
  mapSubschemas,
  visitSchemas,
  withoutKeywords,
} from "../../../runtime/schema/walk.js";
import { findNonJsonTypes, findNonJsonValues, type SchemaFault } from "../../sources/non-json.js";
import { messageOf } from "../../support/problem.js";
import { findKeywordFaults } from "./meta.js";

/** Why toolpin cannot use `value` as a schema; nothing if it can. Any dialect is read. */
export function checkSchema(value: unknown): SchemaFault[] {
  if (!isRecord(value)) {
    return [
      { at: [], message: "This is not a schema.", remedy: "Give one, such as Type.Object({})." },
    ];
  }
  // Each stage relies on those before it having passed.
  for (const stage of [findNonJsonValues, findNonJsonTypes, findNodeFaults, findReferenceFaults]) {
    const faults = stage(value);
    if (faults.length > 0) return faults;
  }
  return [];
}

/** `checkSchema` for a tool's input, which every provider sends as an object. */
export function checkInputSchema(value: unknown): SchemaFault[] {
  const faults = checkSchema(value);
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

function findReferenceFaults(schema: SchemaObject): SchemaFault[] {
  const places = new Map<string, (string | number)[]>();
  visitSchemas(schema, ({ $ref }, at) => {
    if ($ref !== undefined) places.set($ref, at);
  });
  if (places.size === 0) return [];
  try {
    const modern = modernise(schema);
    const looping = Object.keys(modern.$defs ?? {}).find((name) =>
      refersToItself(refTo(name), modern),
    );
    if (looping === undefined) return [];
    const message = `"${looping}" refers to itself before describing any part of a value, so checking it would never end.`;
    return [{ at: [], message, remedy: "Put the reference inside a property or an array." }];
  } catch (error) {
    if (error instanceof URIError) {
      return [
        { at: [], message: "A reference holds a broken % escape.", remedy: "Write % as %25." },
      ];
    }
    if (!(error instanceof DanglingRef)) throw error;
    const remedy = "Use the schema itself, Type.Recursive or Type.Module. Nothing is fetched.";
    return [{ at: places.get(error.ref) ?? [], message: error.message, remedy }];
  }
}

function refersToItself(ref: string, root: SchemaObject): boolean {
  const reached = new Set<string>();
  function reach(schema: Schema): void {
    if (typeof schema === "boolean") return;
    inPlaceSchemas(schema).forEach(reach);
    if (schema.$ref === undefined || reached.has(schema.$ref)) return;
    reached.add(schema.$ref);
    reach(refTarget(schema.$ref, root));
  }
  reach(refTarget(ref, root));
  return reached.has(ref);
}
