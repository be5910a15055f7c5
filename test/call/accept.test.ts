import { describe, expect, test } from "vitest";
import { acceptArguments } from "../../runtime/call/index.js";
import {
  argsOf,
  chain,
  closed,
  failureOf,
  integer,
  open,
  validCallOf,
  string,
  versionOf,
} from "./support.js";

const lenient = { lenient: true };

describe("lenient", () => {
  const version = versionOf(
    closed({
      memo: string,
      limit: { ...integer, default: 10 },
      note: { type: ["string", "null"] },
      qty: { type: "number" },
      either: { type: ["string", "integer"] },
      fragile: { type: "boolean" },
      skus: { type: "array", items: string },
      box: { anyOf: [closed({ kg: integer, tag: string }, ["kg"]), { type: "null" }] },
    }),
  );

  test.each([
    [{ memo: null }, {}, ["memo"]],
    [{ limit: null }, {}, ["limit"]],
    [{ qty: "12", fragile: "true" }, { qty: 12, fragile: true }, ["qty", "fragile"]],
    [{ qty: "1.50" }, { qty: 1.5 }, ["qty"]],
    [
      { skus: '["A1","2"]', box: '{"kg":3}' },
      { skus: ["A1", "2"], box: { kg: 3 } },
      ["skus", "box"],
    ],
    [{ box: '{"kg":"3","tag":null}' }, { box: { kg: 3 } }, ["box", "box.kg", "box.tag"]],
    [
      { qty: "1", memo: "12", either: "12", note: null },
      { qty: 1, memo: "12", either: "12", note: null },
      ["qty"],
    ],
    [JSON.stringify('{"qty":1}'), { qty: 1 }, [""]],
  ])("repairs %j, which strict refuses", (sent, args, paths) => {
    expect(failureOf(version, sent).error).toBe("schema_mismatch");
    const validCall = validCallOf(version, sent, lenient);
    expect(validCall.args).toEqual({ limit: 10, ...args });
    expect(validCall.warnings.map(({ code, path }) => [code, path])).toEqual(
      paths.map((path) => ["repaired", path]),
    );
  });

  test.each([
    { limit: "1.9" },
    { limit: true },
    { qty: "007" },
    { qty: "" },
    { qty: "0x10" },
    { qty: "9007199254740993" },
    { qty: "0.1234567890123456789012" },
    { qty: "1e-999" },
    { memo: 12 },
    { fragile: "1" },
    { skus: "A1" },
    { skus: '["A1"' },
    { skus: [null] },
    { box: { kg: null } },
    { unknown: null },
  ])("does not guess at %j", (sent) => {
    expect(failureOf(version, sent, lenient).error).toBe("schema_mismatch");
  });

  test("JSON in a string counts towards the depth limit", () => {
    const lists = versionOf(closed({ a: { type: "array" } }));
    const policy = { lenient: true, limits: { maxBytes: 99, maxDepth: 3 } };
    expect(argsOf(lists, { a: "[[]]" }, policy)).toEqual({ a: [[]] });
    expect(failureOf(lists, { a: "[[[]]]" }, policy).error).toBe("schema_mismatch");
  });

  test("warnings stay few, and a refused value is untouched", () => {
    const numbers = versionOf(closed({ a: { items: integer } }));
    expect(validCallOf(numbers, { a: Array(5000).fill("1") }, lenient).warnings).toHaveLength(11);
    const value = { a: ["1", "x"] };
    expect(acceptArguments(numbers, value, lenient).failure.details).toMatchObject([
      { path: "a[1]" },
    ]);
    expect(value).toEqual({ a: ["1", "x"] });
  });
});

describe("aliases", () => {
  const [version] = chain({
    input: closed({ details: string, lines: { type: "array", items: closed({ count: integer }) } }),
    aliases: [
      { from: "rows[].qty", to: "lines[].count" },
      { from: "rows", to: "lines" },
      { from: "body", to: "details" },
    ],
  });

  test("an older name is read as the new one, with a warning", () => {
    const { args, warnings } = validCallOf(version, {
      body: "b",
      rows: [{ qty: 1 }, { count: 2 }],
    });
    expect(args).toEqual({ details: "b", lines: [{ count: 1 }, { count: 2 }] });
    expect(warnings.map(({ path }) => path)).toEqual(["rows", "body", "lines[0].qty"]);
    expect(validCallOf(version, { details: "b" }).warnings).toBeUndefined();
  });

  test("both names are accepted only with one value", () => {
    expect(argsOf(version, { body: "b", details: "b" })).toEqual({ details: "b" });
    expect(failureOf(version, { body: "a", details: "b" }).hint).toBe('Send only "details".');
    expect(argsOf(version, { body: "a", details: null }, lenient)).toEqual({ details: "a" });
  });

  test("aliases and repairs uncover each other", () => {
    expect(argsOf(version, { rows: '[{"qty":"1"}]' }, lenient)).toEqual({ lines: [{ count: 1 }] });
  });
});

