import { own, type Json } from "../../core/json.js";
import { EACH, valueAt, type Path } from "../../core/path.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { fieldSchemas, usableDefault } from "../faults.js";
import type { Matcher } from "./matcher.js";
import { partsOf, reaches } from "./parts.js";
import { Survey } from "./survey.js";
import type { Branch, Union } from "./union.js";

/** Where below a shape something is worth looking for. */
type Reach = {
  fields: { name: string; shape: Shape }[];
  /** Also in fields that `properties` does not name, such as the values of a map. */
  others: boolean;
};

export type Default = { name: string; value: Json };

/** What the shapes of one schema share. Equal shapes are one object, so recursion adds none. */
type Family = { survey: Survey; ids: Map<SchemaObject, number>; shapes: Map<string, Shape> };

export function shapeOf(root: SchemaObject): Shape {
  return intern({ survey: Survey.of(root), ids: new Map(), shapes: new Map() }, [root], 0);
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
    this.root = family.survey.root;
    this.names = new Set(parts.flatMap((part) => Object.keys(part.properties ?? {})));
    this.required = new Set(parts.flatMap((part) => part.required ?? []));
    this.hasProperties = parts.some((part) => part.properties !== undefined);
    this.isClosed = parts.some(isClosed);
    this.#unions = parts.flatMap((part) => family.survey.unionsOf(part));
    this.#hasPatterns = parts.some((part) => part.patternProperties !== undefined);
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
    return this.#children.get(key) ?? this.#adopt(key, this.#itemSchemas(key), 0);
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
    if (this.#defaulted === undefined) this.#defaulted = this.#reach(givesDefault);
    return this.#defaulted;
  }

  /** Where objects with both declared and undeclared fields may be; `null` if nowhere. */
  get open(): Reach | null {
    if (this.#open === undefined) this.#open = this.#reach(isOpen);
    return this.#open;
  }

  #reach(test: (schema: SchemaObject, root: SchemaObject) => boolean): Reach | null {
    const holds = (schemas: Schema[]): boolean => reaches(schemas, this.root, test);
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
    return this.parts.flatMap((part) => {
      const schemas = fieldSchemas(part, name);
      return schemas.length > 0 ? schemas : [part.additionalProperties ?? true];
    });
  }

  #itemSchemas(index: number): Schema[] {
    return this.parts.map((part) => part.prefixItems?.[index] ?? part.items ?? true);
  }

  #adopt(key: string | number | Branch | undefined, schemas: Schema[], chosen: number): Shape {
    const shape = intern(this.family, schemas, chosen);
    this.#children.set(key, shape);
    return shape;
  }
}

export function givesDefault({ properties = {} }: SchemaObject, root: SchemaObject): boolean {
  return Object.values(properties).some((field) => usableDefault(field, root) !== undefined);
}

function isClosed(schema: SchemaObject): boolean {
  return schema.additionalProperties === false && schema.patternProperties === undefined;
}

function isOpen(schema: SchemaObject): boolean {
  return schema.properties !== undefined && !isClosed(schema);
}

function intern(family: Family, schemas: Schema[], chosen: number): Shape {
  const { survey, ids, shapes } = family;
  const parts = partsOf(schemas, survey.root);
  for (const part of parts) if (!ids.has(part)) ids.set(part, ids.size);
  const key = `${chosen}:${parts.map((part) => ids.get(part)).join()}`;
  const shape = shapes.get(key) ?? new Shape(family, parts, chosen);
  shapes.set(key, shape);
  return shape;
}
