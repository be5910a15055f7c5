// Without strict mode a schema goes out as it is, but for what a provider is known to refuse.
// Above all, in either mode, that is a root which is not a plain object.
import { canonicalJson, mapValues, own, sameJson } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { respell } from "../../schema/dialects.js";
import { fits } from "../../schema/faults.js";
import {
  asObject,
  declaredTypes,
  isAssertion,
  listedBy,
  wordingOf,
} from "../../schema/keywords.js";
import { modernise, withDefinitions } from "../../schema/modernise.js";
import { fitsFormat } from "../../schema/primitives.js";
import { dereference, refName } from "../../schema/refs.js";
import { acceptsNothing, fieldsOf, mergeKeywords, unionKeywords } from "../../schema/view/index.js";
import { mapSubschemas, visitSchemas, withoutKeywords } from "../../schema/walk.js";
import type { Report } from "../unsupported.js";
import { flatten } from "./frozen.js";
import { moveToDescription, withNote } from "./notes.js";

/** Providers refuse these at the root of a tool's schema. */
const NOT_AT_ROOT = ["anyOf", "oneOf", "allOf", "enum", "const", "not"];

/** The objects that a modern schema offers, through nested unions, each with the shared fields. */
function objectForms(schema: Schema, root: SchemaObject): SchemaObject[] {
  const node = flatten(schema, root);
  if (acceptsNothing(node) || declaredTypes(node)?.includes("object") === false) return [];
  const [keyword] = unionKeywords(node);
  if (keyword === undefined) return [node];
  const shared = withoutKeywords(node, keyword, "description", "title", "$defs");
  return (node[keyword] ?? [])
    .flatMap((branch) => objectForms(branch, root))
    .flatMap((form) => objectForms(mergeKeywords(shared, form), root));
}

/** Whether the branches of a union only add rules, such as "one of these two is required". */
export function onlyConstrains(node: SchemaObject, root: SchemaObject): boolean {
  const declared = node.properties;
  return (
    declared !== undefined && objectForms(node, root).every((f) => sameJson(f.properties, declared))
  );
}

/** A modern schema as one object that shows every field. The rest goes into its description. */
export function plainRoot(root: SchemaObject, report: Report): SchemaObject {
  const node = flatten(withoutKeywords(root, "$defs"), root);
  const united = unionKeywords(node).length === 0 || onlyConstrains(node, root);
  const plain = united ? node : uniteForms(node, root);
  const hidden = NOT_AT_ROOT.some((keyword) => node[keyword] !== undefined);
  const takesFields = plain.additionalProperties !== false;
  if (hidden && takesFields && Object.keys(plain.properties ?? {}).length === 0) {
    report(
      [],
      "The provider needs a plain object at the root, and this schema has no fields to show in one.",
      "Move the schema into a property of an object.",
    );
  }
  const body = moveToDescription({ ...plain, type: "object" }, NOT_AT_ROOT);
  return withDefinitions(body, new Map(Object.entries(root.$defs ?? {})));
}

function uniteForms(node: SchemaObject, root: SchemaObject): SchemaObject {
  const forms = objectForms(node, root);
  if (forms.length === 1) return { ...forms[0], ...wordingOf(node) };
  const properties = uniteFields(forms);
  const names = Object.keys(properties);
  const united: SchemaObject = {
    ...withoutKeywords(node, "anyOf", "oneOf", "additionalProperties", "discriminator"),
    properties,
    required: names.filter((name) => forms.every((form) => form.required?.includes(name))),
  };
  if (forms.every((form) => form.additionalProperties === false)) {
    united.additionalProperties = false;
  }
  const lines = forms.map((form) => `- ${describeForm(form, united)}`);
  const lead = `The arguments must fit ${node.oneOf ? "exactly " : ""}one of these forms:`;
  return withNote(united, [lead, ...lines].join("\n"));
}

/** Each field that any of `forms` declares, accepting what it does in any of them. */
export function uniteFields(forms: SchemaObject[]): Record<string, Schema> {
  const variants = new Map<string, Map<string, Schema>>();
  for (const [name, field] of forms.flatMap(declaredFields)) {
    variants.set(name, (variants.get(name) ?? new Map()).set(canonicalJson(field), field));
  }
  return mapValues(Object.fromEntries(variants), (byText) => {
    const anyOf = [...byText.values()];
    return anyOf.length > 1 ? { anyOf } : (anyOf[0] ?? true);
  });
}

function declaredFields({ properties }: SchemaObject): [string, Schema][] {
  return [...fieldsOf({ properties })];
}

