// What tells the branches of an `anyOf` or a `oneOf` apart.
import { canonicalJson, isRecord, own, type Json } from "../../core/json.js";
import type { JsonType, Schema, SchemaObject } from "../../core/schema-types.js";
import { isListed, listedBy } from "../keywords.js";
import { partsOf, unionKeywords } from "./parts.js";
import { possibleTypes, typeOf } from "./types.js";

/** What can be told of a branch without looking deep into a value. */
export type Branch = {
  schema: Schema;
  types: JsonType[];
  /** The fields that it, or a union within it, declares. */
  names: Set<string>;
  required: Set<string>;
  /** The fields that allow only listed values, with those values. */
  tags: Map<string, Json[]>;
};

export class Union {
  static readonly #known = new WeakMap<Schema[], Union>();
  readonly branches: Branch[];
  /** The field whose value says which kind of object is meant. */
  readonly discriminator: string | undefined;
  /** The object branches, by the JSON text of each value that they allow for the discriminator. */
  readonly #byTag = new Map<string, Branch[]>();

  /** The union under `keyword` in `node`. It is worked out once, for the last root that it was seen in. */
  static of(node: SchemaObject, keyword: "anyOf" | "oneOf", root: SchemaObject): Union {
    const schemas = node[keyword] ?? [];
    const known = Union.#known.get(schemas);
    if (known?.root === root && known.keyword === keyword) return known;
    const union = new Union(schemas, keyword, root);
    Union.#known.set(schemas, union);
    return union;
  }

  private constructor(
    schemas: Schema[],
    readonly keyword: "anyOf" | "oneOf",
    readonly root: SchemaObject,
  ) {
    this.branches = schemas.map((schema) => branchOf(schema, root));
    this.discriminator = findDiscriminator(this.ofType({}));
    if (this.discriminator === undefined) return;
    for (const branch of this.ofType({})) {
      for (const text of new Set(branch.tags.get(this.discriminator)?.map(canonicalJson))) {
        this.#byTag.set(text, [...(this.#byTag.get(text) ?? []), branch]);
      }
    }
  }

  ofType(value: unknown): Branch[] {
    const type = typeOf(value);
    return this.branches.filter(({ types }) => types.includes(type));
  }

  /** The branches that neither type nor tags rule out. */
  candidates(value: unknown): Branch[] {
    if (!isRecord(value)) return this.ofType(value);
    const tag = this.discriminator === undefined ? undefined : own(value, this.discriminator);
    const found =
      tag === undefined ? this.ofType(value) : (this.#byTag.get(canonicalJson(tag)) ?? []);
    return found.filter((branch) => found.length === 1 || hasTags(branch, value));
  }

  /** The other branches that a value of `branch` may fit too, as far as types and tags can tell. */
  rivalsOf(branch: Branch): Branch[] {
    const isToldApart = (other: Branch): boolean =>
      [...branch.tags].some(
        ([name, values]) =>
          (branch.required.has(name) || other.required.has(name)) &&
          !values.some((value) => allowsTag(other, name, value)),
      );
    return this.branches.filter(
      (other) =>
        other !== branch &&
        other.types.some(
          (type) => branch.types.includes(type) && (type !== "object" || !isToldApart(other)),
        ),
    );
  }
}

export function allowsTag({ tags }: Branch, name: string, value: unknown): boolean {
  const allowed = tags.get(name);
  return value === undefined || allowed === undefined || isListed(allowed, value);
}

function hasTags(branch: Branch, value: Record<string, unknown>): boolean {
  for (const name of branch.tags.keys()) {
    if (!allowsTag(branch, name, own(value, name))) return false;
  }
  return true;
}

function branchOf(schema: Schema, root: SchemaObject): Branch {
  const parts = partsOf([schema], root);
  const tags = new Map<string, Json[]>();
  for (const [name, field] of parts.flatMap((part) => Object.entries(part.properties ?? {}))) {
    const values = partsOf([field], root).map(listedBy).find(Boolean);
    if (values !== undefined) tags.set(name, values);
  }
  const inner = parts.flatMap((part) => unionKeywords(part).flatMap((key) => part[key] ?? []));
  const declaring = partsOf([schema, ...inner], root);
  return {
    schema,
    types: possibleTypes([schema], root),
    names: new Set(declaring.flatMap((part) => Object.keys(part.properties ?? {}))),
    required: new Set(parts.flatMap((part) => part.required ?? [])),
    tags,
  };
}

function findDiscriminator([first, ...others]: Branch[]): string | undefined {
  return [...(first?.tags ?? [])].find(
    ([name, values]) =>
      others.every(({ tags }) => tags.has(name)) &&
      others.some((other) => !values.some((value) => allowsTag(other, name, value))),
  )?.[0];
}
