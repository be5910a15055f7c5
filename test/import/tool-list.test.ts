import { describe, expect, test } from "vitest";
import { scanToolList } from "../../generator/commands/import/tool-list.js";
import { ProblemsError } from "../../generator/support/problem.js";

function parseToolList(value, source) {
  const { tools, problems } = scanToolList(value, source);
  if (problems.length > 0) throw new ProblemsError(problems);
  return tools;
}

const input = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };
const named = { name: "get_order", description: "Fetch an order." };
const mcp = { ...named, inputSchema: input };
const flat = { ...named, parameters: input };
const chat = { type: "function", function: flat };
const anthropic = { ...named, input_schema: input };
const bedrock = { toolSpec: { ...named, inputSchema: { json: input } } };
const openApi = { type: "OBJECT", properties: { id: { type: "STRING" } }, required: ["id"] };

const contracts = (value) =>
  parseToolList(value, "f").map(({ name, contract }) => [name, contract]);
const faults = (value) => scanToolList(value, "f").problems.map(({ code, at }) => [code, at]);

test.each(
  Object.entries({
    "MCP array": [mcp],
    "MCP result": { tools: [mcp] },
    "JSON-RPC response": { jsonrpc: "2.0", id: 1, result: { tools: [mcp] } },
    "one MCP tool": mcp,
    "Chat array": [chat],
    "Chat request": { model: "m", messages: [], tools: [chat] },
    "Chat batch line": { custom_id: "1", body: { tools: [chat] } },
    "Chat functions": { functions: [flat] },
    "one Chat tool": chat,
    Responses: [{ type: "function", ...flat, strict: false }],
    "Responses namespace": [
      { type: "namespace", name: "shop", tools: [{ type: "function", ...flat }] },
    ],
    Anthropic: { model: "m", tools: [{ type: "custom", ...anthropic }] },
    "Gemini request": {
      contents: [],
      tools: [{ functionDeclarations: [{ ...named, parameters: openApi }] }],
    },
    "Gemini interaction": { model: "m", input: "Hi", tools: [{ type: "function", ...flat }] },
    "Gemini SDK call": {
      config: { tools: [{ functionDeclarations: [{ ...named, parametersJsonSchema: input }] }] },
    },
    "Gemini snake case": { function_declarations: [{ ...named, parameters_json_schema: input }] },
    "Gemini tools object": {
      tools: { function_declarations: [flat] },
      tool_config: { mode: "ANY" },
    },
    "Gemini bare declarations": [{ ...named, parameters: openApi }],
    "Bedrock request": {
      modelId: "m",
      toolConfig: { tools: [bedrock, { cachePoint: { type: "default" } }] },
    },
    "Bedrock array": [bedrock],
  }),
)("reads %s", (_shape, value) => {
  expect(contracts(value)).toEqual([["get_order", { description: named.description, input }]]);
  expect(scanToolList(value, "f").notes).toEqual([]);
});

test("carries MCP's output schema and unfrozen fields", () => {
  const extras = { title: "Order", annotations: { readOnlyHint: true }, _meta: { "a.b/c": 1 } };
  const [tool] = parseToolList([{ ...mcp, ...extras, outputSchema: { type: "array" } }], "f");
  expect(tool).toMatchObject({ ...extras, contract: { output: { type: "array" } } });
});

test("a function with no parameters takes no arguments", () => {
  const list = [{ type: "function", name: "ping", description: null, parameters: null }];
  expect(contracts(list)).toEqual([["ping", { input: { type: "object", properties: {} } }]]);
});

test("Gemini's dialect becomes the JSON Schema that accepts the same calls", () => {
  const properties = {
    type: { type: "STRING", enum: ["A"], nullable: true },
    floor: { type: "INTEGER", enum: ["1", "2"] },
    tags: { type: "ARRAY", min_items: "1", items: { type: "STRING" }, default: [{ type: "X" }] },
    either: { any_of: [{ type: "NUMBER" }, { ref: "#/defs/Flag" }], nullable: true, title: null },
  };
  const parameters = { type: "OBJECT", properties, defs: { Flag: { type: "BOOLEAN" } } };
  expect(parseToolList([{ name: "t", parameters }], "f")[0].contract.input).toEqual({
    type: "object",
    properties: {
      type: { type: ["string", "null"], enum: ["A", null] },
      floor: { type: "integer", enum: [1, 2] },
      tags: { type: "array", minItems: 1, items: { type: "string" }, default: [{ type: "X" }] },
      either: { anyOf: [{ type: "number" }, { $ref: "#/$defs/Flag" }, { type: "null" }] },
    },
    $defs: { Flag: { type: "boolean" } },
  });
});

test("says what it leaves out", () => {
  const tools = [
    { type: "web_search_20250305", name: "web_search" },
    { googleSearch: {}, functionDeclarations: [{ ...flat, strict: true, cache_control: {} }] },
  ];
  const list = scanToolList({ tools }, "f");
  expect(list.tools.map(({ name }) => name)).toEqual(["get_order"]);
  expect(list.notes).toEqual(
    ['"web_search"', '"googleSearch"', '"strict": true', '"cache_control"'].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

describe("refuses", () => {
  test.each([
    [null],
    ["tools"],
    [[1, 2]],
    [{}],
    [input],
    [{ name: "app", description: "A package.", type: "module" }],
    [[{ name: "Ann" }]],
    [{ error: { code: -1 } }],
  ])("%j, which is no tool list", (value) =>
    expect(faults(value)).toEqual([["not-a-tool-list", []]]),
  );

  test("nesting that would overflow the stack", () => {
    const deep = JSON.parse(`${"[".repeat(20_000)}${"]".repeat(20_000)}`);
    expect(() => parseToolList([{ ...mcp, _meta: { deep } }], "f")).toThrow("500 levels");
  });

  test("every bad entry at once, each at its place", () => {
    const tools = [
      mcp,
      mcp,
      7,
      { inputSchema: input },
      { name: "a", inputschema: input },
      { name: "b", description: 1, inputSchema: "{}" },
      { toolSpec: { name: "c", inputSchema: { json: { properties: { x: { type: "str" } } } } } },
      { name: "d", inputSchema: { type: "string" } },
      { name: "e", inputSchema: input, parameters: input },
    ];
    expect(faults({ tools }).map(([code, at]) => [code, at.join(".")].join(" "))).toEqual([
      "duplicate-tool tools.1.name",
      "invalid-tool tools.2",
      "invalid-tool tools.3",
      "invalid-tool tools.4.inputschema",
      "invalid-tool tools.5.description",
      "invalid-schema tools.5.inputSchema",
      "invalid-schema tools.6.toolSpec.inputSchema.json.properties.x.type",
      "invalid-schema tools.7.inputSchema",
      "invalid-schema tools.8.inputSchema",
    ]);
    expect(() => parseToolList({ tools }, "f")).toThrow("more than once");
  });
});
