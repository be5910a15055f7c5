// Questions about the contract's schema that strict rendering asks.
import { own, sameJson } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { fits } from "../../schema/faults.js";
import { asObject, isAssertion, listedBy, withoutWording } from "../../schema/keywords.js";
import { dereference } from "../../schema/refs.js";
import { acceptsNothing, mergeKeywords, Union, unionKeywords } from "../../schema/view/index.js";
import { visitSchemas, withoutKeywords } from "../../schema/walk.js";
import { flatten, renderedTypes } from "../schema/frozen.js";
import { onlyConstrains, uniteFields } from "../schema/root.js";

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
  const [keyword] = unionKeywords(node);
  if (keyword === undefined || (node.type === "object" && onlyConstrains(node, root))) {
    return undefined;
  }
  const shared = withoutWording(withoutKeywords(node, keyword));
  return (node[keyword] ?? [])
    .map((branch) => {
      const flat = flatten(branch, root);
      return branch === false || addsNothing(shared, flat) ? branch : mergeKeywords(flat, shared);
    })
    .filter((branch) => !acceptsNothing(flatten(branch, root)));
}

/** Whether `null` is a value of its own here, and the strict schema will offer it as one. */
export function offersNull(schema: Schema, root: SchemaObject): boolean {
  if (!fits(schema, null, root)) return false;
  const node = flatten(schema, root);
  const branches = branchesOf(node, root);
  return (
    branches?.some((one) => offersNull(one, root)) ?? renderedTypes(node)?.includes("null") ?? false
  );
}

const PRESENCE_RULES = "oneOf allOf not if then else dependentRequired dependentSchemas".split(" ");

/** Whether an object has a rule that may depend on the field `name` being left out. */
export function dependsOnAbsence(node: SchemaObject, name: string): boolean {
  const rules = PRESENCE_RULES.map((keyword) => node[keyword]);
  return node.maxProperties !== undefined || JSON.stringify(rules).includes(JSON.stringify(name));
}

/** An object's conditional rules. Strict mode closes the object, so it must list the fields that they name. */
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

/** The fields that an object requires, always or under a condition. */
export function neededFields(node: SchemaObject, root: SchemaObject): string[] {
  if (node.additionalProperties === false) return node.required ?? [];
  return [node, ...conditionalRules(node, root)].flatMap((rule) => [
    ...(rule.required ?? []),
    ...Object.values(rule.dependentRequired ?? {}).flat(),
  ]);
}

/** The names of the fields that tell the branches of a union apart, anywhere in `root`. */
export function discriminatorsIn(root: SchemaObject): Set<string> {
  const names = new Set<string>();
  visitSchemas(root, (node) => {
    for (const keyword of unionKeywords(node)) {
      const { discriminator } = Union.of(node, keyword, root);
      if (discriminator !== undefined) names.add(discriminator);
    }
  });
  return names;
}

/** Whether leaving a field out means one of its literals, which the model can send instead. */
export function defaultsToLiteral(field: Schema, root: SchemaObject): boolean {
  const node = flatten(field, root);
  const forms = branchesOf(node, root)?.map((branch) => flatten(branch, root)) ?? [];
  const literals = [node, ...forms].flatMap((form) => listedBy(form) ?? []);
  return [node, ...forms].some((form) => literals.some((one) => sameJson(one, form.default)));
}
