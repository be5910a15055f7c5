import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { FORMATS } from "../../runtime/core/catalog.js";
import { asGeminiParameters } from "../../runtime/providers/formats/gemini/parameters.js";
import {
  describeUnsupported,
  findUnsupported,
  renderTools,
} from "../../runtime/providers/index.js";
import {
  expectClaudeStrict,
  expectGeminiParameters,
  expectOpenAiStrict,
} from "../formats/strict-oracle.js";
import { schemaIn, tool } from "../formats/support.js";

const histories = join(process.env.TOOLPIN_CORPUS!, "histories");

const definitions = readdirSync(histories).flatMap((server) =>
  readdirSync(join(histories, server))
    .toSorted()
    .flatMap((file) => JSON.parse(readFileSync(join(histories, server, file), "utf8")).tools)
    .map(({ name, description, inputSchema, outputSchema }) =>
      tool(inputSchema, { name, tool: `${server}/${name}` }, { description, output: outputSchema }),
    ),
);
const newest = [...new Map(definitions.map((shown) => [shown.tool, shown])).values()];

function renderStrictly(format, check) {
  const refused = newest.flatMap((shown) => {
    const [fault] = findUnsupported(format, [shown], { strict: true });
    if (fault) return [fault];
    check(schemaIn(renderTools(format, [shown], { strict: true }).tools[0]));
    return [];
  });
  const passed = newest.length - refused.length;
  const share = passed / newest.length;
  console.log(`${format}, strict: ${passed} of ${newest.length} (${(share * 100).toFixed(1)}%)`);
  return { share, refused };
}

test("toStrictJsonSchema returns 95% of the newest tools unchanged; the rest are explained", () => {
  const { share, refused } = renderStrictly("openai-responses", expectOpenAiStrict);
  console.log(refused.map(describeUnsupported).join("\n"));
  expect(share).toBeGreaterThanOrEqual(0.95);
  for (const { tool: name, path, remedy } of refused) expect(name && path && remedy).toBeTruthy();
});

test("the newest tools keep Claude's strict rules, or are refused", () => {
  expect(renderStrictly("anthropic", expectClaudeStrict).share).toBeGreaterThan(0.9);
});

test("the newest tools keep to the keywords of Gemini's parameters field", () => {
  for (const shown of newest) {
    expectGeminiParameters(asGeminiParameters(schemaIn(renderTools("gemini", [shown]).tools[0])));
  }
});

test("every definition renders in every format, tagged or not, and as it is for MCP", () => {
  const ajv = new Ajv2020({ strict: false });
  for (const shown of definitions) {
    for (const format of FORMATS) {
      for (const tag of [undefined, { key: "schema_version", value: 1 }]) {
        const schema = schemaIn(renderTools(format, [{ ...shown, tag }]).tools[0]);
        if (format === "mcp" && !tag) {
          expect(schema).toEqual({ ...shown.contract.input, type: "object" });
        } else if (format !== "mcp") {
          expect(schema.$ref ?? schema.anyOf ?? schema.oneOf ?? schema.allOf).toBeUndefined();
          expect(ajv.validateSchema({ ...schema, $schema: undefined }), shown.tool).toBe(true);
        }
      }
    }
  }
  console.log(`${definitions.length} definitions render in ${FORMATS.length} formats`);
});
