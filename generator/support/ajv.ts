// ajv, set up to give the same verdicts ahead of time and in generated code.
import { _, Ajv2020, Name, type Code, type KeywordCxt } from "ajv/dist/2020.js";
import standalone from "ajv/dist/standalone/index.js";
import { mapValues, own, sameJson } from "../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { isAssertion } from "../../runtime/schema/keywords.js";
import {
  compilePattern,
  fitsFormat,
  hasUniqueItems,
  isCheckedFormat,
  isMultipleOf,
  textLength,
} from "../../runtime/schema/primitives.js";
import { mapSubschemas, visitSchemas, withoutKeywords } from "../../runtime/schema/walk.js";

/** What standalone code calls. Generated files import these from `toolpin/internal`. */
const HELPERS = { fitsFormat, hasUniqueItems, isMultipleOf, sameJson, textLength };

export const HELPER_NAMES: string[] = ["compilePattern", ...Object.keys(HELPERS)];

function helper({ gen }: KeywordCxt, name: keyof typeof HELPERS): Name {
  return gen.scopeValue("func", { ref: HELPERS[name], code: new Name(name) });
}

function equals(cxt: KeywordCxt, value: unknown, code: Code): Code {
  if (
    typeof value === "string" ||
    typeof value === "number" ||
    typeof value === "boolean" ||
    value === null
  ) {
    return _`${cxt.data} === ${value}`;
  }
  return _`${helper(cxt, "sameJson")}(${cxt.data}, ${code})`;
}

type Override = {
  type?: ("string" | "number" | "array")[];
  before?: string;
  passes(cxt: KeywordCxt): Code;
};

/** ajv's own versions of these call `require`, are quadratic, throw on odd keys, or refuse 19.99. */
const OVERRIDES: Record<string, Override> = {
  const: { passes: (cxt) => equals(cxt, cxt.schema, _`${cxt.schemaCode}`) },
  enum: {
    passes(cxt) {
      const members: unknown[] = cxt.schema;
      if (members.length > 0 && members.length <= 50) {
        return members
          .map((member, index) => equals(cxt, member, _`${cxt.schemaCode}[${index}]`))
          .reduce((either, next) => _`${either} || ${next}`);
      }
      return _`${cxt.schemaCode}.some((member) => ${helper(cxt, "sameJson")}(member, ${cxt.data}))`;
    },
  },
  // Lengths go first, so that a pattern never runs over text that is too long.
  maxLength: {
    type: ["string"],
    before: "pattern",
    passes: (cxt) =>
      _`${cxt.data}.length <= ${cxt.schema} || ${helper(cxt, "textLength")}(${cxt.data}) <= ${cxt.schema}`,
  },
  minLength: {
    type: ["string"],
    before: "pattern",
    passes: (cxt) =>
      _`${cxt.data}.length >= ${2 * cxt.schema} || ${helper(cxt, "textLength")}(${cxt.data}) >= ${cxt.schema}`,
  },
  format: {
    type: ["string", "number"],
    passes: (cxt) => _`${helper(cxt, "fitsFormat")}(${cxt.data}, ${cxt.schema})`,
  },
  multipleOf: {
    type: ["number"],
    passes: (cxt) => _`${helper(cxt, "isMultipleOf")}(${cxt.data}, ${cxt.schema})`,
  },
  uniqueItems: {
    type: ["array"],
    passes: (cxt) => _`${!cxt.schema} || ${helper(cxt, "hasUniqueItems")}(${cxt.data})`,
  },
};

/** Marks the schemas that become functions. Faults are explained elsewhere, so they build none. */
const QUIET = "x-toolpin-quiet";

function createAjv(schemas: SchemaObject[]): Ajv2020 {
  const regExp = Object.assign((pattern: string) => compilePattern(pattern), {
    code: "compilePattern",
  });
  const ajv = new Ajv2020({
    strict: false,
    strictNumbers: true,
    meta: false,
    validateSchema: false,
    messages: false,
    logger: false,
    ownProperties: schemas.some(namesInheritedField),
    code: { source: true, esm: true, optimize: 1, regExp },
  });
  // These two add bookkeeping to every validator, and Ajv2020 turns them on whatever it is given.
  ajv.opts.unevaluated = schemas.some((schema) => uses(schema, /^unevaluated/));
  ajv.opts.dynamicRef = schemas.some((schema) => uses(schema, /^\$(dynamic|recursive)/));
  ajv.addKeyword({
    keyword: QUIET,
    before: "$ref",
    code: ({ it }) => void Object.assign(it, { createErrors: false }),
  });
  flattenProperties(ajv);
  for (const [keyword, override] of Object.entries(OVERRIDES)) {
    ajv.removeKeyword(keyword).addKeyword({
      keyword,
      type: override.type,
      before: override.before,
      code: (cxt) => cxt.pass(_`(${override.passes(cxt)})`),
    });
  }
  return ajv;
}

