import { describe, expect, test } from "vitest";
import { nearMiss } from "../../runtime/call/index.js";
import { chain, closed, failureOf, integer, open, string, versionOf } from "./support.js";

const messagesOf = (input, args) => failureOf(versionOf(input), args).details.map((d) => d.message);
const faultOf = (schema, x) => messagesOf(closed({ x: schema }), { x }).join(" ");

test("a mismatch names each field, what it allows, and what to send", () => {
  const version = versionOf(
    closed({ title: string, priority: { enum: ["low", "high"] } }, ["title"]),
  );
  expect(failureOf(version, { priority: "High" })).toEqual({
    ok: false,
    error: "schema_mismatch",
    http_status: 400,
    retryable: false,
    tool: "t",
    schema_version: 1,
    message: "The arguments do not fit t v1.",
    details: [
      { path: "title", message: '"title" is required: a string.' },
      { path: "priority", message: '"priority" must be "low" or "high". Did you mean "high"?' },
    ],
    hint: 'Add "title". Send "priority" as "low" or "high".',
  });
});

test.each([
  [integer, "12", '"x" must be an integer, not a string.'],
  [{ ...integer, minimum: 1, maximum: 50 }, 0, '"x" must be an integer (at least 1, at most 50).'],
  [
    { ...string, maxLength: 2, pattern: "^a" },
    "abc",
    '"x" must be a string (at most 2 characters, matching /^a/).',
  ],
  [{ ...string, format: "date" }, "soon", '"x" must be a string (in the format "date").'],
  [
    { type: "array", items: string, uniqueItems: true },
    ["a", "a"],
    '"x" must be an array (no duplicates, each a string).',
  ],
  [
    { type: "array", items: closed({ n: integer }) },
    [{}, { n: 1.5 }],
    '"x[1].n" must be an integer, not 1.5.',
  ],
  [{ anyOf: [{ const: "auto" }, integer] }, true, '"x" must be "auto" or an integer.'],
  [{ not: { const: "root" } }, "root", '"x" must not be "root".'],
  [
    { dependentRequired: { a: ["b"] }, properties: { b: string } },
    { a: 1 },
    '"x.b" is required with "a": a string.',
  ],
  [
    { propertyNames: { maxLength: 1 } },
    { ab: 1 },
    '"x.ab" is not an allowed name: a name must be a string (at most 1 character).',
  ],
  [
    closed({ a: string, b: string }),
    { zzz: 1 },
    '"x.zzz" is not a field. The fields are "a" and "b".',
  ],
  [false, 1, '"x" is not allowed.'],
])("wording %#", (schema, value, message) => expect(faultOf(schema, value)).toBe(message));

test("arguments that are no object, or that only unevaluatedProperties refuses, get a sentence", () => {
  expect(messagesOf({}, "[1]")).toEqual(["The arguments must be an object."]);
  const input = { allOf: [open({ a: string })], unevaluatedProperties: string };
  expect(messagesOf(input, { b: 1 })).toEqual(['"b" must be a string, not 1.']);
});

test("what unevaluatedProperties or unevaluatedItems refuses is named, at any depth", () => {
  const folder = { allOf: [open({ parentFolderId: string })], unevaluatedProperties: false };
  const pair = { prefixItems: [string], unevaluatedItems: false };
  const input = {
    allOf: [open({ folders: { items: folder }, pair })],
    if: { required: ["pair"] },
    else: { patternProperties: { "^x-": true } },
    dependentSchemas: { pair: open({ note: string }) },
    unevaluatedProperties: false,
  };
  expect(messagesOf(input, { folders: [{ parentId: "x" }], pair: ["a", "b"], note: "" })).toEqual([
    '"folders[0].parentId" is not a field. Did you mean "folders[0].parentFolderId"?',
    '"pair[1]" is not allowed.',
  ]);
  expect(messagesOf(input, { "x-a": 1, b: 1 })).toEqual([expect.stringMatching(/^"b" is not a/)]);
});

