import { describe, expect, test } from "vitest";
import { findUnsupported } from "../../runtime/providers/index.js";
import { expectClaudeStrict, expectOpenAiStrict } from "./strict-oracle.js";
import { faults, object, served, text, textOrNull, tool, undoOf, whole } from "./support.js";

const list = (items) => ({ type: "array", items });
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const fields = (count, field) => Object.fromEntries(many(count, (index) => [`f${index}`, field]));

function openai(field) {
  const schema = served("openai-chat", object({ field }, ["field"]), true);
  expectOpenAiStrict(schema);
  return schema.properties.field;
}

function claude(field) {
  const schema = served("anthropic", object({ field }, ["field"]), true);
  expectClaudeStrict(schema);
  expect(served("bedrock", object({ field }, ["field"]), true)).toEqual(schema);
  return schema.properties.field;
}

describe("constraints move into the description by each provider's rules", () => {
  test("bounds and defaults", () => {
    const field = { ...whole, description: "How many.", minimum: 1, default: 10 };
    expect(openai(field)).toEqual({
      ...whole,
      minimum: 1,
      description: "How many.\n(default: 10)",
    });
    expect(claude(field)).toEqual({
      ...whole,
      default: 10,
      description: "How many.\n(minimum: 1)",
    });
  });

  test("lists", () => {
    const field = { ...list(text), minItems: 2, uniqueItems: true };
    expect(openai(field)).toEqual({
      ...list(text),
      minItems: 2,
      description: "(uniqueItems: true)",
    });
    expect(claude(field)).toEqual({
      ...list(text),
      description: "(minItems: 2, uniqueItems: true)",
    });
  });

  test.each([
    ["^\\d+$", true],
    ["^\\\\b$", true],
    ["^(?!x)", false],
    ["(a)\\1", false],
    ["\\bword", false],
  ])("the pattern %s", (pattern, kept) => {
    expect(claude({ ...text, pattern }).pattern).toBe(kept ? pattern : undefined);
  });

  test("a tuple's order", () => {
    const field = { type: "array", items: [text, whole], additionalItems: false, minItems: 2 };
    expect(openai(field)).toEqual({
      ...list({ anyOf: [text, whole] }),
      minItems: 2,
      maxItems: 2,
      description: '(prefixItems: [{"type":"string"},{"type":"integer"}])',
    });
  });

  test("what is left when allOf is merged", () => {
    expect(openai({ allOf: [{ ...text, pattern: "a" }, { pattern: "b" }] })).toEqual({
      ...text,
      pattern: "a",
      description: '(allOf: [{"pattern":"b"}])',
    });
  });
});

test("a union of literals is an enum, and fields beside a union go into its branches", () => {
  expect(claude({ anyOf: [{ const: "s" }, { const: "m" }] })).toEqual({
    ...text,
    enum: ["s", "m"],
  });
  const branches = [{ properties: { a: text } }, { properties: { b: text } }];
  const field = { type: "object", properties: { id: whole }, required: ["id"], oneOf: branches };
  expect(claude(field)).toEqual({
    anyOf: [object({ a: text, id: whole }, ["id"]), object({ b: text, id: whole }, ["id"])],
  });
});

test("closing an object keeps the fields that only its conditions declare", () => {
  const open = { type: "object", properties: { kind: text } };
  const rule = { properties: { zone: text }, required: ["zone"] };
  expect(claude({ ...open, dependentSchemas: { kind: rule } })).toMatchObject(
    object({ kind: text, zone: text }),
  );
  expect(
    faults("anthropic", { ...open, dependentRequired: { kind: ["zone"] } }, true),
  ).toMatchObject([{ path: "zone", remedy: expect.stringContaining("Declare it") }]);
});

