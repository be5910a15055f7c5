import { describe, expect, test } from "vitest";
import { compileValidator } from "../../generator/support/ajv.js";
import { FORMATS } from "../../runtime/core/catalog.js";
import {
  findUnsupported,
  RENDERER,
  renderTools,
  shownInput,
} from "../../runtime/providers/index.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { faults, object, schemaIn, served, text, tool, whole } from "./support.js";

const accepts = (schema, value) => compileValidator(modernise(schema))(value);

describe("mcp", () => {
  test("serves any dialect as it is, adding only a missing root type", () => {
    const input = {
      $schema: "http://json-schema.org/draft-07/schema#",
      $ref: "#/definitions/A",
      definitions: { A: object({ at: { type: "array", items: [whole, whole] } }) },
    };
    expect(JSON.stringify(served("mcp", input, true))).toBe(
      JSON.stringify({ ...input, type: "object" }),
    );
  });

  test.each([
    [object({ id: text }), true],
    [{ anyOf: [object({ id: text }), object({ error: text })] }, true],
    [{ type: "array", items: text }, false],
    [{ anyOf: [object({}), { type: "null" }] }, false],
    [{}, false],
  ])("lists the output schema %j only if every result is an object", (output, listed) => {
    const [entry] = renderTools("mcp", [tool(object({}), {}, { output })]).tools;
    expect(entry.outputSchema).toEqual(listed ? { ...output, type: "object" } : undefined);
  });

  test("lists an output schema that is only a reference as the object that it refers to", () => {
    const output = { $ref: "#/$defs/A", $defs: { A: object({}) } };
    const [entry] = renderTools("mcp", [tool(object({}), {}, { output })]).tools;
    expect(entry.outputSchema).toEqual(object({}));
  });
});

test.each(FORMATS)("%s leaves an ordinary schema alone, and shares nothing with it", (format) => {
  const input = { "x-order": 1, ...object({ b: { ...text, format: "uri" }, a: whole }, ["a"]) };
  const shown = tool(input, { annotations: { readOnlyHint: true } });
  const schema = schemaIn(renderTools(format, [shown]).tools[0]);
  expect(JSON.stringify(schema)).toBe(JSON.stringify(input));
  schema.properties.a.type = "string";
  expect(shown.contract.input).toEqual(input);
});

test("a root union shows every field, and says which go together", () => {
  const card = object({ by: { const: "card" }, number: text }, ["by", "number"]);
  const cash = object({ by: { const: "cash" }, note: text }, ["by"]);
  expect(served("anthropic", { oneOf: [card, cash] })).toEqual({
    ...object({ by: { anyOf: [{ const: "card" }, { const: "cash" }] }, number: text, note: text }, [
      "by",
    ]),
    description:
      'The arguments must fit exactly one of these forms:\n- { by: "card", number }\n- { by: "cash", note? }',
  });
});

test("a root allOf is merged, through references", () => {
  const input = {
    allOf: [{ $ref: "#/$defs/A" }, { properties: { b: whole }, required: ["b"] }],
    $defs: { A: { type: "object", properties: { a: text }, required: ["a"] } },
  };
  expect(served("bedrock", input)).toEqual({
    type: "object",
    properties: { a: text, b: whole },
    required: ["a", "b"],
  });
});

test.each([object({}), object({ a: text })])("an optional root is its one object", (input) => {
  const anyOf = [{ not: {} }, input, { type: "null" }];
  expect(served("anthropic", { anyOf })).toEqual(input);
});

test("a root union with no fields to show is refused", () => {
  const maps = [text, whole].map((value) => ({ type: "object", additionalProperties: value }));
  expect(() => served("anthropic", { anyOf: maps })).toThrow(
    expect.objectContaining({
      code: "unsupported_schema",
      message: expect.stringMatching(/^stock@1: .* Move the schema into a property/),
    }),
  );
});

test.each([
  ["openai-chat", "stock.count"],
  ["openai-responses", "s".repeat(65)],
  ["anthropic", "s".repeat(129)],
  ["bedrock", "stock count"],
  ["gemini", "1stock"],
] as const)("%s refuses the name %s", (format, name) => {
  expect(findUnsupported(format, [tool(object({}), { name })])).toMatchObject([
    { tool: "stock", version: 1, message: expect.stringContaining(name) },
  ]);
});

