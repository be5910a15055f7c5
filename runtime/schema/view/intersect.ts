// Two schema objects as one.
import { mapValues, own, sameJson, setOwn } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { asObject, both, declaredTypes, hasType, isAssertion, isListed } from "../keywords.js";
import { inPlaceSchemas, withoutKeywords } from "../walk.js";
import { fieldSchemas, hasPatterns, isClosed, partsAddFields, schemasOfField } from "./members.js";
import { commonTypes } from "./types.js";

/** Keywords whose meaning depends on the others in their group. */
const GROUPS = [
  ["prefixItems", "items"],
  ["contains", "minContains", "maxContains"],
  ["if", "then", "else"],
];

const OTHER_FIELDS = ["patternProperties", "additionalProperties"];

/**
 * A schema object that accepts exactly what both accept. Constraints that have no common spelling,
 * such as two patterns, go into its `allOf`. Annotations come from `first` where both have them.
 */
export function intersect(first: SchemaObject, second: SchemaObject): SchemaObject {
  let [a, b] = [isolate(first, second), isolate(second, first)];
  for (const group of GROUPS) {
    const [ours, theirs] = [pick(a, group), pick(b, group)];
    const keywords = [ours, theirs].map((side) => Object.keys(side).join());
    if (keywords.includes("") || keywords.every((only) => only === "items")) continue;
    if (!sameJson(ours, theirs)) b = withPart(withoutKeywords(b, ...group), theirs);
  }
  for (const keyword of conflicts(a, b).filter((key) => /^(exclusive)?m(in|ax)/i.test(key))) {
    const tighter = /min/i.test(keyword) ? Math.max : Math.min;
    const bound = { [keyword]: tighter(Number(a[keyword]), Number(b[keyword])) };
    [a, b] = [
      { ...a, ...bound },
      { ...b, ...bound },
    ];
  }
  if (!hasPatterns(a) && !hasPatterns(b)) return mergeKeywords(a, b);
  // One object cannot hold both sides' rules for undeclared fields, so it keeps the stricter side's.
  const strictness = (node: SchemaObject): number =>
    Number(hasPatterns(node)) +
    Number(node.additionalProperties === false) +
    2 * Number(isClosed(node));
  return strictness(a) >= strictness(b)
    ? mergeKeywords(a, withoutOtherFields(b, a))
    : mergeKeywords(withoutOtherFields(a, b), b);
}

/** `node` with its rules for undeclared fields spelled out for the fields of `kept`, and set apart. */
function withoutOtherFields(node: SchemaObject, kept: SchemaObject): SchemaObject {
  const names = { ...node.properties, ...kept.properties };
  const properties = mapValues(names, (_, name) => both(...schemasOfField(node, name)));
  const spelled = { ...withoutKeywords(node, ...OTHER_FIELDS), properties };
  const rules = pick(node, OTHER_FIELDS);
  const isRedundant =
    isClosed(kept) ||
    Object.values(rules).every((rule) => rule === true) ||
    sameJson(rules, pick(kept, OTHER_FIELDS));
  if (isRedundant) return spelled;
  return withPart(spelled, { ...rules, properties: mapValues(names, () => true) });
}

/** `node` respelled so that its `unevaluated*` does not start to see what `other` evaluates. */
function isolate(node: SchemaObject, other: SchemaObject): SchemaObject {
  const { unevaluatedProperties: rest, unevaluatedItems } = node;
  if (rest === undefined && unevaluatedItems === undefined) return node;
  if (unevaluatedItems === undefined && !partsAddFields(node)) {
    return { additionalProperties: rest, ...withoutKeywords(node, "unevaluatedProperties") };
  }
  const evaluates = Object.keys(other).some((key) =>
    /properties$|items$|^contains$|^\$ref$/i.test(key),
  );
  if (!evaluates && inPlaceSchemas(other).length === 0) return node;
  return { ...pick(node, ["type", "properties", "required"]), allOf: [node] };
}

function pick(node: SchemaObject, keywords: string[]): SchemaObject {
  return Object.fromEntries(keywords.flatMap((key) => (key in node ? [[key, node[key]]] : [])));
}

function withPart(node: SchemaObject, part: Schema): SchemaObject {
  return { ...node, allOf: [...(node.allOf ?? []), part] };
}

/** The constraints that both schema objects have, with different values, in the order of `second`. */
export function conflicts(first: SchemaObject, second: SchemaObject): string[] {
  return Object.keys(second).filter(
    (key) => isAssertion(key) && Object.hasOwn(first, key) && !sameJson(first[key], second[key]),
  );
}

/**
 * The step of `intersect` that joins each keyword by itself, which is wrong for those that depend
 * on one another. Renderer 1 calls it directly, so the order of its keys must not change.
 */
export function mergeKeywords(first: SchemaObject, second: SchemaObject): SchemaObject {
  const added = withoutKeywords(second, "allOf", "properties");
  const merged = { ...first, ...added, ...first };
  const allOf = [...(first.allOf ?? []), ...(second.allOf ?? [])];
  for (const keyword of conflicts(first, added)) {
    const common = mergeKeyword(keyword, first, second);
    if (common === undefined) allOf.push({ [keyword]: second[keyword] });
    else setOwn(merged, keyword, common);
  }
  if (first.properties || second.properties) {
    // A pattern that matches the name is still in the merged object, and need not be repeated.
    const fieldIn = (node: SchemaObject, name: string): Schema =>
      own(node.properties, name) ??
      (fieldSchemas(node, name).length > 0 || (node.additionalProperties ?? true));
    merged.properties = mapValues({ ...first.properties, ...second.properties }, (_, name) =>
      both(fieldIn(first, name), fieldIn(second, name)),
    );
  }
  return allOf.length === 0 ? merged : { ...merged, allOf };
}

function mergeKeyword(keyword: string, first: SchemaObject, second: SchemaObject): unknown {
  switch (keyword) {
    case "type": {
      const types = commonTypes(declaredTypes(first) ?? [], declaredTypes(second) ?? []);
      return types.length === 1 ? types[0] : types;
    }
    case "required":
      return [...new Set([...(first.required ?? []), ...(second.required ?? [])])];
    case "enum":
      return first.enum?.filter((member) => isListed(second.enum ?? [], member));
    case "items":
    case "additionalProperties":
      return both(first[keyword] ?? true, second[keyword] ?? true);
    default:
      return undefined;
  }
}

/** Whether a schema object's own keywords plainly refuse every value, as two different types do. */
export function acceptsNothing(node: SchemaObject): boolean {
  const types = declaredTypes(node);
  const isOfType = (member: unknown): boolean =>
    types?.some((type) => hasType(member, type)) ?? true;
  const isEmpty = types?.length === 0 || node.enum?.some(isOfType) === false;
  return isEmpty || (node.not !== undefined && sameJson(asObject(node.not), {}));
}