describe("near misses", () => {
  test.each([closed, open])("parentId is refused for parentFolderId (%#)", (object) => {
    const version = versionOf(object({ name: string, parentFolderId: string }, ["parentFolderId"]));
    expect(failureOf(version, { parentId: "x" }).hint).toBe(
      'Send "parentFolderId" instead of "parentId".',
    );
  });

  test.each([
    ["order_id", "orderId"],
    ["titel", "title"],
    ["serch_docs", "search_docs"],
    ["to", undefined],
    ["colour", undefined],
  ])("%s -> %s", (name, meant) => {
    expect(nearMiss(name, ["orderId", "title", "search_docs", "cc"])).toBe(meant);
  });
});

describe("renamed fields", () => {
  const upgrade = (args) => args;
  const [v1, , v3] = chain(
    {
      input: closed({ body: string, rows: { items: closed({ qty: integer }) } }),
      upgrade,
      renames: [
        { from: "body", to: "text" },
        { from: "rows[].qty", to: "rows[].count" },
      ],
    },
    {
      input: closed({ text: string, rows: { items: closed({ count: integer }) } }),
      upgrade,
      renames: [
        { from: "text", to: "details" },
        { from: "rows", to: "lines" },
      ],
    },
    { input: closed({ details: string, lines: { items: closed({ count: integer }) } }) },
  );

  test.each([
    [v3, { body: "" }, 'Send "details" instead of "body".'],
    [v3, { text: "" }, 'Send "details" instead of "text".'],
    [v1, { details: "" }, 'Send "body" instead of "details".'],
    [v3, { lines: [{ qty: 1 }] }, 'Send "lines[0].count" instead of "lines[0].qty".'],
    [v1, { rows: [{}, { count: 1 }] }, 'Send "rows[1].qty" instead of "rows[1].count".'],
  ])("get the caller's name (%#)", (version, args, hint) => {
    expect(failureOf(version, args).hint).toBe(hint);
  });
});

describe("unions", () => {
  const circle = closed({ kind: { const: "circle" }, radius: integer }, ["kind", "radius"]);
  const box = closed({ kind: { const: "box" }, width: integer }, ["kind", "width"]);
  const shape = { oneOf: [circle, box] };
  const untagged = {
    anyOf: [closed({ url: string }, ["url"]), closed({ mode: { enum: ["r"] }, path: string })],
  };

  test.each([
    [shape, { kind: "box", width: "1" }, '"x.width" must be an integer, not a string.'],
    [shape, { kind: "cube", width: 1 }, '"x.kind" must be "circle" or "box".'],
    [shape, { width: 1 }, '"x.kind" is required: "circle" or "box".'],
    [{ anyOf: [{ type: "null" }, box] }, { kind: "box" }, '"x.width" is required: an integer.'],
    [untagged, { mode: "w", path: "a" }, '"x.mode" must be "r".'],
    [
      { anyOf: [{ required: ["a"] }, { required: ["b"] }] },
      {},
      '"x" must be an object with "a" or an object with "b".',
    ],
    [
      { oneOf: [integer, { type: "number" }] },
      1,
      '"x" fits more than one of its forms, and must be just one: an integer or a number.',
    ],
  ])("report the branch that was meant (%#)", (schema, value, message) => {
    expect(faultOf(schema, value)).toBe(message);
  });

  test("a deep recursive union is explained at its leaf, whatever the order of keys", () => {
    const node = (type) => closed({ tag: { type }, child: { $ref: "#/$defs/node" } });
    const input = {
      $ref: "#/$defs/node",
      $defs: { node: { anyOf: [node("string"), node("integer")] } },
    };
    let args = { tag: true };
    for (let level = 0; level < 62; level += 1) args = { child: args, tag: 1 };
    expect(failureOf(versionOf(input), args).details).toEqual([
      { path: expect.stringMatching(/child\.tag$/), message: expect.stringContaining("not true") },
    ]);
  });
});

