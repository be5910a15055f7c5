import { own, type Json } from "../../core/json.js";
import { EACH, valueAt, type Path } from "../../core/path.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { usableDefault } from "../faults.js";
import { isAssertion } from "../keywords.js";
import type { Matcher } from "./matcher.js";
import { hasPatterns, isClosed, schemaOfItem, schemasOfField } from "./members.js";
import { partsOf, schemasReaching, unionKeywords } from "./parts.js";
import { Union, type Branch } from "./union.js";

/** The fields of a shape in which something, such as a default, may be found. */
type Reach = {
  fields: { name: string; shape: Shape }[];
  /** Also in fields that `properties` does not name, such as the values of a map. */
  others: boolean;
};

export type Default = { name: string; value: Json };

/** What the shapes of one schema share. Equal shapes are one object, so recursion adds none. */
type Family = {
  root: SchemaObject;
  ids: Map<SchemaObject, number>;
  shapes: Map<string, Shape>;
  /** The schemas with a default at or below them, and those with an open object there. */
  defaulted: ReadonlySet<Schema>;
  open: ReadonlySet<Schema>;
};

export function shapeOf(root: SchemaObject): Shape {
  const defaulted = schemasReaching(root, ({ properties = {} }) =>
    Object.values(properties).some((field) => usableDefault(field, root) !== undefined),
  );
  const open = schemasReaching(root, (node) => node.properties !== undefined && !isClosed(node));
  return intern({ root, ids: new Map(), shapes: new Map(), defaulted, open }, [root], 0);
}

/** All that a modern schema says about one place in a value, worked out once and on demand. */
export class Shape {
  readonly root: SchemaObject;
  /** The fields that `properties` names. */
  readonly names: ReadonlySet<string>;
  readonly required: ReadonlySet<string>;
  /** Whether the object is described field by field, and not as a map or an opaque value. */
  readonly hasProperties: boolean;
  /** Whether a valid value can hold no field but `names`. */
  readonly isClosed: boolean;
  readonly #unions: Union[];
  readonly #hasPatterns: boolean;
  readonly #tupleLength: number;
  readonly #children = new Map<string | number | Branch | undefined, Shape>();
  #defaults: Default[] | undefined;
  #defaulted: Reach | null | undefined;
  #open: Reach | null | undefined;

  constructor(
    private readonly family: Family,
    readonly parts: SchemaObject[],
    /** How many of the unions in `parts` have had a branch chosen, and added to `parts`. */
    private readonly chosen: number,
  ) {
    this.root = family.root;
    this.names = new Set(parts.flatMap((part) => Object.keys(part.properties ?? {})));
    this.required = new Set(parts.flatMap((part) => part.required ?? []));
    this.hasProperties = parts.some((part) => part.properties !== undefined);
    this.isClosed = parts.some(isClosed);
    this.#unions = parts.flatMap((part) =>
      unionKeywords(part).map((keyword) => Union.of(part, keyword, this.root)),
    );
    this.#hasPatterns = parts.some(hasPatterns);
    this.#tupleLength = Math.max(0, ...parts.map((part) => part.prefixItems?.length ?? 0));
  }

  /** This shape with the union branches that `value` fits, or was meant for. */
  choose(value: unknown, matcher: Matcher): Shape {
    const union = this.#unions[this.chosen];
    const branch = union && matcher.branchOf(union, value);
    if (branch === undefined) return this;
    const shape =
      this.#children.get(branch) ??
      this.#adopt(branch, [...this.parts, branch.schema], this.chosen + 1);
    return shape.choose(value, matcher);
  }

  field(name: string): Shape {
    const isNamed = this.names.has(name);
    if (!isNamed && this.#hasPatterns) return intern(this.family, this.#fieldSchemas(name), 0);
    const key = isNamed ? name : undefined;
    return this.#children.get(key) ?? this.#adopt(key, this.#fieldSchemas(name), 0);
  }

  item(index: number): Shape {
    const key = Math.min(index, this.#tupleLength);
    return (
      this.#children.get(key) ??
      this.#adopt(
        key,
        this.parts.map((part) => schemaOfItem(part, key)),
        0,
      )
    );
  }

  /** The shape at `path` in `value`, with branches chosen; an absent value is taken for an object. */
  at(path: Path, value: Json | undefined, matcher: Matcher): Shape {
    const [key, ...rest] = path;
    const isField = key === undefined || typeof key === "string";
    const chosen = this.choose(value === undefined ? (isField ? {} : []) : value, matcher);
    if (key === undefined) return chosen;
    const child = typeof key === "string" ? chosen.field(key) : chosen.item(key === EACH ? 0 : key);
    return child.at(rest, valueAt(value, [key]), matcher);
  }

  /** The optional fields that have a usable default. */
  get defaults(): Default[] {
    return (this.#defaults ??= [...this.names].flatMap((name) => {
      const value = this.required.has(name) ? undefined : this.#defaultOf(name);
      return value === undefined ? [] : [{ name, value }];
    }));
  }

  /** Where defaults may be; `null` if there are none here or below. */
  get defaulted(): Reach | null {
    if (this.#defaulted === undefined) this.#defaulted = this.#reach(this.family.defaulted);
    return this.#defaulted;
  }

  /** Where objects with both declared and undeclared fields may be; `null` if nowhere. */
  get open(): Reach | null {
    if (this.#open === undefined) this.#open = this.#reach(this.family.open);
    return this.#open;
  }

  /** Whether `schema`, a part of the root, gives a default at or below its place. */
  hasDefaultsIn(schema: Schema): boolean {
    return this.family.defaulted.has(schema);
  }

  #reach(found: ReadonlySet<Schema>): Reach | null {
    const holds = (schemas: Schema[]): boolean => schemas.some((schema) => found.has(schema));
    if (!holds(this.parts)) return null;
    const others = this.parts.flatMap((part) => [
      part.additionalProperties ?? true,
      ...Object.values(part.patternProperties ?? {}),
    ]);
    const fields = [...this.names]
      .filter((name) => holds(this.#fieldSchemas(name)))
      .map((name) => ({ name, shape: this.field(name) }));
    return { fields, others: holds(others) };
  }

  #defaultOf(name: string): Json | undefined {
    const found = this.parts.map((part) =>
      usableDefault(own(part.properties, name) ?? true, this.root),
    );
    return found.find((value): value is Json => value !== undefined);
  }

  #fieldSchemas(name: string): Schema[] {
    return this.parts.flatMap((part) => schemasOfField(part, name));
  }

  #adopt(key: string | number | Branch | undefined, schemas: Schema[], chosen: number): Shape {
    const shape = intern(this.family, schemas, chosen);
    this.#children.set(key, shape);
    return shape;
  }
}

function intern(family: Family, schemas: Schema[], chosen: number): Shape {
  const { root, ids, shapes } = family;
  // Without the parts that only refer or describe, all the fields that refer to a definition share a shape.
  const parts = partsOf(schemas, root).filter((part) =>
    Object.keys(part).some((key) => key !== "$ref" && isAssertion(key)),
  );
  for (const part of parts) if (!ids.has(part)) ids.set(part, ids.size);
  const key = `${chosen}:${parts.map((part) => ids.get(part)).join()}`;
  const shape = shapes.get(key) ?? new Shape(family, parts, chosen);
  shapes.set(key, shape);
  return shape;
}
