import { isRecord, own, sameJson, type Json } from "../core/json.js";
import type { Path } from "../core/path.js";
import type { JsonType, Schema, SchemaObject } from "../core/schema-types.js";
import { declaredTypes } from "./keywords.js";
import {
  compilePattern,
  fitsFormat,
  hasUniqueItems,
  isMultipleOf,
  textLength,
} from "./primitives.js";
import { dereference, refTarget } from "./refs.js";

/** One reason why a value does not fit. */
export type Fault = {
  /** The value at fault; for a missing or unwanted field, that field. */
  path: Path;
  /** The keyword that failed, or `"false"` for the schema `false`. */
  keyword: string;
  /** The schema that holds the keyword. */
  schema: SchemaObject;
  /** What stands at `path`; `undefined` for a missing field. */
  value: unknown;
};

type Faults = Generator<Fault, void, undefined>;

/**
 * Why `value` does not fit a part of a modern schema, lazily, so that taking a few is cheap. A union
 * is one fault. Precompiled ajv validators give the verdict on a call; this explains it, and answers
 * questions about sub-schemas without compiling anything. It does not check `unevaluated*`.
 */
export function* findFaults(
  schema: Schema,
  value: unknown,
  root: SchemaObject,
  path: Path = [],
): Faults {
  if (typeof schema === "boolean") {
    if (!schema) yield { path, keyword: "false", schema: {}, value };
    return;
  }
  const failed = failedKeyword(schema, value);
  if (failed !== undefined) yield { path, keyword: failed, schema, value };
  // Going on would run patterns over text that is too long, or report the fields of a wrong type.
  if (failed !== undefined && failed !== "minProperties") return;
  if (Array.isArray(value)) yield* itemFaults(schema, value, root, path);
  else if (isRecord(value)) yield* fieldFaults(schema, value, root, path);
  yield* combinatorFaults(schema, value, root, path);
}

export function fits(schema: Schema, value: unknown, root: SchemaObject): boolean {
  return findFaults(schema, value, root).next().done === true;
}

export function hasType(value: unknown, type: JsonType): boolean {
  if (type === "null") return value === null;
  if (type === "array") return Array.isArray(value);
  if (type === "object") return isRecord(value);
  if (type === "integer") return Number.isInteger(value);
  return type === "number" ? Number.isFinite(value) : typeof value === type;
}

/** The schemas that `properties` and `patternProperties` give a field; none if it is additional. */
export function fieldSchemas(schema: SchemaObject, name: string): Schema[] {
  const declared = own(schema.properties, name);
  const matched = Object.entries(schema.patternProperties ?? {})
    .filter(([pattern]) => compilePattern(pattern).test(name))
    .map(([, field]) => field);
  return declared === undefined ? matched : [declared, ...matched];
}

function failedKeyword(schema: SchemaObject, value: unknown): string | undefined {
  if (schema.const !== undefined && !sameJson(schema.const, value)) return "const";
  if (schema.enum?.some((member) => sameJson(member, value)) === false) return "enum";
  if (declaredTypes(schema)?.some((type) => hasType(value, type)) === false) return "type";
  if (typeof value === "number") {
    if (value < (schema.minimum ?? -Infinity)) return "minimum";
    if (value > (schema.maximum ?? Infinity)) return "maximum";
    if (value <= (schema.exclusiveMinimum ?? -Infinity)) return "exclusiveMinimum";
    if (value >= (schema.exclusiveMaximum ?? Infinity)) return "exclusiveMaximum";
    if (schema.multipleOf !== undefined && !isMultipleOf(value, schema.multipleOf))
      return "multipleOf";
  } else if (typeof value === "string") {
    if (schema.minLength !== undefined && textLength(value) < schema.minLength) return "minLength";
    if (schema.maxLength !== undefined && textLength(value) > schema.maxLength) return "maxLength";
    if (schema.pattern !== undefined && !compilePattern(schema.pattern).test(value))
      return "pattern";
  } else if (Array.isArray(value)) {
    if (value.length < (schema.minItems ?? 0)) return "minItems";
    if (value.length > (schema.maxItems ?? Infinity)) return "maxItems";
    if (schema.uniqueItems === true && !hasUniqueItems(value)) return "uniqueItems";
  } else if (isRecord(value)) {
    if (Object.keys(value).length < (schema.minProperties ?? 0)) return "minProperties";
    if (Object.keys(value).length > (schema.maxProperties ?? Infinity)) return "maxProperties";
  }
  return schema.format !== undefined && !fitsFormat(value, schema.format) ? "format" : undefined;
}

