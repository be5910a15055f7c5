// Questions about the contract's schema that strict rendering asks.
import { own, sameJson } from "../../core/json.js";
import type { JsonType, Schema, SchemaObject } from "../../core/schema-types.js";
import { fits, hasType } from "../../schema/faults.js";
import {
  asObject,
  declaredTypes,
  isAssertion,
  JSON_TYPES,
  listedBy,
} from "../../schema/keywords.js";
import { dereference } from "../../schema/refs.js";
import { withoutKeywords } from "../../schema/walk.js";
import { acceptsNothing, flatten, merge, unionKeyword } from "../schema/merge.js";
import { onlyConstrains, uniteFields } from "../schema/root.js";

/** The declared types, or those that the other keywords imply. `undefined` for a free-form value. */
export function typesOf(node: SchemaObject): JsonType[] | undefined {
  const literals = listedBy(node);
  if (node.type !== undefined) return declaredTypes(node);
  if (literals !== undefined) {
    return [
      ...new Set(literals.flatMap((one) => JSON_TYPES.find((type) => hasType(one, type)) ?? [])),
    ];
  }
  if (node.properties !== undefined) return ["object"];
  return node.items === undefined && node.prefixItems === undefined ? undefined : ["array"];
}

/** `schema` as a reference with only wording beside it, if that is all that it is. */
export function asReference(schema: Schema, root: SchemaObject): SchemaObject | undefined {
  const node = asObject(schema);
  const [only, ...others] = node.allOf ?? [];
  if (only !== undefined && others.length === 0 && node.$ref === undefined) {
    const inner = asReference(only, root);
    return inner && asReference({ ...inner, ...withoutKeywords(node, "allOf") }, root);
  }
  if (node.$ref === undefined) return undefined;
  return addsNothing(withoutKeywords(node, "$ref"), dereference({ $ref: node.$ref }, root))
    ? node
    : undefined;
}

function addsNothing(extra: SchemaObject, base: SchemaObject): boolean {
  return Object.keys(extra).every((key) => !isAssertion(key) || sameJson(extra[key], base[key]));
}

/** The branches of a flattened union, each with the constraints that stood beside the union. */
export function branchesOf(node: SchemaObject, root: SchemaObject): Schema[] | undefined {
  const keyword = unionKeyword(node);
  if (keyword === undefined || (node.type === "object" && onlyConstrains(node, root))) {
    return undefined;
  }
  const shared = Object.fromEntries(
    Object.entries(node).filter(([key]) => isAssertion(key) && key !== keyword),
  );
  return (node[keyword] ?? [])
    .map((branch) => {
      const flat = flatten(branch, root);
      return branch === false || addsNothing(shared, flat) ? branch : merge(flat, shared);
    })
    .filter((branch) => !acceptsNothing(branch, root));
}

/** Whether `null` is a value of its own here, and the strict schema will offer it as one. */
export function offersNull(schema: Schema, root: SchemaObject): boolean {
  if (!fits(schema, null, root)) return false;
  const node = flatten(schema, root);
  const branches = branchesOf(node, root);
  return branches?.some((one) => offersNull(one, root)) ?? typesOf(node)?.includes("null") ?? false;
}

/** Whether an object's keys are the caller's to choose, and not merely left open beside its fields. */
export function isMap(node: SchemaObject, hasFields: boolean): boolean {
  if (Object.keys(node.patternProperties ?? {}).length > 0) return true;
  const rest = node.additionalProperties ?? node.unevaluatedProperties;
  if (rest === false) return false;
  if (!hasFields) return rest !== undefined || node.propertyNames !== undefined;
  return Object.keys(asObject(rest ?? true)).some(isAssertion);
}

/** Whether an object has a rule that counts on the field `name` being left out at times. */
export function dependsOnAbsence(node: SchemaObject, name: string): boolean {
  const { oneOf, allOf, not, if: when, dependentRequired, dependentSchemas } = node;
  const rules = [
    oneOf,
    allOf,
    not,
    when,
    node.then,
    node.else,
    dependentRequired,
    dependentSchemas,
  ];
  return node.maxProperties !== undefined || JSON.stringify(rules).includes(JSON.stringify(name));
}

/** An object's rules that hold only at times. A field that they name must survive its closing. */
function conditionalRules(node: SchemaObject, root: SchemaObject): SchemaObject[] {
  const { then, else: otherwise, dependentSchemas = {}, anyOf = [], oneOf = [], allOf = [] } = node;
  return [then, otherwise, ...Object.values(dependentSchemas), ...anyOf, ...oneOf, ...allOf]
    .filter((rule) => rule !== undefined)
    .map((rule) => flatten(rule, root))
    .flatMap((rule) => [rule, ...conditionalRules(rule, root)]);
}

/** An open object with the fields that only its conditions declare, as optional ones. */
export function withConditionalFields(node: SchemaObject, root: SchemaObject): SchemaObject {
  if (node.additionalProperties === false) return node;
  const added = Object.entries(uniteFields(conditionalRules(node, root))).filter(
    ([name]) => own(node.properties, name) === undefined,
  );
  return { ...node, properties: { ...node.properties, ...Object.fromEntries(added) } };
}

/** The fields that an object requires, always or at times. */
export function neededFields(node: SchemaObject, root: SchemaObject): string[] {
  if (node.additionalProperties === false) return node.required ?? [];
  return [node, ...conditionalRules(node, root)].flatMap((rule) => [
    ...(rule.required ?? []),
    ...Object.values(rule.dependentRequired ?? {}).flat(),
  ]);
}
