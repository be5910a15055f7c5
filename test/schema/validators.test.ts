import { describe, expect, test } from "vitest";
import { compileValidator } from "../../generator/support/ajv.js";
import { checkInputSchema, checkSchema } from "../../generator/load/schema/check.js";
import { contractHash } from "../../generator/support/hash.js";
import { fits } from "../../runtime/schema/faults.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { EACH, formatPath, parsePath } from "../../runtime/core/path.js";

describe.each([
  ["multipleOf in decimals", { multipleOf: 0.01 }, [19.99, 0.07, 1e21], [19.991, 1e-7]],
  ["a pattern without the u flag", { pattern: "^a\\-b$" }, ["a-b"], ["ab"]],
  ["a pattern with it", { pattern: "^\\p{L}$" }, ["é"], ["1"]],
  ["lengths in code points", { minLength: 2, maxLength: 2 }, ["😀😀"], ["😀", "abc"]],
  ["a required constructor", { required: ["constructor"] }, [{ constructor: 1 }], [{}]],
  [
    "an optional toString",
    { properties: { toString: { type: "string" } } },
    [{}],
    [{ toString: 1 }],
  ],
  [
    "a field named __proto__",
    JSON.parse('{"properties":{"__proto__":{"type":"string"}},"additionalProperties":false}'),
    [JSON.parse('{"__proto__":"x"}'), {}],
    [JSON.parse('{"__proto__":1}')],
  ],
  [
    "uniqueItems over odd keys",
    { uniqueItems: true },
    [
      [{ valueOf: 1 }, { valueOf: 2 }],
      [1, "1"],
    ],
    [
      [
        { toString: 1, a: 2 },
        { a: 2, toString: 1 },
      ],
    ],
  ],
  [
    "uniqueItems in a short tuple",
    { prefixItems: [true, true, { type: "string" }], uniqueItems: true },
    [[1, 2]],
    [[1, 1]],
  ],
  [
    "contains in a short tuple",
    { prefixItems: [{ type: "string" }], contains: { const: "a" } },
    [["a"]],
    [[]],
  ],
  ["an enum of objects", { enum: [{ a: 1 }, null] }, [{ a: 1 }, null], [{ a: 2 }, 0]],
  ["a known format", { format: "date" }, ["2026-02-28", 5], ["2026-02-30"]],
  ["a numeric format", { format: "int32" }, [5, "text"], [2 ** 31]],
  ["an unknown format", { format: "ticket-id", type: "string", "x-a": 1 }, ["any"], [1]],
  [
    "a draft-07 tuple",
    { items: [{ type: "string" }], additionalItems: false },
    [["a"]],
    [[1], ["a", "b"]],
  ],
  [
    "draft-07 dependencies",
    { dependencies: { a: ["b"], c: { required: ["d"] } } },
    [{ a: 1, b: 1 }],
    [{ a: 1 }, { c: 1 }],
  ],
  ["a draft-04 bound", { minimum: 0, exclusiveMinimum: true }, [1], [0]],
  ["OpenAPI's nullable", { type: "string", nullable: true }, [null, ""], [1]],
  [
    "nullable beside a reference",
    {
      items: { allOf: [{ $ref: "#/$defs/A" }], nullable: true },
      prefixItems: [{ $ref: "#/$defs/A", nullable: true }],
      $defs: { A: { type: "string" } },
    },
    [[null, null, ""], [""]],
    [[1], ["", 1]],
  ],
  [
    "a root that is a reference",
    { $ref: "#/definitions/A", definitions: { A: { type: "integer" } } },
    [1],
    [1.5],
  ],
  [
    "a pointer into properties",
    { properties: { "a/b": { type: "string" }, c: { $ref: "#/properties/a~1b" } } },
    [{ c: "" }],
    [{ c: 1 }],
  ],
  [
    "recursion to the root",
    { type: "object", properties: { next: { $ref: "#" } } },
    [{ next: {} }],
    [{ next: { next: 1 } }],
  ],
])("%s", (_name, written, valid, invalid) => {
  test("ajv and the interpreter give the right verdicts", () => {
    expect(checkSchema(written)).toEqual([]);
    const schema = modernise(written);
    const expected = [...valid.map(() => true), ...invalid.map(() => false)];
    const validate = compileValidator(schema);
    expect([...valid, ...invalid].map((value) => validate(value))).toEqual(expected);
    expect([...valid, ...invalid].map((value) => fits(schema, value, schema))).toEqual(expected);
  });
});

