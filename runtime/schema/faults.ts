import { isRecord, own, sameJson, type Json } from "../core/json.js";
import type { Path } from "../core/path.js";
import type { Schema, SchemaObject } from "../core/schema-types.js";
import { declaredTypes, hasType, isListed } from "./keywords.js";
import {
  compilePattern,
  fitsFormat,
  hasUniqueItems,
  isMultipleOf,
  textLength,
} from "./primitives.js";
import { dereference, refTarget } from "./refs.js";
import { fieldSchemas, schemaOfItem } from "./view/members.js";
import { partsOf, unionKeywords } from "./view/parts.js";
import { Union } from "./view/union.js";
import { isSchema } from "./walk.js";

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

/** Reports the faults under an `anyOf` or a `oneOf`, in place of the one fault that it gives by default. */
type UnionFaults = (
  schema: SchemaObject,
  keyword: "anyOf" | "oneOf",
  value: unknown,
  path: Path,
) => Iterable<Fault>;

/** Why `value` does not fit a part of a modern schema, lazily, so that taking a few is cheap. */
export function findFaults(schema: Schema, value: unknown, root: SchemaObject): Faults {
  return new Interpreter(root).faults(schema, value, []);
}

/** Without `remembers` it follows as many references as ajv would, for a caller that counts them. */
export function fits(
  schema: Schema,
  value: unknown,
  root: SchemaObject,
  remembers = true,
): boolean {
  if (plainlyFits(schema, value)) return true;
  return new Interpreter(root, undefined, remembers).faults(schema, value, []).next().done === true;
}

/**
 * Precompiled ajv validators give the verdict on a call. This explains it, and answers questions
 * about sub-schemas without compiling anything. It remembers its verdicts, which keeps recursive
 * schemas linear, so make a new one for each value.
 */
export class Interpreter {
  #verdicts: Map<Schema, Map<unknown, boolean>> | undefined;
  /** Gives the verdicts, which `unionFaults` must not change. */
  readonly #plain: Interpreter;

  constructor(
    private readonly root: SchemaObject,
    private readonly unionFaults?: UnionFaults,
    private readonly remembers = true,
  ) {
    this.#plain = unionFaults === undefined ? this : new Interpreter(root);
  }

  *faults(schema: Schema, value: unknown, path: Path): Faults {
    if (typeof schema === "boolean") {
      if (!schema) yield { path, keyword: "false", schema: {}, value };
      return;
    }
    const failed = failedKeyword(schema, value);
    if (failed !== undefined) yield { path, keyword: failed, schema, value };
    // Going on would run patterns over text that is too long, or report the fields of a wrong type.
    if (failed !== undefined && failed !== "minProperties") return;
    let isValid = true;
    for (const fault of this.#innerFaults(schema, value, path)) {
      isValid = false;
      yield fault;
    }
    // A branch that fails evaluates nothing, and its fields would be blamed in place of the cause.
    if (isValid) yield* this.#unevaluatedFaults(schema, value, path);
  }

  #fits(schema: Schema, value: unknown): boolean {
    if (typeof schema === "boolean") return schema;
    if (this.#plain !== this) return this.#plain.#fits(schema, value);
    this.#verdicts ??= new Map();
    const known = this.#verdicts.get(schema) ?? new Map<unknown, boolean>();
    this.#verdicts.set(schema, known);
    const verdict = known.get(value) ?? this.faults(schema, value, []).next().done === true;
    if (this.remembers) known.set(value, verdict);
    return verdict;
  }

  *#innerFaults(schema: SchemaObject, value: unknown, path: Path): Faults {
    if (Array.isArray(value)) yield* this.#itemFaults(schema, value, path);
    else if (isRecord(value)) yield* this.#fieldFaults(schema, value, path);
    if (!hasParts(schema)) return;
    const accepts = (part: Schema): boolean => this.#fits(part, value);
    const target = schema.$ref === undefined ? true : refTarget(schema.$ref, this.root);
    if (!this.remembers || !accepts(target)) yield* this.faults(target, value, path);
    for (const part of schema.allOf ?? []) yield* this.faults(part, value, path);
    for (const keyword of unionKeywords(schema)) {
      if (this.unionFaults) yield* this.unionFaults(schema, keyword, value, path);
      else if (!this.#fitsUnion(schema, keyword, value)) yield { path, keyword, schema, value };
    }
    if (schema.not !== undefined && accepts(schema.not))
      yield { path, keyword: "not", schema, value };
    if (schema.if !== undefined) {
      yield* this.faults((accepts(schema.if) ? schema.then : schema.else) ?? true, value, path);
    }
  }

