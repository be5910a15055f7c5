// Gemini's `parameters` field takes a small part of OpenAPI, and refuses any other keyword. toolpin
// lists tools in `parametersJsonSchema`, but some frameworks can send only this field.
import { mapValues } from "../../../core/json.js";
import type { JsonType, Schema, SchemaObject } from "../../../core/schema-types.js";
import { ToolpinError } from "../../../core/toolpin-error.js";
import { hasType, isAssertion, listedBy, withoutWording } from "../../../schema/keywords.js";
import { modernise } from "../../../schema/modernise.js";
import { acceptsNothing, mergeKeywords, unionKeywords } from "../../../schema/view/index.js";
import { withoutKeywords } from "../../../schema/walk.js";
import { asObjectSchema } from "../../listing.js";
import { flatten, renderedTypes } from "../../schema/frozen.js";
import { moveToDescription, withNote } from "../../schema/notes.js";
import { isPortable } from "../../schema/patterns.js";
import { onlyConstrains } from "../../schema/root.js";
import { constraintsOn } from "../../strict/rules.js";
import type { ObjectSchema } from "../../tool-list.js";

/** The field has no references, so a definition is spelled out at each use. */
const MOST_VALUES = 20_000;

const KEPT = new Set(
  "title description default minimum maximum minLength maxLength minItems maxItems minProperties maxProperties".split(
    " ",
  ),
);

/**
 * A `parametersJsonSchema` of the `gemini` format, rewritten for `parameters`. What that field cannot
 * hold is described. Calls need no change. Throws `unsupported_schema` if it would grow too large.
 */
export function asGeminiParameters(listed: SchemaObject): ObjectSchema {
  const root = modernise(listed);
  let values = 0;

  /** The forms of a value that each have one type, or none if the value is free-form. */
  function formsOf(schema: Schema): SchemaObject[] {
    if (++values > MOST_VALUES) {
      const message = `With its references spelled out for Gemini's "parameters" field, this tool has over ${MOST_VALUES} values. Simplify or split it.`;
      throw new ToolpinError("unsupported_schema", message);
    }
    const node = flatten(schema, root);
    if (acceptsNothing(node)) return [];
    const [keyword] = unionKeywords(node);
    if (keyword === undefined || onlyConstrains(node, root)) {
      const types = renderedTypes(node) ?? (node.additionalProperties ? ["object"] : undefined);

      const members = listedBy(node);
      return (
        types
          ?.filter((type) => members?.some((member) => hasType(member, type)) ?? true)
          .map((type) => ({ ...node, type })) ?? [node]
      );
    }
    const shared = withoutWording(withoutKeywords(node, keyword));
    return (node[keyword] ?? [])
      .flatMap((branch) => formsOf(mergeKeywords(flatten(branch, root), shared)))
      .map((form) => withWordingOf(node, form));
  }

  function renderValue(schema: Schema): SchemaObject {
    const forms = formsOf(schema);
    const others = forms.filter((form) => form.type !== "null");
    const nullable = others.length < forms.length && { nullable: true };
    const rendered = foldLiterals(others).map((form) => ({ ...renderForm(form), ...nullable }));
    // Gemini refuses any keyword beside `anyOf`.
    if (rendered.length > 1) return { anyOf: rendered };
    return rendered[0] ?? withNote({ type: "string", nullable: true }, "Always null.");
  }

  function renderForm(form: SchemaObject): SchemaObject {
    const type = typeof form.type === "string" ? form.type : undefined;
    const said = describe(form, type);
    if (type === undefined) return withNote(said, "Any JSON value.");
    if (type === "array") {
      const { prefixItems = [], items = prefixItems.length === 0 } = form;
      const anyOf = [...prefixItems, items];
      return { type, ...said, items: renderValue(prefixItems.length > 0 ? { anyOf } : items) };
    }
    if (type !== "object") return { type, ...said };
    const fields = Object.entries(form.properties ?? {}).filter(
      ([, field]) => !acceptsNothing(flatten(field, root)),
    );
    const properties = mapValues(Object.fromEntries(fields), renderValue);
    // Gemini refuses a required name that it does not find among the properties.
    const required = form.required?.filter((name) => Object.hasOwn(properties, name));
    const isWhole = required?.length === form.required?.length;
    const noted = isWhole ? said : withNote(said, `(required: ${JSON.stringify(form.required)})`);
    return { type, ...noted, properties, required };
  }

  return asObjectSchema(renderForm({ ...flatten(root, root), type: "object" }));
}

function withWordingOf(union: SchemaObject, form: SchemaObject): SchemaObject {
  const description = [union.description, form.description].filter(Boolean).join("\n");
  const { title = union.title, default: fallback = union.default } = form;
  return { ...form, title, default: fallback, description: description || undefined };
}

/** Literals of one type and wording become one enum, since some frameworks refuse every union. */
function foldLiterals(forms: SchemaObject[]): SchemaObject[] {
  const folded = new Map<unknown, SchemaObject>();
  for (const form of forms) {
    const members = listedBy(form);
    const rest = withoutKeywords(form, "const", "enum");
    const isBare = Object.keys(rest).every((key) => key === "type" || !isAssertion(key));
    const key = members && isBare ? JSON.stringify([form.type, form.description]) : form;
    const before = folded.get(key)?.enum ?? [];
    folded.set(key, members ? { ...rest, enum: [...before, ...members] } : form);
  }
  return [...folded.values()];
}

/** The wording of `form` and its constraints on `type`: as keywords, or else in the description. */
function describe(form: SchemaObject, type: JsonType | undefined): SchemaObject {
  const members = form.enum?.filter((member) => type === undefined || hasType(member, type));
  const { patternProperties, additionalProperties: rest } = form;
  const said: SchemaObject = {
    ...Object.fromEntries(constraintsOn(form, type ? [type] : []).map((key) => [key, form[key]])),
    enum: members,
    ...(type === "object" && {
      patternProperties,
      additionalProperties: typeof rest === "object" ? rest : undefined,
    }),
  };
  const keeps = (keyword: string): boolean => {
    if (keyword === "enum") return type === "string" && !members?.includes("");
    if (keyword === "pattern") return isPortable(form.pattern);
    return keyword === "format" ? form.format === "date-time" : KEPT.has(keyword);
  };
  return moveToDescription(
    said,
    Object.keys(said).filter((keyword) => !keeps(keyword)),
  );
}