/** Such as `{ kind: "card", number, note? }`, spelling out only what the united object does not. */
function describeForm(form: SchemaObject, united: SchemaObject): string {
  const names = new Set([...declaredFields(form).map(([name]) => name), ...(form.required ?? [])]);
  const fields = [...names].map((name) => {
    const label = form.required?.includes(name) ? name : `${name}?`;
    const field = own(form.properties, name);
    if (field === undefined || sameJson(field, own(united.properties, name))) return label;
    const options = listedBy(asObject(field)) ?? [field];
    return `${label}: ${options.map((option) => JSON.stringify(option)).join(" | ")}`;
  });
  const rules = Object.keys(form).filter(
    (keyword) =>
      isAssertion(keyword) &&
      !["type", "properties", "required"].includes(keyword) &&
      !sameJson(form[keyword], united[keyword]),
  );
  const { description } = moveToDescription(form, rules);
  return `{ ${fields.join(", ")} }${description ? ` ${description}` : ""}`;
}

/** Root fields where `null` is a value in one form of a union, and not in another. */
export function partlyNullableFields(root: SchemaObject): string[] {
  const forms = objectForms(root, root);
  return Object.keys(uniteFields(forms)).filter((name) => {
    const verdicts = forms.map((form) => fits(own(form.properties, name) ?? false, null, root));
    const alwaysSent = forms.every((form) => form.required?.includes(name));
    return !alwaysSent && verdicts.includes(true) && verdicts.includes(false);
  });
}

/** What every provider needs: a plain object at the root, 2020-12 spellings, references by pointer. */
export function portable(input: SchemaObject, report: Report): SchemaObject {
  if (!["$ref", ...NOT_AT_ROOT].some((keyword) => input[keyword] !== undefined)) {
    return hasForeignSpelling(input) ? modernise(input) : input;
  }
  return plainRoot(modernise(input), report);
}

function hasForeignSpelling(input: SchemaObject): boolean {
  let found = false;
  visitSchemas(input, (node) => {
    const { $id, $ref } = node;
    // Both are harmless to a 2020-12 reader, and models understand them.
    const checked = withoutKeywords(node, "nullable", "dependencies");
    const badId = node !== input || String($id).includes("#") || !fitsFormat($id, "uri-reference");
    found ||=
      !sameJson(respell(checked), checked) ||
      ($id !== undefined && badId) ||
      ($ref !== undefined && !/^#(\/|$)/.test($ref));
  });
  return found;
}

/** Gives every object `properties`, and every array a schema object for `items`. */
export function withMembers(schema: SchemaObject): SchemaObject {
  const node = mapSubschemas(schema, (child) =>
    typeof child === "boolean" ? child : withMembers(child),
  );
  const types = declaredTypes(node) ?? [];
  if (types.includes("object")) node.properties ??= {};
  if (!types.includes("array") || typeof node.items === "object") return node;
  if (node.items === false) {
    node.maxItems = Math.min(node.maxItems ?? Infinity, node.prefixItems?.length ?? 0);
  }
  return { ...node, items: {} };
}

/** Names of the definitions of a modern schema that lead back to themselves. */
function recursiveDefinitions(root: SchemaObject): Set<string> {
  const definitions = new Map(Object.entries(root.$defs ?? {}));
  const reachesItself = ([name, schema]: [string, Schema]): boolean =>
    Object.hasOwn(withDefinitions({ allOf: [schema] }, definitions).$defs ?? {}, name);
  return new Set([...definitions].filter(reachesItself).map(([name]) => name));
}

/** Shows each recursive definition once, under its name, and names it where it would repeat. */
export function withoutRecursion(input: SchemaObject): SchemaObject {
  const root = modernise(input);
  const recursive = recursiveDefinitions(root);
  if (recursive.size === 0) return input;
  const opened = new Set<string>();

  function cut(node: SchemaObject): SchemaObject {
    const name = node.$ref === undefined ? undefined : refName(node.$ref);
    if (name === undefined || !recursive.has(name)) {
      return mapSubschemas(node, (child) => (typeof child === "boolean" ? child : cut(child)));
    }
    const target = dereference({ $ref: node.$ref }, root);
    const beside = cut(withoutKeywords(node, "$ref"));
    if (opened.has(name)) {
      const typed = target.type === undefined ? beside : { type: target.type, ...beside };
      return withNote(typed, `A ${name}, as defined elsewhere in this schema.`);
    }
    opened.add(name);
    return withNote({ ...cut(target), ...beside }, `This shape is called a ${name}.`);
  }

  const body = cut(withoutKeywords(root, "$defs"));
  const kept = Object.entries(root.$defs ?? {}).flatMap(([name, schema]): [string, Schema][] =>
    recursive.has(name) ? [] : [[name, typeof schema === "boolean" ? schema : cut(schema)]],
  );
  return withDefinitions(body, new Map(kept));
}
