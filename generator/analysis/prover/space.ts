import { compareText, type Json } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { fits } from "../../../runtime/schema/faults.js";
import { listedBy } from "../../../runtime/schema/keywords.js";
import { mapSubschemas, withoutKeywords } from "../../../runtime/schema/walk.js";
import { closeShapes } from "./declared.js";
import { expand } from "./expand.js";
import { numbersIn, rangeOf } from "./numbers.js";
import { distinct, kindOf, KINDS, sizeOf, type Shape, type Term } from "./shape.js";

const SPELLED_OUT = ["$ref", "allOf", "anyOf", "oneOf", "not", "if", "dependentSchemas"];
const EVERYTHING: Shape[] = KINDS.map((kind) => ({
  kind,
  parts: [],
  declaring: 0,
  excluded: [],
  opaque: [],
}));
const FEW_NUMBERS = 16;

class OutOfLookups extends Error {}

/** Turns terms into shapes, under one set of definitions, and remembers the answers. */
export class Space {
  readonly #idsByText = new Map<string, number>();
  readonly #ids = new Map<Schema, number>();
  readonly #shapes = new Map<string, Shape[]>();
  readonly #ownKeywords = new WeakMap<SchemaObject, SchemaObject>();
  readonly #listed = new WeakMap<Shape, Json[]>();
  /** The root, with each reference followed counted as a lookup, so that `attempt` can stop a slow `fits`. */
  readonly #countedRoot: SchemaObject;
  #lookups = 0;
  #ceiling = Infinity;

  constructor(readonly root: SchemaObject) {
    const definitions = (): SchemaObject["$defs"] => {
      this.#count();
      return root.$defs;
    };
    this.#countedRoot = {
      get $defs() {
        return definitions();
      },
    };
  }

  /** The number of calls made to it. Proofs, walks and searches all make them, so it measures their work. */
  get lookups(): number {
    return this.#lookups;
  }

  /** Breaks off `search`, with no result, after `most` lookups. */
  attempt<T>(most: number, search: () => T): T | undefined {
    this.#ceiling = this.#lookups + most;
    try {
      return search();
    } catch (error) {
      if (error instanceof OutOfLookups) return undefined;
      throw error;
    } finally {
      this.#ceiling = Infinity;
    }
  }

  /** Equal for schemas that are spelled alike. */
  id(schema: Schema): number {
    let id = this.#ids.get(schema);
    if (id === undefined) {
      const text = typeof schema === "boolean" ? String(schema) : this.#spelling(schema);
      id = this.#idsByText.get(text) ?? this.#idsByText.size;
      this.#idsByText.set(text, id);
      this.#ids.set(schema, id);
    }
    return id;
  }

  key({ declared, plain }: Term, idOf = (schema: Schema): number => this.id(schema)): string {
    this.#count();
    return `${listIds(declared, idOf)}/${listIds(plain, idOf)}`;
  }

  /** The shapes whose union is the term. Some of them may hold no value. */
  shapes(term: Term): Shape[] {
    const key = this.key(term);
    let shapes = this.#shapes.get(key);
    if (shapes === undefined) {
      shapes =
        term.plain.length === 0
          ? closeShapes(this, expand(EVERYTHING, term.declared, this.root))
          : expand(this.shapes({ ...term, plain: [] }), term.plain, this.root);
      this.#shapes.set(key, shapes);
    }
    return shapes;
  }

  refine(shape: Shape, schema: Schema): Shape[] {
    this.#count();
    return expand([shape], [schema], this.root);
  }

  fits(schema: Schema, value: Json): boolean {
    return fits(schema, value, this.#countedRoot, false);
  }

  admits(shape: Shape, value: Json): boolean {
    return (
      kindOf(value) === shape.kind &&
      shape.parts.every((part) => this.fits(this.#withoutApplicators(part), value)) &&
      shape.opaque.every((node) => this.fits(node, value)) &&
      !shape.excluded.some((schema) => this.fits(schema, value))
    );
  }

  /** Every value of a shape, if it lists them or has few. A range counts up to `limit` numbers. */
  members(shape: Shape, limit = FEW_NUMBERS): Json[] | undefined {
    const known = this.#listed.get(shape);
    if (known !== undefined) return known;
    const members = possibleMembers(shape, Math.max(limit, FEW_NUMBERS))?.filter((value) =>
      this.admits(shape, value),
    );
    if (members !== undefined) this.#listed.set(shape, members);
    return members;
  }

  /** Every value of a term, if each of its shapes has few. */
  termMembers(term: Term): Json[] | undefined {
    const lists = this.shapes(term).map((shape) => this.members(shape));
    return lists.every((list) => list !== undefined) ? lists.flat() : undefined;
  }

  #count(): void {
    this.#lookups += 1;
    if (this.#lookups > this.#ceiling) throw new OutOfLookups();
  }

  /** The order of keywords does not count. */
  #spelling(schema: SchemaObject): string {
    const flat = mapSubschemas(schema, (child) => ({ id: this.id(child) }));
    return JSON.stringify(Object.entries(flat).toSorted(([a], [b]) => compareText(a, b)));
  }

  #withoutApplicators(part: SchemaObject): SchemaObject {
    const bare = this.#ownKeywords.get(part) ?? withoutKeywords(part, ...SPELLED_OUT);
    this.#ownKeywords.set(part, bare);
    return bare;
  }
}

function listIds(schemas: Schema[], idOf: (schema: Schema) => number): string {
  return (schemas.length < 2 ? schemas.map(idOf) : distinct(schemas.map(idOf))).join();
}

function possibleMembers(shape: Shape, limit: number): Json[] | undefined {
  const listed = shape.parts.map(listedBy).findLast((values) => values !== undefined);
  if (listed !== undefined) return listed;
  if (shape.kind === "null") return [null];
  if (shape.kind === "boolean") return [true, false];
  if (shape.kind === "number") return numbersIn(rangeOf(shape), limit);
  if (sizeOf(shape).most > 0) return undefined;
  return ["", [], {}];
}
