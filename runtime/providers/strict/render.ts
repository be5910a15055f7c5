import type { TagKey } from "../../core/catalog.js";
import { own, sameJson } from "../../core/json.js";
import { EACH, type Path } from "../../core/path.js";
import type { JsonType, Schema, SchemaObject } from "../../core/schema-types.js";
import { fits } from "../../schema/faults.js";
import { asObject, hasType, isAssertion, listedBy, withoutWording } from "../../schema/keywords.js";
import { dereference, refName, refTarget } from "../../schema/refs.js";
import { acceptsNothing, mergeKeywords, unionKeywords } from "../../schema/view/index.js";
import { withoutKeywords } from "../../schema/walk.js";
import { flatten, renderedTypes, rendersAsMap } from "../schema/frozen.js";
import { moveToDescription, withNote } from "../schema/notes.js";
import { onlyConstrains, uniteFields } from "../schema/root.js";
import type { Report } from "../unsupported.js";
import { describe, WORDING, type StrictRules } from "./rules.js";
import type { StrictSchema } from "./strict-schema.js";

/** A definition that is merged into a part of itself by `allOf` would be expanded for ever. */
const MAX_PATH = 100;

/** The strict form of a modern schema whose root is a plain object. */
export function renderStrict(
  root: SchemaObject,
  rules: StrictRules,
  report: Report,
  tagKey?: TagKey,
): StrictSchema {
  const optional = new Set<Schema>();
  const encoded = new Set<Schema>();
  const definitions = new Map<string, SchemaObject | "under way">();
  let endless = false;

  function refuse(path: Path, what: string, remedy: string): SchemaObject {
    report(path, `${rules.label} cannot express ${what}.`, `${remedy}, or turn strict off.`);
    return {};
  }

  function renderValue(schema: Schema, path: Path): SchemaObject {
    if (path.length > MAX_PATH) {
      endless = true;
      refuse(path.slice(0, 1), "recursion through allOf", "Refer to the definition by $ref alone");
    }
    if (endless) return {};
    const reference = asReference(schema, root);
    if (reference?.$ref !== undefined) return renderReference(reference.$ref, reference, path);
    const node = flatten(schema, root);
    const branches = branchesOf(node, root);
    if (branches !== undefined) return renderUnion(node, branches, path);
    const types = renderedTypes(node);
    if (types === undefined) return refuse(path, "a free-form value", "Give it a type");
    if (acceptsNothing(flatten(node, root)))
      return refuse(path, "a value that nothing fits", "Remove it");
    if (!types.includes("object") && !types.includes("array")) return renderScalar(node, types);
    if (listedBy(node) !== undefined) {
      return refuse(path, "an object or a list as a literal", "Describe its members instead");
    }
    if (types.length === 1)
      return types[0] === "array" ? renderList(node, path) : renderObject(node, path);
    const bare = withoutKeywords(node, ...WORDING);
    return renderUnion(
      node,
      types.map((type) => ({ ...bare, type })),
      path,
    );
  }

  function renderReference($ref: string, node: SchemaObject, path: Path): SchemaObject {
    const name = refName($ref);
    if (!definitions.has(name)) {
      definitions.set(name, "under way");
      definitions.set(name, renderValue(refTarget($ref, root), path));
    } else if (definitions.get(name) === "under way" && !rules.takesRecursion) {
      return refuse(path, "recursion", "Spell out the levels that you need");
    }
    const wording = moveToDescription(describe(node, [], rules), ["default"]);
    if (Object.keys(wording).length === 0) return { $ref };
    return rules.takesWordingBesideRef ? { $ref, ...wording } : { anyOf: [{ $ref }], ...wording };
  }

  function renderUnion(node: SchemaObject, branches: Schema[], path: Path): SchemaObject {
    if (branches.length === 0) return refuse(path, "a value that nothing fits", "Remove it");
    const rendered = branches.map((branch) => renderValue(branch, path));
    return { ...(asOneEnum(rendered) ?? { anyOf: rendered }), ...describe(node, [], rules) };
  }

  function renderScalar(node: SchemaObject, types: JsonType[]): SchemaObject {
    // A member of another type can never be sent, and must not be offered.
    const members = node.enum?.filter((member) => types.some((type) => hasType(member, type)));
    return {
      type: types.length === 1 ? types[0] : types,
      ...(node.const === undefined ? members && { enum: members } : { const: node.const }),
      ...describe(node, types, rules),
    };
  }

  /** A tuple is a list of any of its members; which goes where is said in the description. */
  function renderList(node: SchemaObject, path: Path): SchemaObject {
    const { prefixItems = [], items = true, maxItems = Infinity } = node;
    const longest = items === false ? Math.min(maxItems, prefixItems.length) : maxItems;
    const members = [...prefixItems, ...(longest > prefixItems.length ? [items] : [])];
    const kinds = members.filter((one, at) => members.findIndex((m) => sameJson(m, one)) === at);
    const item = kinds.length > 1 ? { anyOf: kinds } : (kinds[0] ?? { type: "null" });
    const bounded = longest === Infinity ? node : { ...node, maxItems: longest };
    const rendered = renderValue(item, [...path, EACH]);
    return { type: "array", items: rendered, ...describe(bounded, ["array"], rules) };
  }

  function renderObject(written: SchemaObject, path: Path): SchemaObject {
    const node = withConditionalFields(written, root);
    const declared = Object.entries(node.properties ?? {});
    const hasFields = declared.some(([name]) => path.length > 0 || name !== tagKey);
    if (rendersAsMap(node, hasFields))
      return refuse(path, "a map", "Use a list of { key, value } objects");
    if (!hasFields && path.length > 0 && node.additionalProperties !== false) {
      return renderJsonText(node);
    }
    const fields = declared.filter(([, field]) => !acceptsNothing(flatten(field, root)));
    const names = fields.map(([name]) => name);
    for (const name of neededFields(node, root)) {
      if (!names.includes(name))
        refuse([...path, name], "a required field with no schema", "Declare it");
    }
    return {
      type: "object",
      ...describe(node, ["object"], rules),
      properties: Object.fromEntries(names.map((name) => [name, renderField(node, name, path)])),
      required: rules.requiresAll ? names : (node.required ?? []),
      additionalProperties: false,
    };
  }

  /** Closing an open object that lists no fields would leave the model only `{}` to send. */
  function renderJsonText(node: SchemaObject): SchemaObject {
    const wording = moveToDescription(
      { ...describe(node, ["object"], rules), required: node.required },
      ["default", "required"],
    );
    const text = withNote({ type: "string", ...wording }, "A JSON object, written as a string.");
    encoded.add(text);
    return text;
  }

  function renderField(owner: SchemaObject, name: string, parent: Path): SchemaObject {
    const path = [...parent, name];
    const field = own(owner.properties, name) ?? true;
    const rendered = renderValue(field, path);
    if (!rules.requiresAll || owner.required?.includes(name)) return rendered;
    if (!offersNull(field, root)) return orAbsent(rendered);
    if (dependsOnAbsence(owner, name)) {
      return refuse(path, "a rule about a nullable field being left out", "Make it not nullable");
    }
    if (dereference(field, root).default === null) return rendered;
    const note = "Here null is a value of its own: it does not mean that the field is left out.";
    return withNote(rendered.$ref === undefined ? rendered : { anyOf: [rendered] }, note);
  }

  function orAbsent(rendered: SchemaObject): SchemaObject {
    const { title, description, anyOf } = rendered;
    // An encoded string is known by its identity, so it stays whole.
    const whole = encoded.has(rendered);
    const bare = whole ? rendered : withoutKeywords(rendered, "title", "description");
    const nullable: SchemaObject = {
      anyOf: [...(anyOf ?? [bare]), { type: "null" }],
      ...(!whole && { title, description }),
    };
    optional.add(nullable);
    return nullable;
  }

  const schema = renderValue({ ...withoutKeywords(root, "$defs"), type: "object" }, []);
  if (definitions.size > 0) {
    schema.$defs = Object.fromEntries(
      [...definitions].map(([name, rendered]) => [name, rendered === "under way" ? {} : rendered]),
    );
  }
  return { schema, optional, encoded };
}