  #fitsUnion(schema: SchemaObject, keyword: "anyOf" | "oneOf", value: unknown): boolean {
    const accepts = (branch: Schema): boolean => this.#fits(branch, value);
    const branches = this.remembers
      ? Union.of(schema, keyword, this.root)
          .candidates(value)
          .map((branch) => branch.schema)
      : (schema[keyword] ?? []);
    return keyword === "anyOf" ? branches.some(accepts) : branches.filter(accepts).length === 1;
  }

  *#itemFaults(schema: SchemaObject, value: unknown[], path: Path): Faults {
    for (const [index, item] of value.entries()) {
      const expected = schemaOfItem(schema, index);
      if (!plainlyFits(expected, item)) yield* this.faults(expected, item, [...path, index]);
    }
    const { contains, minContains = 1, maxContains = Infinity } = schema;
    if (contains === undefined) return;
    const count = value.filter((item) => this.#fits(contains, item)).length;
    if (count < minContains || count > maxContains)
      yield { path, keyword: "contains", schema, value };
  }

  *#fieldFaults(schema: SchemaObject, value: Record<string, unknown>, path: Path): Faults {
    const fault = (keyword: string, name: string): Fault => {
      return { path: [...path, name], keyword, schema, value: own(value, name) };
    };
    const missing = (names: string[] = []): string[] =>
      names.filter((name) => own(value, name) === undefined);

    for (const name of missing(schema.required)) yield fault("required", name);
    for (const [name, field] of Object.entries(value)) {
      if (field === undefined) continue;
      if (!this.#fits(schema.propertyNames ?? true, name)) yield fault("propertyNames", name);
      const expected = fieldSchemas(schema, name);
      if (expected.length === 0) {
        if (schema.additionalProperties === false) yield fault("additionalProperties", name);
        else expected.push(schema.additionalProperties ?? true);
      }
      for (const part of expected)
        if (!plainlyFits(part, field)) yield* this.faults(part, field, [...path, name]);
      if ((schema.dependentRequired ?? schema.dependentSchemas) === undefined) continue;
      for (const needed of missing(own(schema.dependentRequired, name))) {
        yield fault("dependentRequired", needed);
      }
      yield* this.faults(own(schema.dependentSchemas, name) ?? true, value, path);
    }
  }

  *#unevaluatedFaults(schema: SchemaObject, value: unknown, path: Path): Faults {
    const keyword = Array.isArray(value) ? "unevaluatedItems" : "unevaluatedProperties";
    const rest = schema[keyword];
    if (rest === undefined || typeof value !== "object" || value === null) return;
    const parts = partsOf([schema], this.root, (part) => this.#appliedParts(part, value));
    if (parts.some((part) => part !== schema && part[keyword] !== undefined)) return;
    for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (member === undefined || parts.some((part) => this.#evaluates(part, key, member)))
        continue;
      if (rest === false) yield { path: [...path, key], keyword, schema, value: member };
      else yield* this.faults(rest, member, [...path, key]);
    }
  }

  /** The parts, branches and conditions of `schema` that hold for a valid `value`. */
  #appliedParts(schema: SchemaObject, value: object): Schema[] {
    const { allOf = [], anyOf = [], oneOf = [], if: condition, dependentSchemas = {} } = schema;
    const isMet = condition !== undefined && this.#fits(condition, value);
    const conditional = isMet ? [condition, schema.then] : [condition === undefined || schema.else];
    const dependent = Object.entries(dependentSchemas).map(
      ([name, part]) => !(isRecord(value) && Object.hasOwn(value, name)) || part,
    );
    const branches = [...anyOf, ...oneOf].filter((branch) => this.#fits(branch, value));
    return [...allOf, ...branches, ...conditional, ...dependent].filter(isSchema);
  }

  #evaluates(part: SchemaObject, key: string | number, member: unknown): boolean {
    if (typeof key === "string") {
      return part.additionalProperties !== undefined || fieldSchemas(part, key).length > 0;
    }
    const isDescribed = (part.prefixItems?.[key] ?? part.items) !== undefined;
    return isDescribed || this.#fits(part.contains ?? false, member);
  }
}

/** Settles most values with no generator. Where it says no, the value may still fit. */
function plainlyFits(schema: Schema, value: unknown): boolean {
  if (typeof schema === "boolean") return schema;
  const isScalar = typeof value !== "object" || value === null;
  return isScalar && !hasParts(schema) && failedKeyword(schema, value) === undefined;
}

function hasParts({ $ref, allOf, anyOf, oneOf, not, if: condition }: SchemaObject): boolean {
  return ($ref ?? allOf ?? anyOf ?? oneOf ?? not ?? condition) !== undefined;
}

function failedKeyword(schema: SchemaObject, value: unknown): string | undefined {
  if (schema.const !== undefined && !sameJson(schema.const, value)) return "const";
  if (schema.enum !== undefined && !isListed(schema.enum, value)) return "enum";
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
    const { minProperties: least, maxProperties: most } = schema;
    if (least !== undefined && Object.keys(value).length < least) return "minProperties";
    if (most !== undefined && Object.keys(value).length > most) return "maxProperties";
  }
  return schema.format !== undefined && !fitsFormat(value, schema.format) ? "format" : undefined;
}

/** A schema's `default`, unless the schema itself refuses it: such a default is never filled in. */
export function usableDefault(schema: Schema, root: SchemaObject): Json | undefined {
  const declared = declaredDefault(schema, root);
  return declared !== undefined && fits(schema, declared, root) ? declared : undefined;
}

/** The outermost counts. A field that is made nullable has its default inside a branch. */
function declaredDefault(
  schema: Schema,
  root: SchemaObject,
  known = new Map<Schema, Json | undefined>(),
): Json | undefined {
  const { default: outer, allOf = [], anyOf = [], oneOf = [] } = dereference(schema, root);
  if (outer !== undefined) return outer;
  const within = (parts: Schema[]): Json[] =>
    parts
      .map((part) => {
        if (!known.has(part))
          known.set(part, undefined).set(part, declaredDefault(part, root, known));
        return known.get(part);
      })
      .filter((value) => value !== undefined);
  const [shared] = within(allOf);
  if (shared !== undefined) return shared;
  const [first, ...others] = within([...anyOf, ...oneOf]);
  return others.every((other) => sameJson(other, first)) ? first : undefined;
}
