import { isRecord, own } from "../../runtime/core/json.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { visitSchemas } from "../../runtime/schema/walk.js";
import { standardOf } from "./standard.js";

/** What is wrong at one place in a schema or a value. */
export type SchemaFault = { at: (string | number)[]; message: string; remedy: string };

/** Of objects and arrays in the JSON, so a field's schema is two levels below its object's. */
export const MAX_SCHEMA_DEPTH = 200;

export const TOO_DEEP: Omit<SchemaFault, "at"> = {
  message: `It is nested more than ${MAX_SCHEMA_DEPTH} levels deep, the limit for a schema.`,
  remedy: "Flatten it.",
};

export const NESTED_LIBRARY: Omit<SchemaFault, "at"> = {
  message: "This is a schema of another library than the one around it.",
  remedy:
    "Write the whole schema in one library. Bare fields need its object around them, such as z.object({ ... }).",
};

const LEAVE_OUT = "Leave it out: only JSON travels to and from a model.";

/** By the `type` that TypeBox writes for them. */
const JSON_ALTERNATIVES: Record<string, string> = {
  Date: 'Use Type.String({ format: "date-time" }).',
  RegExp: 'Use Type.String({ pattern: "..." }).',
  bigint: 'Use Type.Integer(), or Type.String({ pattern: "^-?[0-9]+$" }) beyond 2^53.',
  Uint8Array: 'Use Type.String({ contentEncoding: "base64" }).',
  undefined: "Use Type.Optional(...) for a field that may be absent, or Type.Null().",
  void: "Use Type.Null(), or leave the schema out.",
  symbol: "Use Type.String().",
  Function: LEAVE_OUT,
  Constructor: LEAVE_OUT,
  Promise: "Use the schema of the resolved value.",
  Iterator: "Use Type.Array(...).",
  AsyncIterator: "Use Type.Array(...).",
};

const HOLDS_SCHEMA =
  /^(items|contains|not|if|then|else|propertyNames|contentSchema|(additional|unevaluated)(Items|Properties)|x-.*)$/;

export const KIND = Symbol.for("TypeBox.Kind");
const TRANSFORM = Symbol.for("TypeBox.Transform");

/** TypeBox types that are not JSON Schema, or whose meaning would be lost on the way to JSON. */
export function findNonJsonTypes(schema: SchemaObject): SchemaFault[] {
  const faults: SchemaFault[] = [];
  visitSchemas(schema, (node, at) => {
    const remedy = typeof node.type === "string" ? own(JSON_ALTERNATIVES, node.type) : undefined;
    if (remedy !== undefined) {
      faults.push({ at, message: `${String(node.type)} is not a JSON type.`, remedy });
    } else if (TRANSFORM in node) {
      faults.push({
        at,
        message: "A Type.Transform is not JSON, and would never run.",
        remedy: "Declare the JSON type alone, and convert the value in the handler.",
      });
    } else if (isForeign(node, schema)) {
      faults.push({ at, ...NESTED_LIBRARY });
    } else if (holdsBareFields(node)) {
      faults.push({
        at,
        message: "These are fields with no object around them, so any value would pass.",
        remedy: "Wrap them: Type.Object({ ... }).",
      });
    }
    for (const [name, field] of Object.entries(node.properties ?? {})) {
      if (field !== undefined || !Array.isArray(node.required) || !node.required.includes(name))
        continue;
      faults.push({
        at: [...at, "properties", name],
        message: "The field's schema is undefined.",
        remedy: "Give it one, and check for a circular import.",
      });
    }
  });
  return faults;
}

/**
 * What is left of another library's schema, whose meaning would be lost here: a Zod schema that a
 * TypeBox builder has copied, or TypeBox 1's hidden code and its mark on an optional field.
 */
function isForeign(node: SchemaObject, root: SchemaObject): boolean {
  if (isRecord(node.def) && node.type !== undefined && node.def.type === node.type) return true;
  return "~refine" in node || "~codec" in node || ("~optional" in node && KIND in root);
}

/** `{ query: Type.String() }`, as some SDKs take it: TypeBox schemas where no keyword wants one. */
function holdsBareFields(node: SchemaObject): boolean {
  return (
    !(KIND in node) &&
    node.type !== "object" &&
    Object.entries(node).some(
      ([key, value]) =>
        isRecord(value) && (KIND in value || "~kind" in value) && !HOLDS_SCHEMA.test(key),
    )
  );
}

/**
 * Places that `JSON.stringify` would change or fail on. A field that is `undefined` is absent. A value
 * that is too deep, or whose text is longer than `maxLength`, has that one fault and is read no further.
 */
export function findNonJsonValues(value: unknown, maxLength = Infinity): SchemaFault[] {
  const faults: SchemaFault[] = [];
  const ancestors = new Set<unknown>();
  const at: (string | number)[] = [];
  let length = 0;
  let pastLimit: SchemaFault | undefined;
  const fault = (message: string, remedy: string): void => {
    faults.push({ at: [...at], message, remedy });
  };

  function visit(part: unknown): void {
    const isScalar =
      part === null || ["string", "boolean"].includes(typeof part) || Number.isFinite(part);
    length += isScalar ? JSON.stringify(part).length : 1;
    if (length > maxLength) pastLimit = tooLong(maxLength);
    if (isScalar) return;
    if (standardOf(part) !== undefined) return fault(NESTED_LIBRARY.message, NESTED_LIBRARY.remedy);
    if (!Array.isArray(part) && !isPlainObject(part)) return fault(...explain(part));
    if (ancestors.has(part)) return fault("It contains itself.", "Use Type.Recursive.");
    if (at.length > MAX_SCHEMA_DEPTH) pastLimit = { at: at.slice(0, 6), ...TOO_DEEP };
    ancestors.add(part);
    for (const [key, child] of Array.isArray(part) ? part.entries() : Object.entries(part)) {
      if (pastLimit !== undefined) return;
      if (child === undefined && typeof key === "string") continue;
      // A key has its quotes and a colon, and each member a comma or the closing bracket.
      length += typeof key === "string" ? key.length + 4 : 1;
      at.push(key);
      visit(child);
      at.pop();
    }
    ancestors.delete(part);
  }

  visit(value);
  return pastLimit === undefined ? faults : [pastLimit];
}

function tooLong(maxLength: number): SchemaFault {
  return {
    at: [],
    message: `As JSON it is longer than the limit of ${maxLength} characters.`,
    remedy: "Split the tool, or put a part that is repeated in $defs and refer to it.",
  };
}

function isPlainObject(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && [null, Object.prototype].includes(Object.getPrototypeOf(value));
}

function explain(value: unknown): [message: string, remedy: string] {
  const name =
    value instanceof Object
      ? `A ${value.constructor.name}`
      : `The ${typeof value} ${String(value)}`;
  return [
    `${name} is not a JSON value.`,
    "Use a string, finite number, boolean, null, array or plain object.",
  ];
}