describe("what cannot be expressed is refused, with its path", () => {
  test.each([
    ["a map", { type: "object", additionalProperties: text }, "a[].b"],
    ["a map", { type: "object", additionalProperties: true }, "a[].b"],
    ["a map", { ...object({ x: text }), patternProperties: { "^y": text } }, "a[].b"],
    ["a free-form value", {}, "a[].b"],
    ["a free-form value", { type: "array" }, "a[].b[]"],
    ["as a literal", { enum: [[1], [2]] }, "a[].b"],
    [
      "a required field with no schema",
      { type: "object", properties: { x: text }, required: ["y"] },
      "a[].b.y",
    ],
  ])("%s: %j", (what, b, path) => {
    for (const format of ["openai-responses", "anthropic"] as const) {
      expect(faults(format, object({ a: list(object({ b })) }), true)).toEqual([
        {
          tool: "stock",
          version: 1,
          path,
          message: expect.stringContaining(what),
          remedy: expect.stringContaining("turn strict off"),
        },
      ]);
    }
  });

  test("recursion, for Claude alone", () => {
    const tree = object({ children: list({ $ref: "#" }) });
    expect(faults("anthropic", tree, true)).toMatchObject([{ path: "children[].children[]" }]);
    expectOpenAiStrict(served("openai-chat", tree, true));
  });

  test("a definition merged into itself", () => {
    const more = { allOf: [{ $ref: "#" }, { properties: { x: text } }] };
    const input = { type: "object", properties: { left: more, right: more } };
    expect(faults("openai-chat", input, true)[0]).toMatchObject({ path: "left" });
  });

  test.each([
    ["at once", object({ x: text }), object({ x: textOrNull }, ["x"])],
    [
      "further down",
      list(object({ y: object({ x: text }) })),
      list(object({ y: object({ x: textOrNull }, ["x"]) })),
    ],
    [
      "a marker for null and an object like it",
      object({ x: textOrNull }),
      object({ x: { anyOf: [object({ set_to_null: { const: true } }, ["set_to_null"]), text] } }),
    ],
    ["JSON text and plain text", { type: "object" }, text],
  ])("a union whose branches read one value differently: %s", (_, ...anyOf) => {
    expect(faults("openai-chat", object({ u: { anyOf } }, ["u"]), true)).toMatchObject([
      { path: "u", message: expect.stringContaining("two branches") },
    ]);
  });

  test("in renderer 1, a nullable field that some calls must leave out", () => {
    const either = [{ required: ["a"] }, { required: ["b"] }];
    const forms = [object({ a: textOrNull }, ["a"]), object({ b: text }, ["b"])];
    for (const input of [
      object({ a: textOrNull, b: text }, [], { oneOf: either }),
      { anyOf: forms },
    ]) {
      const options = { strict: true, renderer: 1 };
      expect(findUnsupported("openai-chat", [tool(input)], options)).toMatchObject([{ path: "a" }]);
      expect(faults("anthropic", input, true)).toEqual([]);
    }
  });
});

describe("limits", () => {
  const nested = (levels) => (levels === 0 ? text : object({ a: nested(levels - 1) }));
  const choice = (count, width) => ({ enum: many(count, (n) => String(n).padStart(width, "x")) });
  test.each([
    ["10 levels", 10, nested],
    ["5000 properties", 5000, (count) => object(fields(count, whole))],
    ["1000 enum values", 1000, (count) => object({ a: choice(count, 4) })],
    ["15000 characters", 300, (count) => object({ a: choice(count, 50) })],
    ["120000 characters", 119_999, (count) => object({ a: choice(1, count) })],
  ])("OpenAI takes %s", (what, limit, make) => {
    expect(faults("openai-chat", make(limit), true)).toEqual([]);
    expect(faults("openai-chat", make(limit + 1), true)).toMatchObject([
      { tool: "stock", message: expect.stringContaining(`takes ${what}`) },
    ]);
  });

  test.each([
    ["21 tools", 20, object({})],
    ["17 unions", 16, object({ a: textOrNull }, ["a"])],
  ])("Claude refuses %s in one request", (what, limit, input) => {
    const tools = many(limit + 1, (n) => tool(input, { name: `t${n}` }));
    expect(findUnsupported("anthropic", tools.slice(1), { strict: true })).toEqual([]);
    expect(findUnsupported("bedrock", tools, { strict: true })).toMatchObject([
      { message: expect.stringContaining(what) },
    ]);
  });
});

