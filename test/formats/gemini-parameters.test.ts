import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { asGeminiParameters } from "../../runtime/providers/formats/gemini/parameters.js";
import { renderTools } from "../../runtime/providers/index.js";
import { expectGeminiParameters } from "./strict-oracle.js";
import { object, schemaIn, text, tool, whole } from "./support.js";

function parameters(shown) {
  const schema = asGeminiParameters(schemaIn(renderTools("gemini", [shown]).tools[0]));
  expectGeminiParameters(schema);
  return schema;
}

test.each([
  [{ const: "s" }, { ...text, enum: ["s"] }],
  [
    { anyOf: [{ const: "s" }, { const: "m" }, { type: "null" }], description: "Size." },
    { ...text, enum: ["s", "m"], nullable: true, description: "Size." },
  ],
  [{ anyOf: [{ const: 1 }, { const: 2 }] }, { ...whole, description: "(enum: [1,2])" }],
  [{ const: true }, { type: "boolean", description: "(enum: [true])" }],
  [
    { type: ["integer", "null"], minimum: 1, exclusiveMaximum: 9 },
    { ...whole, nullable: true, minimum: 1, description: "(exclusiveMaximum: 9)" },
  ],
  [
    { oneOf: [text, whole], description: "Id." },
    { anyOf: [text, whole].map((branch) => ({ ...branch, description: "Id." })) },
  ],
  [
    { type: "object", additionalProperties: whole },
    { type: "object", properties: {}, description: '(additionalProperties: {"type":"integer"})' },
  ],
  [{ type: "array" }, { type: "array", items: { description: "Any JSON value." } }],
  [{ $ref: "#/$defs/Code" }, { ...text, description: '(pattern: "^\\\\p{L}$")' }],
])("%j", (field, shown) => {
  const $defs = { Code: { ...text, pattern: "^\\p{L}$" } };
  expect(parameters(tool(object({ field }, [], { $defs }))).properties.field).toEqual(shown);
});

test("the version tag is a required integer, whose value is described", () => {
  const tagged = tool(object({ const: text }), { tag: { key: "schema_version", value: 2 } });
  expect(parameters(tagged)).toEqual({
    type: "object",
    properties: {
      schema_version: { ...whole, description: "Always 2.\n(enum: [2])" },
      const: text,
    },
    required: ["schema_version"],
  });
});

test("every sample tool keeps to the field's keywords", () => {
  const samples = JSON.parse(readFileSync(`${import.meta.dirname}/golden/tools.json`, "utf8"));
  expect(samples.map(parameters).length).toBeGreaterThan(0);
});

test("definitions that would be spelled out millions of times are refused", () => {
  const level = (n) => (n === 30 ? text : object({ a: ref(n + 1), b: ref(n + 1) }));
  const ref = (n) => ({ $ref: `#/$defs/D${n}` });
  const $defs = Object.fromEntries(Array.from({ length: 31 }, (_, n) => [`D${n}`, level(n)]));
  expect(() => parameters(tool(object({ a: ref(0) }, [], { $defs })))).toThrow(/Simplify/);
});