test.each([
  ["a huge key", closed({ a: string }), { ["😀".repeat(100_000)]: 1 }],
  [
    "a huge enum",
    closed({ a: { enum: Array.from({ length: 20_000 }, (_, n) => `v${n}`) } }),
    { a: "x".repeat(1e5) },
  ],
  ["200,000 bad items", closed({ a: { items: string } }), { a: Array(200_000).fill(1) }],
  [
    "many unknown keys",
    closed({}, ["a"]),
    Object.fromEntries(Array.from({ length: 50_000 }, (_, n) => [`k${n}`, n])),
  ],
  ["a $ref key", closed({ a: { $ref: "#" } }), { $ref: "#", a: { $ref: 1 } }],
])("the error stays small for %s", (_, input, args) => {
  const failure = failureOf(versionOf(input), args);
  const text = JSON.stringify(failure);
  expect(failure.error).toBe("schema_mismatch");
  expect(text.length).toBeLessThan(1500);
  expect(text).not.toMatch(/"\$ref":|\\ud83d/);
});

describe("a hint covers every part of an allOf", () => {
  const atLeastTen = { allOf: [{ ...integer, minimum: 0 }, { minimum: 10 }] };
  const spread = {
    allOf: [open({ x: { ...integer, minimum: 0 } }, ["x"]), open({ x: { minimum: 10 } })],
  };

  test.each([-1, 5, "ten"])("for %j", (x) => {
    for (const input of [closed({ x: atLeastTen }), spread])
      expect(failureOf(versionOf(input), { x }).hint).toBe('Send "x" as an integer (at least 10).');
  });

  test("for a missing field, and for two patterns", () => {
    expect(messagesOf(spread, {})).toEqual(['"x" is required: an integer (at least 10).']);
    expect(faultOf({ allOf: [{ ...string, pattern: "^a" }, { pattern: "z$" }] }, "m")).toBe(
      '"x" must be a string (matching /^a/) and a string (matching /z$/).',
    );
  });
});

describe("fields sent inside a wrapper", () => {
  const fields = { only: string, input_file: string, options: closed({ only: string }) };
  const hintOf = (args, required = []) => failureOf(versionOf(closed(fields, required)), args).hint;

  test.each([
    ["properties", { only: "x" }],
    ["arguments", { onyl: "x" }],
    ["input", { only: "x" }],
    ["params", '{"only":"x"}'],
    ["request", { only: "x" }],
  ])("%s: %j are to be moved up", (name, inner) => {
    expect(hintOf({ [name]: inner })).toBe(`Move the fields of "${name}" up to the top level.`);
  });

  test("also when they are required or nested", () => {
    expect(hintOf({ input: { only: "x" } }, ["only"])).toBe(
      'Move the fields of "input" up to the top level.',
    );
    expect(hintOf({ options: { properties: { only: "x" } } })).toBe(
      'Move the fields of "options.properties" up into "options".',
    );
  });

  test("an empty wrapper, another object and a misspelled one are no such case", () => {
    expect(hintOf({ arguments: {} })).toBe('Leave out "arguments".');
    expect(hintOf({ extra: { a: 1 } })).toBe('Leave out "extra".');
    expect(hintOf({ option: { only: "x" } })).toBe('Send "options" instead of "option".');
  });
});

describe("a union whose tag has a default in each branch", () => {
  const model = (kind, fields, required?) =>
    open({ kind: { const: kind, default: kind }, ...fields }, required);
  const needed = '"x.kind" is needed to say which form is meant: "cat" or "dog".';
  const pets = (required = []) => [
    model("cat", { name: string, lives: integer }, required),
    model("dog", { name: string }, required),
  ];

  test.each([
    ["fits several branches", { oneOf: pets() }, { name: "Rex" }, needed],
    ["is nullable", { anyOf: [{ oneOf: pets() }, { type: "null" }] }, {}, needed],
    ["fits none", { anyOf: pets(["name"]) }, {}, needed],
    [
      "is nearer to one",
      { oneOf: pets() },
      { name: 1, lives: 9 },
      `${needed} "x.name" must be a string, not 1.`,
    ],
  ])("names the tag where a call without it %s", (_, union, x, message) => {
    expect(faultOf(union, x)).toBe(message);
  });
});