describe("defaults", () => {
  const one = { ...integer, default: 1 };
  const leaf = closed({ n: one });
  const tagged = (kind, n) => closed({ kind: { const: kind }, n: { default: n } }, ["kind"]);
  const filled = (schema, x) =>
    argsOf(versionOf({ ...closed({ x: schema }), $defs: { leaf, one } }), { x }).x;

  test.each([
    ["properties", leaf, {}, { n: 1 }],
    ["a given value", closed({ n: { default: 1 } }), { n: null }, { n: null }],
    ["an absent parent", leaf, undefined, undefined],
    ["items", { items: leaf }, [{}, { n: 2 }], [{ n: 1 }, { n: 2 }]],
    ["prefixItems", { prefixItems: [true, leaf] }, [{}, {}, {}], [{}, { n: 1 }, {}]],
    ["a map", { additionalProperties: leaf }, { a: {} }, { a: { n: 1 } }],
    ["patterns", { patternProperties: { "^a": leaf } }, { a: {}, b: {} }, { a: { n: 1 }, b: {} }],
    ["$ref", { $ref: "#/$defs/leaf" }, {}, { n: 1 }],
    ["a default behind $ref", closed({ n: { $ref: "#/$defs/one" } }), {}, { n: 1 }],
    ["a default in a part", closed({ n: { allOf: [integer, one] } }), {}, { n: 1 }],
    ["a nullable default", closed({ n: { anyOf: [one, { type: "null" }] } }), {}, { n: 1 }],
    ["a default outside another", closed({ n: { anyOf: [one], default: 2 } }), {}, { n: 2 }],
    ["branches that disagree", closed({ n: { anyOf: [one, { default: 2 }] } }), {}, {}],
    ["allOf", { allOf: [open({ a: one }), open({ b: one })] }, {}, { a: 1, b: 1 }],
    [
      "a tagged branch",
      { oneOf: [tagged("a", 1), tagged("b", 2)] },
      { kind: "b" },
      { kind: "b", n: 2 },
    ],
    [
      "a fitting branch",
      { anyOf: [closed({ v: string, a: one }), closed({ v: integer, b: one })] },
      { v: 1 },
      { v: 1, b: 1 },
    ],
    ["a default's own fields", { ...leaf, default: {} }, undefined, { n: 1 }],
    ["a default that its schema refuses", closed({ n: { ...integer, default: null } }), {}, {}],
    ["inherited names", closed({ constructor: one }), {}, { constructor: 1 }],
    ["maxProperties", { ...closed({ a: one, b: one }), maxProperties: 1 }, {}, { a: 1 }],
    [
      "dependentRequired",
      { ...open({ a: one, c: one }), dependentRequired: { a: ["b"] } },
      {},
      { c: 1 },
    ],
    [
      "not",
      { ...closed({ a: one, b: one, c: one }), not: { required: ["a", "b"] } },
      { b: 2 },
      { b: 2, c: 1 },
    ],
    [
      "oneOf",
      { ...closed({ a: one, b: one }), oneOf: [{ required: ["a"] }, { required: ["b"] }] },
      { b: 2 },
      { b: 2 },
    ],
    ["uniqueItems", { items: leaf, uniqueItems: true }, [{}, { n: 1 }], [{}, { n: 1 }]],
  ])("with %s", (_, schema, sent, expected) => expect(filled(schema, sent)).toEqual(expected));

  test("each call gets its own copy", () => {
    const version = versionOf(closed({ tags: { default: [] } }));
    argsOf(version, {}).tags.push("x");
    expect(argsOf(version, {})).toEqual({ tags: [] });
  });

  test("a default that contains itself ends", () => {
    const version = versionOf(closed({ n: one, child: { $ref: "#", default: {} } }));
    expect(argsOf(version, {})).toEqual({ n: 1, child: { n: 1 } });
  });

  test("the caller's version goes first, and an adapter's constant is left alone", () => {
    const options = {};
    const [v1] = chain(
      {
        input: closed({ limit: { default: 10 } }),
        upgrade: ({ limit }) => Object.freeze({ limit, options }),
      },
      { input: closed({ limit: { default: 100 }, page: one, options: leaf }) },
    );
    expect(argsOf(v1, {})).toEqual({ limit: 10, page: 1, options: { n: 1 } });
    expect(options).toEqual({});
  });
});
