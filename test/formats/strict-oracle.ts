// Each provider's strict rules, written down apart from the renderer's. The SDKs' own helpers
// rewrite a schema and pass much that the APIs refuse, so they are only one of the checks.
import { transformJSONSchema } from "@anthropic-ai/sdk/lib/transform-json-schema";
import { Ajv2020 } from "ajv/dist/2020.js";
import { toStrictJsonSchema } from "openai/lib/transform";
import { expect } from "vitest";
import { visitSchemas } from "../../runtime/schema/walk.js";

const SHARED =
  "type title description enum const anyOf $ref $defs properties required additionalProperties items pattern format minItems";
const OPENAI = `${SHARED} maxItems minimum maximum exclusiveMinimum exclusiveMaximum multipleOf`;
const FORMATS = "date-time time date duration email hostname ipv4 ipv6 uuid".split(" ");
const ajv = new Ajv2020({ strict: false });

function expectShape(schema, keywords: string, formats: string[]) {
  expect(ajv.validateSchema(schema), ajv.errorsText()).toBe(true);
  expect(schema.type).toBe("object");
  visitSchemas(schema, (node) => {
    expect(Object.keys(node).filter((key) => !keywords.split(" ").includes(key))).toEqual([]);
    expect([node.type, node.anyOf, node.$ref].filter(Boolean)).toHaveLength(1);
    if (node.format) expect(formats).toContain(node.format);
    if (node.type === "object") expect(node.additionalProperties).toBe(false);
    if (node.type === "array") expect(node.items).toBeTypeOf("object");
  });
}

export function expectOpenAiStrict(schema) {
  expect(toStrictJsonSchema(schema)).toEqual(schema);
  expectShape(schema, OPENAI, FORMATS);
  visitSchemas(schema, (node) => {
    if (node.$ref) expect(Object.keys(node)).toEqual(["$ref"]);
    expect(JSON.stringify([node.const, node.enum])).not.toContain("\\");
    expect(node.pattern ?? "").not.toContain("\\p{");
  });
}

export function expectClaudeStrict(schema) {
  transformJSONSchema(schema);
  expectShape(schema, `${SHARED} default`, [...FORMATS, "uri"]);
  visitSchemas(schema, (node) => {
    expect(node.minItems ?? 0).toBeLessThan(2);
    if (node.enum) expect(node.type).toBeTypeOf("string");
  });
}

/** The keys of `Schema` in Gemini's SDK. */
const GEMINI =
  "anyOf default description enum format items maxItems maxLength maxProperties maximum minItems minLength minProperties minimum nullable pattern properties required title type";

export function expectGeminiParameters(schema) {
  visitSchemas(schema, (node) => {
    expect(Object.keys(node).filter((key) => !GEMINI.split(" ").includes(key))).toEqual([]);
    if (node.anyOf) expect(Object.keys(node)).toEqual(["anyOf"]);
    if (node.enum) expect(new Set(node.enum.map((one) => typeof one))).toEqual(new Set(["string"]));
    if (node.type) expect(node.type).toBeTypeOf("string");
    expect(node.type).not.toBe("null");
    if (node.type === "array") expect(node.items).toBeTypeOf("object");
    for (const name of node.required ?? []) expect(Object.keys(node.properties)).toContain(name);
  });
}