test.each([
  [{ properties: { a: { type: "str" } } }, ["properties", "a", "type"]],
  [{ properties: { a: { required: true } } }, ["properties", "a", "required"]],
  [{ properties: { a: { type: 5, nullable: true } } }, ["properties", "a", "type"]],
  [{ properties: { a: { allOf: 5, nullable: true } } }, ["properties", "a", "allOf"]],
  [{ properties: { a: "string" } }, ["properties"]],
  [{ properties: { a: { pattern: "(" } } }, ["properties", "a", "pattern"]],
  [{ properties: { a: { $ref: "#/$defs/Gone" } } }, ["properties", "a"]],
  [{ properties: { a: { default: new Date(0) } } }, ["properties", "a", "default"]],
  [{ $defs: { A: { anyOf: [{ $ref: "#/$defs/A" }] } }, $ref: "#/$defs/A" }, []],
  [{ type: "string" }, []],
])("an unusable input schema is refused at its fault (%#)", (schema, at) => {
  expect(checkInputSchema(schema).map((fault) => fault.at)).toEqual([at]);
});

test("a hash follows the order of properties, not of keywords or required", () => {
  const hash = (input) => contractHash({ input });
  const base = hash({ type: "object", properties: { a: {}, b: {} }, required: ["a", "b"] });
  expect(hash({ required: ["b", "a"], properties: { a: {}, b: {} }, type: "object" })).toBe(base);
  expect(hash({ type: "object", properties: { b: {}, a: {} }, required: ["a", "b"] })).not.toBe(
    base,
  );
});

test.each([
  ["", []],
  ["filter.tags[].name", ["filter", "tags", EACH, "name"]],
  ['["a.b"].c[2]', ["a.b", "c", 2]],
])("the path %j is read and written back", (text, path) => {
  expect(parsePath(text)).toEqual(path);
  expect(formatPath(path)).toBe(text);
});

test.each(["a..b", ".a", "a.", "a[", "a[]b"])("%j is no path", (text) => {
  expect(parsePath(text)).toBeUndefined();
});

test("a recursive union whose tag comes last is not checked twice at each level", () => {
  const branch = (kind) => ({
    type: "object",
    properties: { child: { $ref: "#/$defs/Node" }, kind: { const: kind } },
  });
  const accepts = compileValidator({
    $ref: "#/$defs/Node",
    $defs: { Node: { anyOf: [branch("a"), branch("b")] } },
  });
  let reads = 0;
  let tree: object = new Proxy({ kind: "b" }, { get: (leaf, key) => (reads++, leaf[key]) });
  for (let level = 0; level < 16; level += 1) tree = { child: tree, kind: "b" };
  expect(accepts(tree)).toBe(true);
  expect(reads).toBeLessThan(16);
});

test("a schema past the limit on size is refused at once, unless it is published", () => {
  const doubled = Array.from({ length: 60 }).reduce((part) => ({ allOf: [part, part] }), {});
  const long = { description: "a".repeat(9 * 1024 * 1024) };
  for (const schema of [doubled, long]) {
    expect(checkSchema(schema)).toMatchObject([{ message: expect.stringContaining("8388608") }]);
  }
  expect(checkSchema(long, true)).toEqual([]);
});

test("a chain of references past the limit is refused, unless it is published", () => {
  const link = (to) => ({ items: { $ref: `#/$defs/${to}` } });
  const chain = (length) => ({
    ...link(0),
    $defs: Object.fromEntries(
      Array.from({ length: length + 1 }, (_, at) => [at, at < length ? link(at + 1) : {}]),
    ),
  });
  expect(checkSchema(chain(490))).toEqual([]);
  for (const length of [510, 20_000]) {
    expect(checkSchema(chain(length))).toMatchObject([
      { message: expect.stringContaining("more than 1000 schemas deep") },
    ]);
  }
  expect(checkSchema(chain(510), true)).toEqual([]);
});