describe("undoing", () => {
  test("what is wrong is left for validation to refuse", () => {
    const undo = undoOf(tool(object({ a: text, b: list(text), c: object({ d: text }) }, ["a"])));
    const wrong = { a: null, b: [null], c: [{ d: null }], extra: null };
    expect(undo(wrong)).toEqual(wrong);
    expect(undo("text")).toBe("text");
  });

  test("follows the branch that was meant, even in a call that broke the strict schema", () => {
    const set = object({ op: { const: "set" }, to: textOrNull, why: text }, ["op", "to"]);
    const add = object({ op: { const: "add" }, to: text, why: text }, ["op"]);
    const undo = undoOf(tool(object({ steps: list({ oneOf: [set, add] }) })));
    const steps = [
      { op: "set", to: null, why: null },
      { op: "add", to: null, why: null },
      { op: "add", to: null },
      { op: "other", to: null },
    ];
    expect(undo({ steps })).toEqual({
      steps: [{ op: "set", to: null }, { op: "add" }, { op: "add" }, { op: "other", to: null }],
    });
  });

  test("follows recursion through a union, to the depth limit", () => {
    const form = (op) =>
      object({ next: { $ref: "#/$defs/N" }, note: text, op: { const: op } }, ["op"]);
    const input = {
      ...object({ next: { $ref: "#/$defs/N" } }),
      $defs: { N: { anyOf: ["a", "b", "c"].map(form) } },
    };
    const chain = (end, more) =>
      many(60, String).reduce((next) => ({ next, ...more, op: "c" }), end);
    const sent = chain({ next: null, note: null, op: "a" }, { note: null });
    expect(undoOf(tool(input))({ next: sent })).toEqual({ next: chain({ op: "a" }, {}) });
  });

  test("treats inherited names as ordinary ones", () => {
    const input = object(
      JSON.parse('{"__proto__":{"type":"string"},"constructor":{"type":"string"}}'),
    );
    const undo = (json) => JSON.stringify(undoOf(tool(input))(JSON.parse(json)));
    expect(undo('{"__proto__":"x","constructor":null,"toString":null}')).toBe(
      '{"__proto__":"x","toString":null}',
    );
    expect(undo('{"__proto__":null}')).toBe("{}");
  });

  test("in renderer 1, keeps one of the two names of a nullable field", () => {
    const input = object({ rows: list(object({ owner: textOrNull }, ["owner"])) });
    const aliases = [
      { from: "lines", to: "rows" },
      { from: "lines[].user", to: "rows[].owner" },
    ];
    const sent = [
      { owner: "a", user: null },
      { owner: null, user: "b" },
      { owner: null, user: null },
    ];
    expect(
      undoOf(tool(input, {}, { aliases }), "openai-chat", 1)({ rows: null, lines: sent }),
    ).toEqual({
      lines: [{ owner: "a" }, { user: "b" }, { owner: null }],
    });
  });

  test.each(["openai-chat", "anthropic"] as const)(
    "%s: an open object with no fields travels as JSON text, within the limits",
    (format) => {
      const undo = undoOf(tool(object({ values: { type: "object" }, name: text })), format);
      expect(undo({ values: '{"a":null}', name: "{}" })).toEqual({
        values: { a: null },
        name: "{}",
      });
      expect(undo({ values: { a: null } })).toEqual({ values: { a: null } });
      for (const values of ['{"a":', "[1]", '{"a":{"b":{}}}', '{"id":9007199254740993}']) {
        expect(undo({ values }, { maxBytes: 100, maxDepth: 3 })).toEqual({ values });
      }
    },
  );
});

test.each(["openai-chat", "anthropic"])("%s: an enum offers only members of its type", (format) => {
  const size = { ...text, enum: ["s", null, 1] };
  expect(served(format, object({ size }, ["size"]), true).properties.size.enum).toEqual(["s"]);
  const none = object({ size: { ...text, enum: [1] } }, ["size"]);
  expect(faults(format, none, true)).toMatchObject([{ path: "size" }]);
});
