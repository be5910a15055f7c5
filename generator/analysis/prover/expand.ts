// Spells out references, unions and conditions as a union of shapes.
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { refTarget } from "../../../runtime/schema/refs.js";
import { allowsKind, type Shape } from "./shape.js";

/** Unions side by side multiply. One that would give more shapes of a kind than this stays opaque. */
const MOST_COMBINATIONS = 32;
const MOST_NODES = 20_000;

/** One way to satisfy a union or a condition. */
type Choice = { all: Schema[]; none: Schema[] };
type Disjunction = { source: SchemaObject; choices: Choice[] };

/** The values of `start` that also fit every one of `schemas`. */
export function expand(start: Shape[], schemas: Schema[], root: SchemaObject): Shape[] {
  let visited = 0;

  function narrow(shapes: Shape[], schema: Schema): Shape[] {
    if (typeof schema === "boolean") return schema ? shapes : [];
    const left = shapes.filter(({ kind }) => allowsKind(schema, kind));
    if (left.every(({ parts }) => parts.includes(schema))) return left;
    visited += 1;
    if (visited > MOST_NODES) return left.map((shape) => withOpaque(shape, schema));
    const referred = schema.$ref === undefined ? [] : [refTarget(schema.$ref, root)];
    const joined = left.map((shape) => withPart(shape, schema));
    const merged = [...referred, ...(schema.allOf ?? [])].reduce(narrow, joined);
    return disjunctionsOf(schema).reduce(distribute, merged);
  }

  function distribute(shapes: Shape[], { source, choices }: Disjunction): Shape[] {
    const ways = shapes.length / new Set(shapes.map(({ kind }) => kind)).size;
    if (ways > 1 && ways * choices.length > MOST_COMBINATIONS) {
      return shapes.map((shape) => withOpaque(shape, source));
    }
    return choices.flatMap(({ all, none }) =>
      all
        .reduce(narrow, shapes)
        .map((shape) => ({ ...shape, excluded: [...shape.excluded, ...none] })),
    );
  }

  return schemas.reduce(narrow, start);
}

function withPart(shape: Shape, node: SchemaObject): Shape {
  const excluded = node.not === undefined ? shape.excluded : [...shape.excluded, node.not];
  const joined = { ...shape, parts: [...shape.parts, node], excluded };
  const unevaluated =
    (shape.kind === "object" && node.unevaluatedProperties !== undefined) ||
    (shape.kind === "array" && node.unevaluatedItems !== undefined);
  return unevaluated ? withOpaque(joined, node) : joined;
}

function withOpaque(shape: Shape, node: SchemaObject): Shape {
  return { ...shape, opaque: [...shape.opaque, node] };
}

function disjunctionsOf(node: SchemaObject): Disjunction[] {
  const { anyOf, oneOf, if: condition, then: whenMet = true, else: otherwise = true } = node;
  const disjunctions: Disjunction[] = [];
  if (anyOf !== undefined) {
    disjunctions.push({
      source: { anyOf },
      choices: anyOf.map((branch) => ({ all: [branch], none: [] })),
    });
  }
  if (oneOf !== undefined) {
    const choices = oneOf.map((branch, index) => ({
      all: [branch],
      none: oneOf.toSpliced(index, 1),
    }));
    disjunctions.push({ source: { oneOf }, choices });
  }
  if (condition !== undefined) disjunctions.push(conditional(condition, whenMet, otherwise));
  for (const [name, dependent] of Object.entries(node.dependentSchemas ?? {})) {
    disjunctions.push(conditional({ type: "object", required: [name] }, dependent, true));
  }
  return disjunctions;
}

function conditional(condition: Schema, whenMet: Schema, otherwise: Schema): Disjunction {
  return {
    source: { anyOf: [{ allOf: [condition, whenMet] }, { not: condition, allOf: [otherwise] }] },
    choices: [
      { all: [condition, whenMet], none: [] },
      { all: [otherwise], none: [condition] },
    ],
  };
}
