import { isRecord, own, sameJson, type Json } from "../../core/json.js";
import type { JsonType, Schema, SchemaObject } from "../../core/schema-types.js";
import { listedBy } from "../keywords.js";
import { branchListsOf, partsOf, possibleTypes, typeOf } from "./parts.js";

/** What can be told of a branch without looking deep into a value. */
export type Branch = {
  schema: Schema;
  types: JsonType[];
  /** The fields that it, or a union within it, declares. */
  names: string[];
  required: string[];
  /** The fields that allow only listed values. */
  tags: Map<string, Json[]>;
};

/** An `anyOf` or a `oneOf`. */
export class Union {
  readonly branches: Branch[];
  /** The field whose value says which kind of object is meant. */
  readonly discriminator: string | undefined;

  constructor(
    schemas: Schema[],
    readonly keyword: "anyOf" | "oneOf",
    root: SchemaObject,
  ) {
    this.branches = schemas.map((schema) => outline(schema, root));
    this.discriminator = findDiscriminator(this.ofType({}));
  }

  ofType(value: unknown): Branch[] {
    const type = typeOf(value);
    return this.branches.filter(({ types }) => types.includes(type));
  }

  /** The branches that neither type nor tags rule out. */
  candidates(value: unknown): Branch[] {
    const typed = this.ofType(value);
    return typed.length > 1 && isRecord(value)
      ? typed.filter((branch) => hasTags(branch, value))
      : typed;
  }
}

export function allowsTag({ tags }: Branch, name: string, value: unknown): boolean {
  return value === undefined || tags.get(name)?.some((tag) => sameJson(tag, value)) !== false;
}

/** How many of a value's fields the branch declares. */
export function overlap({ names }: Branch, value: unknown): number {
  return isRecord(value) ? names.filter((name) => Object.hasOwn(value, name)).length : 0;
}

function hasTags(branch: Branch, value: Record<string, unknown>): boolean {
  for (const name of branch.tags.keys()) {
    if (!allowsTag(branch, name, own(value, name))) return false;
  }
  return true;
}

function outline(schema: Schema, root: SchemaObject): Branch {
  const parts = partsOf([schema], root);
  const tags = new Map<string, Json[]>();
  for (const [name, field] of parts.flatMap((part) => Object.entries(part.properties ?? {}))) {
    const values = partsOf([field], root).map(listedBy).find(Boolean);
    if (values !== undefined) tags.set(name, values);
  }
  const inner = partsOf(parts.flatMap(branchListsOf).flat(), root);
  const names = [...parts, ...inner].flatMap((part) => Object.keys(part.properties ?? {}));
  return {
    schema,
    types: possibleTypes([schema], root),
    names: [...new Set(names)],
    required: parts.flatMap((part) => part.required ?? []),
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
