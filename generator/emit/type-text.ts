// A modern schema as the text of a TypeScript type.
import { own } from "../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { usableDefault } from "../../runtime/schema/faults.js";
import { asObject, declaredTypes, hasType, listedBy } from "../../runtime/schema/keywords.js";
import { refName } from "../../runtime/schema/refs.js";
import {
  acceptsNothing,
  fieldsOf,
  impliedType,
  isMap,
  partsOf,
  unionKeywords,
} from "../../runtime/schema/view/index.js";
import { alternativesOf, kindOf } from "../adapters/shapes.js";
import { docComment, keyLiteral, valueLiteral } from "../support/code.js";
import { declaration, indented, unionText } from "../support/layout.js";

type TypeContext = {
  root: SchemaObject;
  /** The type's name for each of the root's `$defs`. */
  definitions: Map<string, string>;
  /** Whether the runtime has filled defaults in, which makes their fields required. */
  filled: boolean;
};

/** Constraints that no type can say, so they go in the hover. */
const HOVER_KEYWORDS =
  "format pattern minimum exclusiveMinimum maximum exclusiveMaximum multipleOf minLength maxLength minItems maxItems".split(
    " ",
  );

const TYPING_KEYWORDS = ["type", "enum", "const", "anyOf", "oneOf", "properties", "items"];

/** Reading a field of this is a compile error, which is not so for `Record<string, never>`. */
const NO_FIELDS = "Record<never, never>";

/** The members of a union; none for `never`. */
export function alternatives(schema: Schema, context: TypeContext): string[] {
  const node = asObject(schema);
  if (acceptsNothing(node)) return [];
  const literals = listedBy(node);
  if (literals !== undefined) {
    const allowed = literals.filter(
      (value) => declaredTypes(node)?.some((type) => hasType(value, type)) ?? true,
    );
    return union(allowed.map(valueLiteral));
  }

  const combined = [
    ...(node.$ref === undefined
      ? []
      : [[context.definitions.get(refName(node.$ref)) ?? "unknown"]]),
    ...(node.allOf ?? []).map((part) => alternatives(part, context)),
    ...unionKeywords(node).map((keyword) =>
      union((node[keyword] ?? []).flatMap((branch) => alternatives(branch, context))),
    ),
  ].filter((members) => members[0] !== "unknown");
  const saysOnlyItsType = impliedType(node) === undefined && combined.length > 0;
  const parts = saysOnlyItsType ? combined : [ownAlternatives(node, context), ...combined];
  if (combined.length > 0) parts.push(...requiredApart(node, context));
  if (parts.length === 1) return parts.flat();
  return parts.some((members) => members.length === 0) ? [] : [parts.map(grouped).join(" & ")];
}

/** OpenAPI documents often require a field in one part of a schema, and describe it in another. */
function requiredApart(node: SchemaObject, context: TypeContext): string[][] {
  const isTyped = (field: Schema = true): boolean =>
    partsOf([field], context.root).some((part) => TYPING_KEYWORDS.some((key) => key in part));
  const names = partsOf([node], context.root).flatMap(({ required = [], properties }) =>
    required.filter((name) => !isTyped(own(properties, name))),
  );
  const shapes = names.length === 0 ? [] : alternativesOf(node, context.root);
  if (shapes.length === 0 || shapes.some((shape) => kindOf(shape) !== "object")) return [];
  const fields = [...new Set(names)].map((name) => {
    // Intersected with an optional field's type, `unknown` would leave `undefined` in it.
    const isDescribed = shapes.some((shape) => isTyped(fieldsOf(shape).get(name)));
    return `${keyLiteral(name)}: ${isDescribed ? "NonNullable<unknown> | null" : "unknown"};`;
  });
  return [[`{\n${indented(fields.join("\n"))}\n}`]];
}

function union(members: string[]): string[] {
  return members.includes("unknown") ? ["unknown"] : [...new Set(members)];
}

function grouped(members: string[]): string {
  const [only = "never"] = members;
  return members.length > 1 || only.includes(" & ") ? unionText("(", members, ")") : only;
}

function ownAlternatives(node: SchemaObject, context: TypeContext): string[] {
  const types = declaredTypes(node) ?? [impliedType(node)];
  return union(
    types.map((type) => {
      if (type === "object") return objectText(node, context);
      if (type === "array") return arrayText(node, context);
      return type === "integer" ? "number" : (type ?? "unknown");
    }),
  );
}

function arrayText(
  { prefixItems, items = true, minItems = 0, maxItems }: SchemaObject,
  context: TypeContext,
): string {
  const item = (schema: Schema): string => grouped(alternatives(schema, context));
  if (prefixItems === undefined) return `${item(items)}[]`;
  const fixed = prefixItems.map((schema, index) => `${item(schema)}${index < minItems ? "" : "?"}`);
  const ends = items === false || (maxItems !== undefined && maxItems <= prefixItems.length);
  return `[${[...fixed, ...(ends ? [] : [`...${item(items)}[]`])].join(", ")}]`;
}

function objectText(node: SchemaObject, context: TypeContext): string {
  const { properties = {}, required = [] } = node;
  const undeclared = node.patternProperties ? true : (node.additionalProperties ?? true);
  const fields = [...new Set([...Object.keys(properties), ...required])].map((name) => {
    const schema = own(properties, name) ?? undeclared;
    const fallback = usableDefault(schema, context.root);
    const present = required.includes(name) || (context.filled && fallback !== undefined);
    // Nothing could be written for a required field that allows no value.
    const mark = present && schema !== false ? "" : "?";
    const declared = declaration(`${keyLiteral(name)}${mark}:`, alternatives(schema, context));
    return [hover(asObject(schema), fallback), declared].filter(Boolean).join("\n");
  });
  const rest = restMembers(node, fields.length > 0, context);
  if (rest !== undefined) fields.push(declaration("[key: string]:", rest));
  return fields.length === 0 ? NO_FIELDS : `{\n${indented(fields.join("\n"))}\n}`;
}

/** An object that is merely open gets no index signature, so that a stale field fails to compile. */
function restMembers(
  node: SchemaObject,
  hasFields: boolean,
  context: TypeContext,
): string[] | undefined {
  const { additionalProperties, patternProperties } = node;
  // An `additionalProperties` that holds only a description invites other keys too.
  const described = isMap(node) || Object.keys(additionalProperties ?? {}).length > 0;
  if (hasFields) return described ? ["unknown"] : undefined;
  if (!described) {
    const takesNoArguments = node === context.root && additionalProperties === undefined;
    return additionalProperties === false || takesNoArguments ? undefined : ["unknown"];
  }
  return alternatives(
    { anyOf: [...Object.values(patternProperties ?? {}), additionalProperties ?? true] },
    context,
  );
}

export function hover(node: SchemaObject, fallback?: unknown): string {
  const tags = HOVER_KEYWORDS.filter((keyword) => node[keyword] !== undefined).map((keyword) =>
    tag(keyword, node[keyword]),
  );
  if (fallback !== undefined) tags.push(tag("default", fallback));
  if (node.deprecated === true) tags.push("@deprecated");
  return docComment(node.description, tags);
}

function tag(name: string, value: unknown): string {
  return `@${name} ${valueLiteral(value)}`;
}
