// Each is reduced from a public report of a request that a provider refused, or of a misread call.
import { Type } from "@sinclair/typebox";
import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, test, vi } from "vitest";
import { failure } from "../../runtime/call/result.js";
import { findUnsupported, renderTools } from "../../runtime/providers/index.js";
import { responses } from "./responses.js";
import { expectOpenAiStrict } from "./strict-oracle.js";
import { answer, faults, object, served, text, tool, whole } from "./support.js";
import { toolboxWith } from "./toolbox.js";

const many = (count, input) =>
  Array.from({ length: count }, (_, n) => tool(input, { name: `t${n}`, tool: `t${n}` }));

describe("schemas", () => {
  test.each([
    ["const", Type.Union([Type.Literal("s"), Type.Literal("m")])],
    [
      "numeric enums and propertyNames",
      object({ floor: { ...whole, enum: [1, 2] } }, [], { propertyNames: text }),
    ],
    ["patternProperties", Type.Record(Type.String(), Type.Number())],
    [
      "keywords beside anyOf",
      { anyOf: [{ type: "object" }], required: ["sku"], properties: { sku: text } },
    ],
  ])("Gemini's `parameters` refuses %s, so JSON Schema goes in its own field", (_, field) => {
    const shown = tool(object({ field }));
    expect(renderTools("gemini", [shown]).tools[0].functionDeclarations).toEqual([
      { name: "stock_v1", description: "Count stock.", parametersJsonSchema: shown.contract.input },
    ]);
  });

  test("Gemini can refuse cyclic references", () => {
    const bin = object({ inner: { $ref: "#/properties/bins/items" }, label: text });
    const schema = served("gemini", object({ bins: { type: "array", items: bin } }));
    expect(JSON.stringify(schema)).not.toContain("$ref");
    expect(schema.properties.bins.items.properties.inner.properties).toEqual({
      inner: { type: "object", description: expect.stringContaining("defined elsewhere") },
      label: text,
    });
  });

  test.each(["anyOf", "oneOf", "allOf", "not"])(
    "Anthropic and OpenAI refuse a root %s",
    async (keyword) => {
      const either = [{ required: ["sku"] }, { required: ["ean"] }];
      const input = {
        ...object({ sku: text, ean: text }),
        [keyword]: keyword === "not" ? { maxProperties: 0 } : either,
      };
      for (const format of ["anthropic", "bedrock", "openai-chat", "openai-responses"] as const) {
        for (const strict of [false, true]) {
          const schema = served(format, input, strict);
          expect(schema).not.toHaveProperty(keyword);
          expect(Object.keys(schema.properties)).toEqual(["sku", "ean"]);
          if (keyword === "allOf") expect(schema.required).toEqual(["sku", "ean"]);
          else expect(schema.description).toContain(keyword);
        }
      }
      const run = await toolboxWith(input).start({ format: "openai-chat", strict: true });
      const refused = await run.dispatch({ name: "stock_v1", arguments: { sku: null, ean: null } });
      expect(refused).toMatchObject({ error: "schema_mismatch" });
    },
  );

  test("Anthropic refuses a draft-07 tuple", () => {
    const schema = served(
      "anthropic",
      Type.Object({ spot: Type.Tuple([Type.Number(), Type.String()]) }),
    );
    const accepts = new Ajv2020().compile(schema);
    expect([accepts({ spot: [1, "a"] }), accepts({ spot: ["a", 1] })]).toEqual([true, false]);
  });

  test.each([false, true])("Anthropic refuses some property keys (strict: %s)", (strict) => {
    expect(faults("anthropic", object({ at: object({ "aisle[]": text }) }), strict)).toMatchObject([
      { path: 'at["aisle[]"]', remedy: expect.stringContaining("Rename") },
    ]);
  });

  test("Anthropic takes 24 optional parameters in all its strict tools", () => {
    const input = object({ a: text, b: text, c: object({ d: text, e: text }) });
    expect(findUnsupported("anthropic", many(4, input), { strict: true })).toEqual([]);
    expect(() => renderTools("anthropic", many(5, input), { strict: true })).toThrow(
      /25 optional fields \(5 in t0/,
    );
  });

  test("OpenAI's strict mode refuses the uri format, which is still enforced", async () => {
    const input = object({ manual: { ...text, format: "uri" } }, ["manual"]);
    const run = await toolboxWith(input).start({ format: "openai-responses", strict: true });
    expect(run.tools[0].parameters.properties.manual).toEqual({
      ...text,
      description: '(format: "uri")',
    });
    expect(await run.dispatch({ name: "stock_v1", arguments: { manual: "no" } })).toMatchObject({
      ok: false,
    });
  });

  test("OpenAI needs properties on an object, and items on an array", () => {
    expect(served("openai-chat", {})).toEqual({ type: "object", properties: {} });
    const input = object({
      skus: { type: "array" },
      box: { type: "object" },
      spot: Type.Tuple([Type.String()]),
    });
    expect(served("openai-responses", input).properties).toEqual({
      skus: { type: "array", items: {} },
      box: { type: "object", properties: {} },
      spot: { type: "array", prefixItems: [text], items: {}, minItems: 1, maxItems: 1 },
    });
  });

  test("OpenAI refuses an $id that is no URI reference", () => {
    expect(served("openai-chat", object({}, [], { $id: "Stock Query" }))).toEqual(object({}));
  });

  test("OpenAI's strict mode refuses wording beside a $ref", () => {
    const depot = { $ref: "#/$defs/Depot", description: "Where to ship from", default: {} };
    const input = { ...object({ depot, spare: depot }, ["depot"]), $defs: { Depot: object({}) } };
    const schema = served("openai-chat", input, true);
    expectOpenAiStrict(schema);
    expect(schema.properties.depot.description).toBe("Where to ship from\n(default: {})");
  });

  test("OpenAI's Chat takes 128 tools", () => {
    expect(findUnsupported("openai-chat", many(128, object({})))).toEqual([]);
    expect(() => renderTools("openai-chat", many(129, object({})))).toThrow(/129 tools/);
  });

  test("Bedrock refuses an empty list of tools", () => {
    expect(() => renderTools("bedrock", [])).toThrow(/empty list/);
  });
});

describe("arguments", () => {
  const input = object({
    sku: text,
    qty: whole,
    fragile: { type: "boolean" },
    skus: { type: "array", items: text },
    box: object({ kg: whole, memo: text }),
  });

  /** What the model is told after sending `args`, and how often the handler ran. */
  async function send(args: string, { strict = false, lenient = false } = {}) {
    const handler = vi.fn((given) => given);
    const run = await toolboxWith(input, { handler, lenient }).start({
      format: "openai-chat",
      strict,
    });
    const [{ content }] = await run.respond(
      responses["openai-chat"]([{ id: "c", name: "stock_v1", args }]),
    );
    return { told: JSON.parse(content.split("\n\nWarning: ")[0]), runs: handler.mock.calls.length };
  }

  test("Responses fills in optional fields unless strict is said to be off", () => {
    expect(renderTools("openai-responses", [tool(input)]).tools[0].strict).toBe(false);
  });

  test.each([{ strict: true }, { lenient: true }])(
    "null for an unset field is absence: %j",
    async (mode) => {
      const { told } = await send('{"sku":null,"box":{"kg":3,"memo":null}}', mode);
      expect(told).toEqual({ box: { kg: 3 } });
    },
  );

  test.each([
    [
      { skus: '["A1"]', box: '{"kg":3}' },
      { skus: ["A1"], box: { kg: 3 } },
    ],
    [
      { qty: "12", fragile: "true" },
      { qty: 12, fragile: true },
    ],
  ])("values sent as strings are refused, or with lenient repaired: %j", async (sent, meant) => {
    expect(await send(JSON.stringify(sent))).toMatchObject({
      told: { error: "schema_mismatch" },
      runs: 0,
    });
    expect(await send(JSON.stringify(sent), { lenient: true })).toEqual({ told: meant, runs: 1 });
  });

  test("empty text is no arguments", async () => {
    expect(await send("")).toEqual({ told: {}, runs: 1 });
  });

  test.each(['{"sku":"Do not sh', '{"sku":"A1","box":{"kg":'])(
    "cut-off JSON is never repaired: %s",
    async (args) => {
      expect(await send(args, { lenient: true })).toMatchObject({
        told: { error: "arguments_truncated" },
        runs: 0,
      });
    },
  );
});

describe("results", () => {
  test("Gemini reads a $ref key in a result as a reference", async () => {
    const result = { expected: [{ $ref: "#/$defs/Depot" }] };
    const [{ parts }] = await answer("gemini", { result });
    expect(parts[0].functionResponse.response).toEqual({ output: JSON.stringify(result) });
  });

  test("Bedrock takes only an object in a json block", async () => {
    const [{ content }] = await answer("bedrock", { result: ["A1"] });
    expect(content[0].toolResult.content).toEqual([{ text: '["A1"]' }]);
  });

  test("Bedrock refuses an error with no content", async () => {
    const [{ content }] = await answer("bedrock", failure("tool_error", { message: "", hint: "" }));
    expect(content[0].toolResult).toMatchObject({
      status: "error",
      content: [{ text: expect.stringContaining("tool_error") }],
    });
  });
});
