// Tells a library's way of writing a schema from what its author said, so that an upgrade is no edit.
import {
  canonicalJson,
  compareText,
  isJsonObject,
  own,
  sameJson,
  type Json,
  type JsonObject,
} from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import {
  asObject,
  declaredTypes,
  hasType,
  listedBy,
  wordingOf,
  withoutWording,
} from "../../../runtime/schema/keywords.js";
import { modernise } from "../../../runtime/schema/modernise.js";
import { dereference } from "../../../runtime/schema/refs.js";
import { mapSubschemas, withoutKeywords } from "../../../runtime/schema/walk.js";
import { rewritePatterns } from "../../sources/library.js";

/**
 * Puts back the pattern that a published file recorded for each of the library's own formats, and
 * gives the record for the next file.
 */
export function keepBuiltInPatterns(
  schema: SchemaObject,
  builtIn: Map<string, string>,
  recorded: Json | undefined,
): { schema: SchemaObject; recorded?: JsonObject } {
  const earlier =
    isJsonObject(recorded) && isJsonObject(recorded.patterns) ? recorded.patterns : {};
  const used = new Map<string, string>();
  const kept = rewritePatterns(schema, (pattern) => {
    const names = [...builtIn.keys()].filter((name) => builtIn.get(name) === pattern);
    const published = names.map((name) => own(earlier, name)).find((old) => old !== undefined);
    const served = typeof published === "string" ? published : pattern;
    for (const name of names) used.set(name, served);
    return served;
  });
  const patterns = Object.fromEntries([...used].toSorted(([a], [b]) => compareText(a, b)));
  return { schema: kept, recorded: used.size === 0 ? undefined : { patterns } };
}

/** Whether two schemas accept the same values and say the same words about them. */
export function differsOnlyInSpelling(
  first: SchemaObject,
  second: SchemaObject,
  ignoreOrder = false,
): boolean {
  const [firstRoot, secondRoot] = [modernise(first), modernise(second)];
  // A pair that is met again, as under recursion, is alike unless its first meeting finds otherwise.
  const met = new Set<string>();

  function alike(a: Schema, b: Schema): boolean {
    if (asObject(a).$ref !== undefined || asObject(b).$ref !== undefined) {
      const pair = JSON.stringify([a, b]);
      if (met.has(pair)) return true;
      met.add(pair);
    }
    const [left, right] = [split(a, firstRoot, ignoreOrder), split(b, secondRoot, ignoreOrder)];
    return (
      sameJson(left.keywords, right.keywords) &&
      sameJson([...left.children.keys()], [...right.children.keys()]) &&
      [...left.children].every(([slot, child]) => alike(child, right.children.get(slot) ?? true))
    );
  }

  return alike(firstRoot, secondRoot);
}

/** One node in one spelling, apart from its sub-schemas. Only fields keep an order. */
function split(
  schema: Schema,
  root: SchemaObject,
  ignoreOrder: boolean,
): { keywords: SchemaObject; children: Map<string, Schema> } {
  const node = oneSpelling(withoutKeywords(dereference(schema, root), "$defs"), ignoreOrder);
  const ordered = Object.entries(node).toSorted(([a], [b]) => compareText(a, b));
  const children = new Map<string, Schema>();
  const keywords = mapSubschemas(Object.fromEntries(ordered), (child, slot) => {
    children.set(JSON.stringify(slot), child);
    return true;
  });
  return { keywords, children };
}

function oneSpelling(source: SchemaObject, ignoreOrder: boolean): SchemaObject {
  const branches = branchesOf(withoutWording(source));
  if (branches.length > 1) {
    const byKind = (branch: SchemaObject): string => (branch.type === "null" ? "~" : "");
    const key = ignoreOrder ? canonicalJson : byKind;
    return {
      ...wordingOf(source),
      anyOf: branches.toSorted((a, b) => compareText(key(a), key(b))),
    };
  }
  const node = { ...source };
  const members = listedBy(node);
  if (members !== undefined && (node.const === undefined || node.enum === undefined)) {
    const types = declaredTypes(node);
    if (members.every((member) => types?.some((type) => hasType(member, type)))) delete node.type;
    delete node.const;
    node.enum = ignoreOrder ? members.map(canonicalJson).toSorted(compareText) : members;
  }
  node.required = (node.required ?? []).toSorted(compareText);
  if (ignoreOrder && node.properties !== undefined) {
    const fields = Object.entries(node.properties);
    node.properties = Object.fromEntries(fields.toSorted(([a], [b]) => compareText(a, b)));
  }
  if (node.items === false && node.maxItems === node.prefixItems?.length) delete node.maxItems;
  for (const [keyword, saysNothing] of SAYS_NOTHING) {
    if (sameJson(node[keyword], saysNothing)) delete node[keyword];
  }
  return node;
}

const SAYS_NOTHING: [keyword: string, value: Json][] = [
  ["propertyNames", { type: "string" }],
  ["additionalProperties", {}],
  ["additionalProperties", true],
  ["items", {}],
  ["minItems", 0],
  ["minLength", 0],
  ["minimum", Number.MIN_SAFE_INTEGER],
  ["maximum", Number.MAX_SAFE_INTEGER],
];

/** A list of types, and unions inside a union, as one list of branches. */
function branchesOf(node: SchemaObject): SchemaObject[] {
  if (Object.keys(node).length !== 1) return [node];
  if (Array.isArray(node.type)) return node.type.map((type) => ({ type }));
  return node.anyOf?.flatMap((branch) => branchesOf(asObject(branch))) ?? [node];
}
