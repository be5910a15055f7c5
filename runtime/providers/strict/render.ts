import type { TagKey } from "../../core/catalog.js";
import { mapValues, own, sameJson } from "../../core/json.js";
import { EACH, type Path } from "../../core/path.js";
import type { JsonType, Schema, SchemaObject } from "../../core/schema-types.js";
import { asObject, hasType, listedBy } from "../../schema/keywords.js";
import { dereference, refName, refTarget } from "../../schema/refs.js";
import { acceptsNothing } from "../../schema/view/index.js";
import { withoutKeywords } from "../../schema/walk.js";
import { flatten, renderedTypes, rendersAsMap } from "../schema/frozen.js";
import { moveToDescription, withNote } from "../schema/notes.js";
import type { Report } from "../unsupported.js";
import {
  asReference,
  branchesOf,
  defaultsToLiteral,
  dependsOnAbsence,
  neededFields,
  offersNull,
  withConditionalFields,
} from "./contract.js";
import { describe, WORDING, type StrictRules } from "./rules.js";
import { NULL_MARKER, type StrictSchema } from "./strict-schema.js";

/** A definition that is merged into a part of itself by `allOf` would be expanded for ever. */
const MAX_PATH = 100;

const NULL_MARKER_NOTE = `Send null to leave this field out. To set it to null, send ${JSON.stringify(NULL_MARKER)}.`;

/** Fields that need care, by name. */
type SpecialFields = {
  /** The version tag. */
  tagKey: TagKey | undefined;
  /** Those that tell the branches of a union apart. */
  discriminators: Set<string>;
  /** Those that some calls must leave out, even if their default is null. */
  omitted: Set<string>;
};

/** The strict form of a modern schema whose root is a plain object. */
export function renderStrict(
  root: SchemaObject,
  rules: StrictRules,
  report: Report,
  { tagKey, discriminators, omitted }: SpecialFields,
): StrictSchema {
  const optional = new Set<Schema>();
  const encoded = new Set<Schema>();
  const nullMarkers = new Set<Schema>();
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
    if (!types.includes("object") && !types.includes("array"))
      return renderScalar(node, types, path);
    if (listedBy(node) !== undefined) {
      return refuse(path, "an object or a list as a literal", "Describe its members instead");
    }
    if (types.length === 1)
      return types[0] === "array" ? renderList(node, path) : renderObject(node, path);
    return renderEachType(node, types, path);
  }

  function renderEachType(node: SchemaObject, types: JsonType[], path: Path): SchemaObject {
    const bare = withoutKeywords(node, ...WORDING);
    return renderUnion(
      node,
      types.map((type) => ({ ...(type === "null" ? withoutKeywords(bare, "enum") : bare), type })),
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

  function renderScalar(node: SchemaObject, types: JsonType[], path: Path): SchemaObject {
    const literals = listedBy(node);
    if (literals !== undefined && rules.takesLiterals?.(literals, types) === false) {
      const used = types.filter((type) => literals.some((literal) => hasType(literal, type)));
      if (types.length > 1) return renderEachType(node, used, path);
      const described = { type: types[0], ...describe(node, types, rules) };
      return moveToDescription({ ...described, enum: literals }, ["enum"]);
    }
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
    const mustBeOmissible = omitted.has(name) || dependsOnAbsence(owner, name);
    // A call with no discriminator would fit no branch, or several.
    if (discriminators.has(name) && !mustBeOmissible && defaultsToLiteral(field, root))
      return rendered;
    if (!offersNull(field, root)) return orAbsent(rendered, { type: "null" });
    const absenceIsNull = dereference(field, root).default === null;
    if (absenceIsNull && !mustBeOmissible) return rendered;
    if (rules.hasNullMarker) return orAbsent(rendered, nullMarker());
    if (mustBeOmissible) {
      return refuse(path, "a rule about a nullable field being left out", "Make it not nullable");
    }
    const note = "Here null is a value of its own: it does not mean that the field is left out.";
    return withNote(rendered.$ref === undefined ? rendered : { anyOf: [rendered] }, note);
  }

  function nullMarker(): SchemaObject {
    const marker: SchemaObject = {
      type: "object",
      properties: mapValues(NULL_MARKER, (value): Schema => ({ type: "boolean", const: value })),
      required: Object.keys(NULL_MARKER),
      additionalProperties: false,
    };
    nullMarkers.add(marker);
    return marker;
  }

  /** A field whose `null` leaves it out. `added` is that `null` or, if it has one already, a marker. */
  function orAbsent(rendered: SchemaObject, added: SchemaObject): SchemaObject {
    const { title, description, anyOf } = rendered;
    // An encoded string is known by its identity, so it stays whole.
    const whole = encoded.has(rendered);
    const bare = whole ? rendered : withoutKeywords(rendered, "title", "description");
    const nullable: SchemaObject = {
      anyOf: [...(anyOf ?? [bare]), added],
      ...(!whole && { title, description }),
    };
    const field = nullMarkers.has(added) ? withNote(nullable, NULL_MARKER_NOTE) : nullable;
    optional.add(field);
    return field;
  }

  const schema = renderValue({ ...withoutKeywords(root, "$defs"), type: "object" }, []);
  if (definitions.size > 0) {
    schema.$defs = Object.fromEntries(
      [...definitions].map(([name, rendered]) => [name, rendered === "under way" ? {} : rendered]),
    );
  }
  return { schema, optional, encoded, nullMarkers };
}

/** A union of bare literals of one type. Claude counts unions against a limit, and not enums. */
function asOneEnum(branches: SchemaObject[]): SchemaObject | undefined {
  const { type } = asObject(branches[0] ?? true);
  const alike = branches.every(
    (branch) => branch.type === type && listedBy(branch) && Object.keys(branch).length === 2,
  );
  return alike ? { type, enum: branches.flatMap((branch) => listedBy(branch) ?? []) } : undefined;
}
