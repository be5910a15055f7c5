// ajv, extended through `addKeyword` only. Its version is pinned, since generated files hold its
// output and `toolpin check` compares them byte for byte.
import { _, Ajv, Name, type Code, type KeywordCxt } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import type { Schema } from "../../../runtime/core/schema-types.js";

type Scalar = string | number | boolean | null;

type Assertion = {
  type?: ("string" | "number" | "array")[];
  /** Runs after the other keywords, which are cheaper. */
  post?: true;
  passes(cxt: KeywordCxt): Code;
};

/**
 * ajv's own versions of these call `require`, are quadratic, throw on odd keys, or refuse 19.99. The
 * functions that they name come from `toolpin/internal`.
 */
const ASSERTIONS: Record<string, Assertion> = {
  enum: {
    passes: ({ data, schema }) =>
      schema
        .map((member: Scalar) => _`${data} === ${member}`)
        .reduce((either: Code, next: Code) => _`${either} || ${next}`),
  },
  maxLength: {
    type: ["string"],
    passes: ({ data, schema }) =>
      _`${data}.length <= ${schema} || textLength(${data}) <= ${schema}`,
  },
  minLength: {
    type: ["string"],
    passes: ({ data, schema }) =>
      _`${data}.length >= ${2 * schema} || textLength(${data}) >= ${schema}`,
  },
  // After the lengths, so that it never runs over text that is too long. It holds a RegExp's name.
  pattern: { type: ["string"], passes: ({ data, schema }) => _`${new Name(schema)}.test(${data})` },
  format: {
    type: ["string", "number"],
    passes: ({ data, schema }) => _`fitsFormat(${data}, ${schema})`,
  },
  multipleOf: {
    type: ["number"],
    passes: ({ data, schema }) => _`isMultipleOf(${data}, ${schema})`,
  },
  uniqueItems: {
    type: ["array"],
    passes: ({ data, schema }) => _`${!schema} || hasUniqueItems(${data})`,
  },
  // toolpin's own keyword: the names of functions that must all accept the value.
  calls: {
    post: true,
    passes: ({ data, schema }) =>
      schema
        .map((name: string) => _`${new Name(name)}(${data})`)
        .reduce((both: Code, next: Code) => _`${both} && ${next}`),
  },
};

/** Compiles small draft-07 schemas with no references, each to an expression for its function. */
export function createCompiler(): (schema: Schema) => string {
  const ajv = new Ajv({
    strict: false,
    strictNumbers: true,
    meta: false,
    validateSchema: false,
    messages: false,
    logger: false,
    code: { source: true },
  });
  for (const [keyword, assertion] of Object.entries(ASSERTIONS)) {
    const { type, post } = assertion;
    const code = (cxt: KeywordCxt): void => cxt.pass(_`(${assertion.passes(cxt)})`);
    ajv.removeKeyword(keyword).addKeyword({ keyword, type, post, code });
  }
  ajv.removeKeyword("properties");
  ajv.addKeyword({ keyword: "properties", type: "object", code: checkFieldsInTurn });
  ajv.addKeyword({ keyword: "quietly", code: checkWithoutErrors });

  let count = 0;
  return (schema) => {
    const key = `schema${count++}`;
    ajv.addSchema({ quietly: schema }, key);
    const code = standalone.default(ajv, { check: key });
    return `(function (exports) {${code}return exports.check;})({})`;
  };
}

/** ajv nests each field's check inside the one before, which a compiler then indents without end. */
function checkFieldsInTurn(cxt: KeywordCxt): void {
  const { gen, data, keyword } = cxt;
  for (const [name, field] of Object.entries(cxt.schema)) {
    if (field === true) continue;
    gen.if(_`${data}[${name}] !== undefined`, () => {
      cxt.subschema({ keyword, schemaProp: name, dataProp: name }, gen.name("valid"));
    });
  }
}

/** Faults are explained elsewhere, so a validator builds no error objects. */
function checkWithoutErrors(cxt: KeywordCxt): void {
  cxt.subschema({ keyword: cxt.keyword, createErrors: false }, cxt.gen.name("valid"));
}
