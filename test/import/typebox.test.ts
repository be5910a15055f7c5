import { Type } from "@sinclair/typebox";
import fc from "fast-check";
import { expect, test } from "vitest";
import { print } from "../../generator/sources/typebox/print.js";
import { printVersions } from "../../generator/sources/typebox/constants.js";
import { newToolFile } from "../../generator/commands/import/tool-file.js";
import { versionCode } from "../../generator/sources/typebox/print.js";
import { contractHash } from "../../generator/support/hash.js";

const numbered = (contracts) =>
  contracts.map((contract, index) => ({ number: index + 1, code: versionCode(contract) }));

function evaluate(source: string) {
  const body = source.replace(/^import .*$/gm, "").replace(/^export default /m, "return ");
  // oxlint-disable-next-line typescript/no-implied-eval
  const run = new Function("Type", "defineTool", `"use strict"; ${body}`);
  return JSON.parse(JSON.stringify(run(Type, (tool) => tool)));
}

const string = { type: "string" };
const object = { type: "object", properties: { a: string } };
const objectCode = "Type.Object({ a: Type.Optional(Type.String()) })";

test.each([
  [{ type: "string", enum: ["a"] }, 'Type.String({ enum: ["a"] })'],
  [{ type: "string", const: "a" }, 'Type.Literal("a")'],
  [{ type: "integer", const: 1 }, "Type.Integer({ const: 1 })"],
  [{ const: "a" }, 'Type.Unsafe({ const: "a" })'],
  [{ ...object, required: [] }, objectCode],
  [{ ...object, required: ["a"] }, "Type.Object({ a: Type.String() })"],
  [
    { ...object, required: ["b"] },
    'Type.Unsafe({ type: "object", properties: { a: Type.String() }, required: ["b"] })',
  ],
  [{ type: "object" }, 'Type.Unsafe({ type: "object" })'],
  [{ type: "array", items: string }, "Type.Array(Type.String())"],
  [{ type: "array", items: true }, 'Type.Unsafe({ type: "array", items: true })'],
  [
    { type: "array", items: [string], additionalItems: false, minItems: 1, maxItems: 1 },
    "Type.Tuple([Type.String()])",
  ],
  [{ anyOf: [string, { type: "null" }] }, "Type.Union([Type.String(), Type.Null()])"],
  [{ anyOf: [string] }, "Type.Unsafe({ anyOf: [Type.String()] })"],
  [{ type: "object", allOf: [object, object] }, `Type.Intersect([${objectCode}, ${objectCode}])`],
  [{ allOf: [object, object] }, `Type.Unsafe({ allOf: [${objectCode}, ${objectCode}] })`],
  [
    { type: "object", patternProperties: { "^(.*)$": string } },
    "Type.Record(Type.String(), Type.String())",
  ],
  [{ $ref: "#" }, 'Type.Ref("#")'],
  [{ not: {} }, "Type.Never()"],
  [{ description: "a\nb" }, 'Type.Unknown({ description: ["a", "b"].join("\\n") })'],
])("%j is %s", (input, expected) => {
  const code = print(versionCode({ input }), ({ text }) => text);
  expect(code).toBe(`{\ninput: ${expected}, verbatim: true }`);
});

test("names what versions repeat, and only that", () => {
  const field = (description) => ({ type: "string", description });
  const owner = field("The account that owns the repository.");
  const [oldBody, newBody] = [field("The text of the comment."), field("The text, in Markdown.")];
  const contracts = [
    { owner, default: owner, body: oldBody, id: string },
    { owner, default: owner, body: oldBody, id: string, draft: { type: "boolean" } },
    { owner, body: newBody },
    { owner, body: newBody, id: string },
    { owner, body: newBody, id: string },
  ].map((properties) => ({ description: "Short.", input: { type: "object", properties } }));
  const scope = { typebox: "Type", taken: [], constants: new Map() };
  const { constants, versions } = printVersions([], numbered(contracts), scope);
  expect(constants.map(({ name }) => name)).toEqual([
    "owner",
    "defaultSchema",
    "bodyV1",
    "bodyV3",
    "inputV4",
  ]);
  expect(versions[4].code).toBe('{\ndescription: "Short.", input: inputV4, verbatim: true }');
});

