// The JSON shape of definitions/<tool>/published/v1.json. docs/publishing.md describes it.
import type { SchemaObject } from "../../runtime/core/schema-types.js";

export const PUBLISHED_FORMAT = 1;

const text: SchemaObject = { type: "string" };
const count: SchemaObject = { type: "integer", minimum: 1 };
const schema: SchemaObject = { type: "object" };

function object(
  required: Record<string, SchemaObject>,
  optional: Record<string, SchemaObject> = {},
): SchemaObject {
  return {
    type: "object",
    properties: { ...required, ...optional },
    required: Object.keys(required),
  };
}

function list(items: SchemaObject): SchemaObject {
  return { type: "array", items };
}

const versionId = object({ tool: text, version: count });
const fixtures = list(object({ name: text, value: {} }));
const outcomes: SchemaObject = {
  type: "object",
  additionalProperties: { oneOf: [object({ value: {} }), object({ refused: { const: true } })] },
};

export const PUBLISHED_SHAPE: SchemaObject = {
  ...object({
    format: { const: PUBLISHED_FORMAT },
    tool: text,
    version: count,
    major: count,
    hash: text,
    checksum: text,
  }),
  if: { required: ["replaced_by"] },
  // oxlint-disable-next-line unicorn/no-thenable -- the JSON Schema keyword
  then: object({ replaced_by: versionId }),
  else: object(
    {
      contract: object(
        { input: schema },
        { description: text, output: schema, aliases: list(object({ from: text, to: text })) },
      ),
      fixtures: object({ calls: fixtures, results: fixtures }),
      records: list(object({ from: versionId, to: versionId, calls: outcomes, results: outcomes })),
    },
    { impact: { enum: ["additive", "behavioural", "breaking"] } },
  ),
};
