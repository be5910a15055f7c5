import { canonicalJson, sameJson, type Json } from "../../../runtime/core/json.js";
import { formatPath, type Path } from "../../../runtime/core/path.js";
import { dereference } from "../../../runtime/schema/refs.js";
import { visitSchemas } from "../../../runtime/schema/walk.js";
import { holding, type Key } from "../prover/children.js";
import { isListed, type Shape, type Term } from "../prover/shape.js";
import type { Space } from "../prover/space.js";
import { arrayCandidates, objectCandidates } from "./containers.js";
import { numberCandidates } from "./numbers.js";
import { textCandidates } from "./text.js";

/** Where a value is wanted. */
export type Position = {
  path: Path;
  /** How many levels down optional fields and items are still filled in. */
  fill: number;
  /** The terms being built around this one, to notice recursion. */
  within: string[];
};

/** A step down from an object or an array. */
export type Descent = { shape: Shape; key: Key };

type Values = Generator<Json, void, undefined>;

/** After FULL_TRIES candidates, a value gets no more optional fields. After MOST_TRIES, it is given up. */
const FULL_TRIES = 1000;
const MOST_TRIES = 10_000;
const MOST_DEPTH = 48;

export function positionAt(path: Path, fill = 0): Position {
  return { path, fill, within: [] };
}

/** Makes values that fit. Each place gets values of its own, so that swapped fields show. */
export class Builder {
  readonly #places = new Map<string, Map<string, number>>();
  #tries = 0;

  constructor(readonly space: Space) {}

  /** Renews the allowance of work. */
  refresh(): this {
    this.#tries = 0;
    return this;
  }

  get hasRoom(): boolean {
    return this.#tries < FULL_TRIES;
  }

  /** Distinct values of a term, branch by branch. A recursive one is entered twice at most. */
  *ofTerm(term: Term, position: Position): Values {
    const key = this.space.key(term);
    const entered = position.within.filter((outer) => outer === key).length;
    if (entered > 2 || position.within.length > MOST_DEPTH) return;
    const inner = {
      ...position,
      fill: entered > 0 ? 0 : position.fill,
      within: [...position.within, key],
    };
    const rank = ({ kind }: Shape): number => {
      if (kind === "null") return entered > 0 ? 0 : 2;
      return kind === "object" && entered > 0 ? 1 : 0;
    };
    for (const shape of this.space.shapes(term).toSorted((a, b) => rank(a) - rank(b))) {
      // A third entry is counted twice, so that a branch which ends the recursion is preferred.
      yield* this.ofShape(
        shape,
        entered > 1 ? { ...inner, within: [...inner.within, key] } : inner,
      );
    }
  }

  *ofShape(shape: Shape, position: Position): Values {
    this.#tries += 1;
    if (this.#tries > MOST_TRIES) return;
    const seen = new Set<string>();
    const usual = shape.parts.find((part) => part.default !== undefined)?.default;
    let usualFits = false;
    for (const value of this.#candidates(shape, position)) {
      this.#tries += 1;
      if (this.#tries > MOST_TRIES) return;
      const text = canonicalJson(value);
      if (seen.has(text) || (typeof value === "number" && !Number.isFinite(value))) continue;
      seen.add(text);
      if (!this.space.admits(shape, value)) continue;
      // The default goes last, since a field that was lost would come back with that very value.
      if (typeof value !== "object" && sameJson(value, usual)) usualFits = true;
      else yield value;
    }
    if (usual !== undefined && (usualFits || this.space.admits(shape, usual))) yield usual;
  }

  /** The smallest whole values that hold `value` at the end of `trail`. */
  *around(trail: Descent[], value: Json): Values {
    const last = trail.at(-1);
    if (last === undefined) {
      yield value;
      return;
    }
    const outer = trail.slice(0, -1);
    const position = positionAt(outer.map(({ key }) => key));
    for (const shape of this.space.refine(last.shape, holding(last.key, { const: value }))) {
      for (const holder of this.ofShape(shape, position)) yield* this.around(outer, holder);
    }
  }

  *#candidates(shape: Shape, position: Position): Values {
    const label = formatPath(position.path) || "value";
    if (isListed(shape) || shape.kind === "boolean" || shape.kind === "null") {
      const members = this.space.members(shape) ?? [];
      const turn = this.#count(canonicalJson(members), label) % members.length;
      yield* [...members.slice(turn), ...members.slice(0, turn)];
      return;
    }
    if (shape.kind === "object") yield* objectCandidates(this, shape, position);
    else if (shape.kind === "array") yield* arrayCandidates(this, shape, position);
    else {
      const count = this.#count(shape.kind, label);
      const marks = this.#boundaries(shape);
      yield* shape.kind === "number"
        ? numberCandidates(shape, count, marks)
        : textCandidates(shape, label, count, marks);
    }
    for (const { examples } of shape.parts) if (Array.isArray(examples)) yield* examples;
  }

  /** Numbers the places that ask for one sort of value, so that each gets a different one. */
  #count(sort: string, label: string): number {
    const places = this.#places.get(sort) ?? new Map<string, number>();
    const count = places.get(label) ?? places.size;
    this.#places.set(sort, places.set(label, count));
    return count;
  }

  /** The numbers on either side of the bounds in what a shape excludes, which often escape the exclusion. */
  #boundaries({ excluded }: Shape): number[] {
    const marks: number[] = [];
    for (const schema of excluded) {
      visitSchemas(dereference(schema, this.space.root), (node) => {
        for (const bound of Object.values(node))
          if (typeof bound === "number") marks.push(bound - 1, bound + 1);
      });
    }
    return marks;
  }
}
