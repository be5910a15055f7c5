// ajv, extended through its keywords and options only. Its version is pinned, since generated files
// hold its output and `toolpin check` compares them byte for byte.
import { _, Ajv, Name, type Code, type KeywordCxt } from "ajv";
import type { Schema } from "../../../runtime/core/schema-types.js";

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
  // Its one member is a function's name, so that no text of the user's is in ajv's code.
  enum: { passes: ({ data, schema }) => _`${new Name(schema[0])}(${data})` },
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

/** ajv keeps all that it has compiled, so it is replaced after this many schemas. */
const MOST_KEPT = 2000;

let compiler: { compile: (schema: Schema) => string; known: Map<string, string> } | undefined;

/**
 * Compiles a small draft-07 schema, with no references or fields, to an expression for its function.
 * Most of them recur in tool after tool, so each is compiled once.
 */
export function compileSchema(schema: Schema): string {
  if (compiler === undefined || compiler.known.size >= MOST_KEPT)
    compiler = { compile: createCompiler(), known: new Map() };
  const key = JSON.stringify(schema);
  const code = compiler.known.get(key) ?? compiler.compile(schema);
  compiler.known.set(key, code);
  return code;
}

function createCompiler(): (schema: Schema) => string {
  let source = "";
  // Only the text is wanted, so ajv is left an empty function to evaluate.
  const capture = (code: string): string => {
    source = code;
    return "return () => true";
  };
  const ajv = new Ajv({
    strict: false,
    strictNumbers: true,
    meta: false,
    validateSchema: false,
    messages: false,
    logger: false,
    code: { process: capture },
  });
  for (const [keyword, assertion] of Object.entries(ASSERTIONS)) {
    const { type, post } = assertion;
    const code = (cxt: KeywordCxt): void => cxt.pass(_`(${assertion.passes(cxt)})`);
    ajv.removeKeyword(keyword).addKeyword({ keyword, type, post, code });
  }
  ajv.addKeyword({ keyword: "quietly", code: checkWithoutErrors });
  return (schema) => {
    ajv.compile({ quietly: schema });
    return asVerdictOnly(source);
  };
}

/**
 * ajv's function without its name, its second parameter and the errors that it reports. What is left
 * depends on the schema alone, and is quicker to load.
 */
function asVerdictOnly(source: string): string {
  const body = source
    .slice(source.indexOf("{let vErrors"))
    .replaceAll(/validate\d+\.errors = (?:vErrors|\[\{\}\]);/g, "")
    .replace(/let vErrors = null;(?!.*vErrors)/, "");
  return `(data) => ${body}`;
}

/** Faults are explained elsewhere, so a validator builds no error objects. */
function checkWithoutErrors(cxt: KeywordCxt): void {
  cxt.subschema({ keyword: cxt.keyword, createErrors: false }, cxt.gen.name("valid"));
}