/** A union of bare literals of one type. Claude counts unions against a limit, and not enums. */
function asOneEnum(branches: SchemaObject[]): SchemaObject | undefined {
  const { type } = asObject(branches[0] ?? true);
  const alike = branches.every(
    (branch) => branch.type === type && listedBy(branch) && Object.keys(branch).length === 2,
  );
  return alike ? { type, enum: branches.flatMap((branch) => listedBy(branch) ?? []) } : undefined;
}

// Questions about the contract's schema that strict rendering asks.

/** `schema` as a reference with only wording beside it, if that is all that it is. */
function asReference(schema: Schema, root: SchemaObject): SchemaObject | undefined {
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
function branchesOf(node: SchemaObject, root: SchemaObject): Schema[] | undefined {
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
function offersNull(schema: Schema, root: SchemaObject): boolean {
  if (!fits(schema, null, root)) return false;
  const node = flatten(schema, root);
  const branches = branchesOf(node, root);
  return (
    branches?.some((one) => offersNull(one, root)) ?? renderedTypes(node)?.includes("null") ?? false
  );
}

const PRESENCE_RULES = "oneOf allOf not if then else dependentRequired dependentSchemas".split(" ");

/** Whether an object has a rule that may depend on the field `name` being left out. */
function dependsOnAbsence(node: SchemaObject, name: string): boolean {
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
function withConditionalFields(node: SchemaObject, root: SchemaObject): SchemaObject {
  if (node.additionalProperties === false) return node;
  const added = Object.entries(uniteFields(conditionalRules(node, root))).filter(
    ([name]) => own(node.properties, name) === undefined,
  );
  return { ...node, properties: { ...node.properties, ...Object.fromEntries(added) } };
}

/** The fields that an object requires, always or under a condition. */
function neededFields(node: SchemaObject, root: SchemaObject): string[] {
  if (node.additionalProperties === false) return node.required ?? [];
  return [node, ...conditionalRules(node, root)].flatMap((rule) => [
    ...(rule.required ?? []),
    ...Object.values(rule.dependentRequired ?? {}).flat(),
  ]);
}