const text = fc.oneof(
  fc.constantFrom(
    "*/ `${x}` {{y}} \\",
    "a \r\n\tb\u2028c\n",
    "Type.String(",
    "\ud800",
    "long enough to be given a name of its own",
  ),
  fc.string({ unit: "binary", maxLength: 6 }),
);
const key = fc.constantFrom(
  ..."a,b,A,type,required,input,description,true,null,class,Type".split(","),
  ..."__proto__,constructor,a-b,a b,1,,é,名".split(","),
);
const few = (item) => fc.array(item, { maxLength: 3 });
const keyed = (item) => few(fc.tuple(key, item)).map(Object.fromEntries);
const data = fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null), keyed(text));
const some = (model) =>
  fc
    .subarray(Object.keys(model), { maxLength: 2 })
    .chain((keys) => fc.record(Object.fromEntries(keys.map((name) => [name, model[name]]))));

const { schema } = fc.letrec((tie) => {
  const child = fc.oneof(
    { maxDepth: 3, depthIdentifier: "schema" },
    tie("leaf"),
    tie("schema"),
    tie("schema"),
    fc.boolean(),
  );
  const typed = (type, model = {}) => fc.record({ type: fc.constant(type), ...model });
  const leaf = fc.oneof(
    fc.record(
      {
        type: fc.constantFrom("string", "number", "integer", "boolean", "null", "object", "array", [
          "string",
          "null",
        ]),
        const: data,
        description: text,
      },
      { requiredKeys: [] },
    ),
    typed("object", { properties: keyed(fc.constant(string)) }),
  );
  const members = few(child);
  const core = fc.oneof(
    leaf,
    few(fc.tuple(key, child, fc.boolean())).map((fields) => ({
      type: "object",
      properties: Object.fromEntries(fields),
      required: fields.filter(([, , needed]) => needed).map(([name]) => name),
    })),
    typed("object", { patternProperties: keyed(child) }),
    typed("object", { allOf: members }),
    typed("array", { items: child }),
    members.map((items) => ({
      type: "array",
      items,
      additionalItems: false,
      minItems: items.length,
      maxItems: items.length,
    })),
    ...["anyOf", "allOf", "oneOf"].map((keyword) => fc.record({ [keyword]: members })),
    fc.record({ not: child }),
    fc.record({ $ref: text }),
  );
  const extras = some({
    description: text,
    default: data,
    enum: few(data),
    required: few(key),
    additionalProperties: child,
    unevaluatedProperties: child,
    prefixItems: members,
    dependencies: keyed(fc.oneof(few(key), child)),
    $defs: keyed(child),
    "x-vendor": data,
  });
  return {
    leaf,
    schema: fc.tuple(core, extras).map(([first, second]) => ({ ...first, ...second })),
  };
});

test(
  "any history evaluates to the very schemas that were imported",
  { timeout: 120_000 },
  async () => {
    const history = fc.tuple(text, schema, schema, key);
    await fc.assert(
      fc.asyncProperty(history, async ([description, first, second, name]) => {
        const nested = { type: "object", properties: { [name]: first, other: second } };
        const contracts = [
          { description, input: first },
          { description, input: nested, output: second },
          { input: nested },
        ];
        const added = contracts.map((contract, index) => ({ number: index + 1, contract }));
        const history = { name: description, latest: {}, added };
        const tool = evaluate(await newToolFile(history, "typebox", false));
        expect(tool.name).toBe(description);
        expect(Object.values(tool.versions).map(contractHash)).toEqual(contracts.map(contractHash));
      }),
      { seed: 1, numRuns: 200 },
    );
  },
);
