import type { Json } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { listedBy, withoutWording } from "../../../runtime/schema/keywords.js";
import { dereference } from "../../../runtime/schema/refs.js";
import { partsOf } from "../../../runtime/schema/view/index.js";
import { list } from "./module.js";

export function isScalar(value: Json): boolean {
  return typeof value !== "object" || value === null;
}

/**
 * A `byTag` expression that selects, of the branches of `keyword`, those that a value's tag leaves
 * in play. `member` gives the expression that stands for a branch.
 */
export function selectorFor(
  keyword: "allOf" | "anyOf" | "oneOf",
  branches: Schema[],
  root: SchemaObject,
  member: (branch: Schema) => string,
): string {
  const guards = keyword === "allOf" ? branches.map((part) => conditionOf(part, root)) : branches;
  const { name, tags } = findTags(guards, root);
  const members = branches.map((branch, index) =>
    list([member(branch), JSON.stringify(tags[index]) ?? "undefined"]),
  );
  return `byTag(${list(members)}, ${JSON.stringify(name) ?? "undefined"})`;
}

/** A part that is only `if` and `then` says nothing of a value that fails the `if`. */
function conditionOf(part: Schema, root: SchemaObject): Schema {
  const node = withoutWording(dereference(part, root));
  const isConditional = Object.keys(node).every((key) => key === "if" || key === "then");
  return isConditional ? (node.if ?? true) : true;
}

/**
 * The field whose listed values best tell a union's branches apart, and those values for each branch
 * that lists them. There is no `name` where the branches are themselves literals. It only narrows
 * the search for a branch, so it need not be required, nor differ in all of them.
 */
function findTags(
  branches: Schema[],
  root: SchemaObject,
): { name: string | undefined; tags: (Json[] | undefined)[] } {
  const listings = branches.map((branch) => listingsOf(branch, root));
  // For each candidate, the first tag of each branch: the more that differ, the better it sorts them.
  const firstTags = new Map<string | undefined, Set<Json | undefined>>();
  for (const [name, [first]] of listings.flatMap((listing) => [...listing])) {
    firstTags.set(name, (firstTags.get(name) ?? new Set()).add(first));
  }
  const name = [...firstTags].sort(([, a], [, b]) => b.size - a.size)[0]?.[0];
  return { name, tags: listings.map((listing) => listing.get(name)) };
}

/** The scalars that a branch lists for each of its fields, and under `undefined` for itself. */
function listingsOf(branch: Schema, root: SchemaObject): Map<string | undefined, Json[]> {
  const listings = new Map<string | undefined, Json[]>();
  const fields = partsOf([branch], root).flatMap((part) => Object.entries(part.properties ?? {}));
  for (const [name, schema] of [[undefined, branch] as const, ...fields]) {
    for (const listed of partsOf([schema], root).map(listedBy)) {
      const isNarrower = (listed?.length ?? Infinity) < (listings.get(name)?.length ?? Infinity);
      if (isNarrower && listed?.every(isScalar)) listings.set(name, listed);
    }
  }
  return listings;
}
