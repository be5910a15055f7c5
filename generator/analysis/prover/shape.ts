// Schemas as sets of values: a term is a union of shapes, and a shape has one JSON type.
import { isRecord, type Json } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { declaredTypes, listedBy } from "../../../runtime/schema/keywords.js";

export const KINDS = ["string", "number", "boolean", "object", "array", "null"] as const;
export type Kind = (typeof KINDS)[number];

/** The values that fit every schema here, using only the fields that those in `declared` declare. */
export type Term = { declared: Schema[]; plain: Schema[] };

/** The values of one kind that fit every part and nothing that is excluded. */
export type Shape = {
  kind: Kind;
  /** Only their own keywords count: their references, unions and conditions are spelled out. */
  parts: SchemaObject[];
  /** How many of the first parts come from a term's `declared`. */
  declaring: number;
  /** The part, if any, that was added to keep undeclared fields out. */
  closing?: SchemaObject;
  /** Other branches of the union that a call may fit too. `closing` allows their fields as well. */
  overlapping?: Shape[];
  excluded: Schema[];
  /** Constraints that hold too, but are not reasoned about. */
  opaque: SchemaObject[];
};

type Sized = "Length" | "Items" | "Properties";

export type Bounds = { least: number; most: number };

export const NOTHING: Term = { declared: [], plain: [false] };

export function termOf(...plain: Schema[]): Term {
  return { declared: [], plain };
}

export function schemasOf({ declared, plain }: Term): Schema[] {
  return [...declared, ...plain];
}

/** The term made of what each of a shape's parts says about one child. */
export function childTerm(shape: Shape, pick: (part: SchemaObject) => Schema[]): Term {
  const term: Term = { declared: [], plain: [] };
  shape.parts.forEach((part, index) => {
    const into = index < shape.declaring ? term.declared : term.plain;
    for (const child of pick(part)) if (child !== true) into.push(child);
  });
  return term;
}

/** The shape as a validator sees it, undeclared fields included. */
export function opened(shape: Shape): Shape {
  if (shape.declaring === 0) return shape;
  const parts = shape.parts.filter((part) => part !== shape.closing);
  return { ...shape, parts, declaring: 0, closing: undefined, overlapping: undefined };
}

export function kindOf(value: Json): Kind {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  if (isRecord(value)) return "object";
  if (typeof value === "string") return "string";
  return typeof value === "number" ? "number" : "boolean";
}

export function allowsKind(node: SchemaObject, kind: Kind): boolean {
  const typed = declaredTypes(node)?.some(
    (type) => (type === "integer" ? "number" : type) === kind,
  );
  return typed !== false && listedBy(node)?.some((value) => kindOf(value) === kind) !== false;
}

export function isContainer({ kind }: Shape): boolean {
  return kind === "object" || kind === "array";
}

/** Whether an `enum` or `const` names the shape's values. */
export function isListed(shape: Shape): boolean {
  return shape.parts.some((part) => listedBy(part) !== undefined);
}

export function patternsOf({ parts }: Shape): string[] {
  return parts.flatMap(({ pattern }) => pattern ?? []);
}

/** The keywords that bound the size of each kind that has one. */
export function sizeKeywords(kind: Kind): [`min${Sized}`, `max${Sized}`] | undefined {
  if (kind === "string") return ["minLength", "maxLength"];
  if (kind === "array") return ["minItems", "maxItems"];
  return kind === "object" ? ["minProperties", "maxProperties"] : undefined;
}

/** How many characters, items or fields the shape's keywords allow. */
export function sizeOf({ kind, parts }: Shape): Bounds {
  const keywords = sizeKeywords(kind);
  if (keywords === undefined) return { least: 0, most: Infinity };
  const [min, max] = keywords;
  return {
    least: Math.max(0, ...parts.map((part) => part[min] ?? 0)),
    most: Math.min(...parts.map((part) => part[max] ?? Infinity)),
  };
}

/** Memoises by shape, since a union asks the same of a shape once for each other branch. */
export function perShape<T>(compute: (shape: Shape) => T): (shape: Shape) => T {
  const known = new WeakMap<Shape, T>();
  return (shape) => {
    const answer = known.get(shape) ?? compute(shape);
    known.set(shape, answer);
    return answer;
  };
}

export function distinct<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}