test("an empty description, and an empty Gemini list, are left out", () => {
  const [{ toolSpec }] = renderTools("bedrock", [tool(object({}), {}, { description: "" })]).tools;
  expect(toolSpec).not.toHaveProperty("description");
  expect(renderTools("gemini", []).tools).toEqual([]);
});

test("a renderer that this release lacks is refused", () => {
  expect(() => renderTools("mcp", [], { renderer: RENDERER + 1 })).toThrow(
    expect.objectContaining({ code: "bundle_unavailable" }),
  );
});

describe("the schema_version tag", () => {
  const tree = object({ name: text, child: { $ref: "#" } });
  test.each([
    ["a closed object", object({ a: text }, ["a"]), { a: "x" }, {}],
    [
      "a root $ref",
      { $ref: "#/definitions/A", definitions: { A: object({ a: text }) } },
      { a: "x" },
      { b: 1 },
    ],
    ["root recursion", tree, { child: { name: "x" } }, { child: { schema_version: 3 } }],
    [
      "a root union",
      { oneOf: [object({ a: text }, ["a"]), object({ b: text }, ["b"])] },
      { b: "x" },
      {},
    ],
    [
      "a union of references",
      { anyOf: [{ $ref: "#/$defs/A" }], $defs: { A: object({ a: text }) } },
      { a: "x" },
      { b: 1 },
    ],
    ["maxProperties", { type: "object", maxProperties: 1 }, { a: 1 }, { a: 1, b: 2 }],
    ["minProperties", { type: "object", minProperties: 1 }, { a: 1 }, {}],
    ["propertyNames", { type: "object", propertyNames: { maxLength: 2 } }, { a: 1 }, { abc: 1 }],
    ["a map", { type: "object", additionalProperties: text }, { a: "x" }, { a: 1 }],
    [
      "patternProperties",
      { type: "object", patternProperties: { _: text } },
      { a_b: "x" },
      { a_b: 1 },
    ],
    ["a negation", { type: "object", not: { maxProperties: 0 } }, { a: 1 }, {}],
  ])("keeps the verdicts of %s", (_, input, good, bad) => {
    const tagged = shownInput(tool(input).contract, { key: "schema_version", value: 3 });
    expect(accepts(tagged, { schema_version: 3, ...good })).toBe(true);
    expect(accepts(tagged, { schema_version: 3, ...bad })).toBe(false);
    expect(accepts(tagged, { schema_version: 2, ...good })).toBe(false);
    expect(accepts(tagged, good)).toBe(false);
  });

  test.each([object({ schema_version: text }), { anyOf: [object({ schema_version: text })] }])(
    "cannot be added to a tool with such a field",
    (input) => {
      expect(faults("mcp", input)).toEqual([]);
      expect(
        findUnsupported("mcp", [tool(input, { tag: { key: "schema_version", value: 1 } })]),
      ).toMatchObject([{ tool: "stock", path: "schema_version" }]);
      expect(() => shownInput(tool(input).contract, { key: "schema_version", value: 1 })).toThrow(
        /another scheme/,
      );
    },
  );
});

describe("aliases", () => {
  test("show both names, and require neither", () => {
    const input = object({ details: { ...text, description: "What is wrong." }, n: whole }, [
      "details",
      "n",
    ]);
    expect(shownInput({ input, aliases: [{ from: "body", to: "details" }] })).toEqual(
      object(
        {
          details: {
            ...text,
            description:
              'What is wrong.\nRequired, unless you send it under its older name "body".',
          },
          body: { ...text, description: expect.stringContaining('older name of "details"') },
          n: whole,
        },
        ["n"],
      ),
    );
  });

  test("reach through lists, unions and references, and only at their own path", () => {
    const tag = { $ref: "#/$defs/Tag" };
    const input = {
      ...object({ tags: { anyOf: [{ type: "array", items: tag }, { type: "null" }] }, main: tag }),
      $defs: { Tag: object({ name: text }, ["name"]) },
    };
    const aliases = [
      { from: "labels", to: "tags" },
      { from: "labels[].label", to: "tags[].name" },
    ];
    const shown = shownInput({ input, aliases });
    expect(accepts(shown, { tags: [{ label: "a" }, { name: "b" }] })).toBe(true);
    expect(accepts(shown, { labels: [{ label: "a" }] })).toBe(true);
    expect(accepts(shown, { main: { label: "a" } })).toBe(false);
  });
});