/**
 * ajv nests each field's check inside the one before, and a compiler that indents them makes most of
 * the file white space. Outside a union a fault ends the function anyway, so they can follow each other.
 */
function flattenProperties(ajv: Ajv2020): void {
  const keyword = ajv.getKeyword("properties");
  if (typeof keyword !== "object" || !("code" in keyword) || keyword.code === undefined) return;
  const { code } = keyword;
  keyword.code = (cxt) => {
    if (cxt.it.compositeRule !== true) cxt.ok = () => undefined;
    code(cxt);
  };
}

function uses(schema: SchemaObject, keywords: RegExp): boolean {
  let found = false;
  visitSchemas(
    schema,
    (node) => void (found ||= Object.keys(node).some((key) => keywords.test(key))),
  );
  return found;
}

function compilable(schema: SchemaObject): SchemaObject {
  const quiet = (node: SchemaObject): SchemaObject => ({ ...node, [QUIET]: true });
  const root = quiet(assertionsOf(schema));
  if (root.$defs === undefined) return root;
  const $defs = mapValues(root.$defs, (node) => (typeof node === "boolean" ? node : quiet(node)));
  return { ...root, $defs };
}

/** Only what decides a verdict. ajv skips a property named `__proto__`, but not a pattern for it. */
export function assertionsOf(schema: SchemaObject): SchemaObject {
  const inert = Object.keys(schema).filter(
    (keyword) => keyword !== "$defs" && !isAssertion(keyword),
  );
  if (schema.format !== undefined && !isCheckedFormat(schema.format)) inert.push("format");
  const node = mapSubschemas(withoutKeywords(schema, ...inert), (child: Schema) =>
    typeof child === "boolean" ? child : assertionsOf(child),
  );
  if (node.properties !== undefined) node.properties = tagsFirst(node.properties);
  const proto = own(node.properties, "__proto__");
  if (proto !== undefined)
    node.patternProperties = { ...node.patternProperties, "^__proto__$": proto };
  return node.prefixItems === undefined ? node : withArrayChecksApart(node);
}

/** A wrong branch of a recursive union then fails at once; otherwise each level doubles the time. */
function tagsFirst(properties: Record<string, Schema>): Record<string, Schema> {
  const isTag = (field: Schema): number =>
    Number(typeof field === "object" && ("const" in field || "enum" in field));
  return Object.fromEntries(Object.entries(properties).sort(([, a], [, b]) => isTag(b) - isTag(a)));
}

/** ajv skips the keywords after `prefixItems` when the array is shorter than the prefix. */
function withArrayChecksApart(node: SchemaObject): SchemaObject {
  const skipped = ["contains", "minContains", "maxContains", "uniqueItems"];
  const apart = Object.entries(node).filter(([keyword]) => skipped.includes(keyword));
  if (apart.length === 0) return node;
  const allOf = [...(node.allOf ?? []), Object.fromEntries(apart)];
  return { ...withoutKeywords(node, ...skipped), allOf };
}

/** Checking for own properties is slower, and matters only for names such as `constructor`. */
function namesInheritedField(schema: SchemaObject): boolean {
  let found = false;
  visitSchemas(
    schema,
    ({ properties, required = [], dependentRequired = {}, dependentSchemas }) => {
      const keyed = Object.keys({ ...properties, ...dependentRequired, ...dependentSchemas });
      const names = [...keyed, ...required, ...Object.values(dependentRequired).flat()];
      found ||= names.some((name) => name in Object.prototype);
    },
  );
  return found;
}

/** Compiles a modern schema with ajv. It takes milliseconds; `fits` is quicker for a few values. */
export function compileValidator(schema: SchemaObject): (value: unknown) => boolean {
  return createAjv([schema]).compile(compilable(schema));
}

/** Source text for a module's validators: `const <name> = ...` for each modern schema. */
export function standaloneValidators(schemas: Map<string, SchemaObject>): string {
  const ajv = createAjv([...schemas.values()]);
  for (const [name, schema] of schemas) ajv.addSchema(compilable(schema), name);
  return standalone.default(
    ajv,
    Object.fromEntries([...schemas.keys()].map((name) => [name, name])),
  );
}