function* itemFaults(
  schema: SchemaObject,
  value: unknown[],
  root: SchemaObject,
  path: Path,
): Faults {
  for (const [index, item] of value.entries()) {
    const expected = schema.prefixItems?.[index] ?? schema.items;
    if (expected === undefined) break;
    yield* findFaults(expected, item, root, [...path, index]);
  }
  const { contains, minContains = 1, maxContains = Infinity } = schema;
  if (contains === undefined) return;
  const count = value.filter((item) => fits(contains, item, root)).length;
  if (count < minContains || count > maxContains)
    yield { path, keyword: "contains", schema, value };
}

function* fieldFaults(
  schema: SchemaObject,
  value: Record<string, unknown>,
  root: SchemaObject,
  path: Path,
): Faults {
  const fault = (keyword: string, name: string): Fault => {
    return { path: [...path, name], keyword, schema, value: own(value, name) };
  };
  const missing = (names: string[] = []): string[] =>
    names.filter((name) => own(value, name) === undefined);

  for (const name of missing(schema.required)) yield fault("required", name);
  for (const [name, field] of Object.entries(value)) {
    if (field === undefined) continue;
    if (!fits(schema.propertyNames ?? true, name, root)) yield fault("propertyNames", name);
    const expected = fieldSchemas(schema, name);
    if (expected.length === 0) {
      if (schema.additionalProperties === false) yield fault("additionalProperties", name);
      else expected.push(schema.additionalProperties ?? true);
    }
    for (const part of expected) yield* findFaults(part, field, root, [...path, name]);
    for (const needed of missing(own(schema.dependentRequired, name))) {
      yield fault("dependentRequired", needed);
    }
    yield* findFaults(own(schema.dependentSchemas, name) ?? true, value, root, path);
  }
}

function* combinatorFaults(
  schema: SchemaObject,
  value: unknown,
  root: SchemaObject,
  path: Path,
): Faults {
  const accepts = (part: Schema): boolean => fits(part, value, root);
  if (schema.$ref !== undefined) yield* findFaults(refTarget(schema.$ref, root), value, root, path);
  for (const part of schema.allOf ?? []) yield* findFaults(part, value, root, path);
  if (schema.anyOf?.some(accepts) === false) yield { path, keyword: "anyOf", schema, value };
  if (schema.oneOf !== undefined && schema.oneOf.filter(accepts).length !== 1) {
    yield { path, keyword: "oneOf", schema, value };
  }
  if (schema.not !== undefined && accepts(schema.not))
    yield { path, keyword: "not", schema, value };
  if (schema.if !== undefined) {
    yield* findFaults((accepts(schema.if) ? schema.then : schema.else) ?? true, value, root, path);
  }
}

/** A schema's `default`, unless the schema itself refuses it: such a default is never filled in. */
export function usableDefault(schema: Schema, root: SchemaObject): Json | undefined {
  const declared = declaredDefault(schema, root);
  return declared !== undefined && fits(schema, declared, root) ? declared : undefined;
}

/** The outermost counts. A field that is made nullable has its default inside a branch. */
function declaredDefault(schema: Schema, root: SchemaObject): Json | undefined {
  const { default: outer, allOf = [], anyOf = [], oneOf = [] } = dereference(schema, root);
  if (outer !== undefined) return outer;
  const within = (parts: Schema[]): Json[] =>
    parts.map((part) => declaredDefault(part, root)).filter((value) => value !== undefined);
  const [shared] = within(allOf);
  if (shared !== undefined) return shared;
  const [first, ...others] = within([...anyOf, ...oneOf]);
  return others.every((other) => sameJson(other, first)) ? first : undefined;
}
