import { describe, expect, test } from "vitest";
import { toTools } from "../../dist/runtime/integrations/ai.js";
import * as langchain from "../../dist/runtime/integrations/langchain.js";
import { withoutWarnings } from "../../runtime/providers/replies/warnings.js";
import { replyText, toReply } from "../../runtime/providers/index.js";
import { Scratch } from "../support/scratch.js";
import { AIMessage } from "@langchain/core/messages";
import { PROVIDERS, responses } from "./responses.js";

const project = new Scratch({});
project.tool(
  "stock",
  `versions: {
    1: { input: Type.Object({ aisle: Type.Optional(Type.String()) }) },
    2: {
      input: Type.Object({ site: Type.String() }),
      changes: [dropped("aisle", { ignore: true }), backfilled("site", "main")],
    },
  }`,
);
await project.must("gen");
const { createToolbox } = await project.load();
const events = [];
const toolbox = createToolbox({
  handlers: { stock: () => ({ count: 3 }) },
  onEvent: (event) => events.push(event),
});
const start = (format) => toolbox.start({ format, pins: { stock: 1 } });
const codes = ({ warnings }) => warnings.map(({ code }) => code);

/** Every string in a message, and every object as JSON text. */
const textsIn = (value) =>
  typeof value === "object" && value !== null
    ? [JSON.stringify(value), ...Object.values(value).flatMap(textsIn)]
    : [String(value)];

describe.each([...PROVIDERS, "mcp"])("a run in %s", (format) => {
  async function told(args) {
    const call = { id: "c1", name: "stock_v1", args };
    const response = responses[format]?.([call]) ?? { name: call.name, arguments: args };
    return textsIn(await (await start(format)).respond(response));
  }

  test("is told nothing of a deprecation or a backfill, which the application sees", async () => {
    const texts = await told({});
    expect(texts).toContain('{"count":3}');
    expect(texts[0]).not.toMatch(/deprecated|site|warning/i);
    expect(codes(events.findLast(({ type }) => type === "call"))).toEqual([
      "backfilled",
      "deprecated",
    ]);
  });

  test("is told of an ignored field, and the result is still JSON", async () => {
    const texts = await told({ aisle: "4" });
    expect(texts[0]).toContain("was ignored");
    const results = texts.filter((text) => text.startsWith('{"count"'));
    expect(results[0]).toBeDefined();
    for (const text of results) expect(JSON.parse(text).count).toBe(3);
  });
});

test.each([
  [{}, { count: 3 }],
  [{ aisle: "4" }, { count: 3, toolpin_warnings: [expect.stringContaining("was ignored")] }],
])("both frameworks answer %j with JSON", async (args, expected) => {
  const run = await start("openai-chat");
  const tool = toTools(run).stock_v1;
  const output = await tool.execute(args, { toolCallId: "c1", messages: [] });
  expect(JSON.parse(tool.toModelOutput({ output }).value)).toEqual(expected);
  const [message] = await langchain.respond(
    run,
    new AIMessage({
      content: "",
      tool_calls: [{ id: "c1", name: "stock_v1", args }],
      response_metadata: { finish_reason: "tool_calls" },
    }),
  );
  expect(JSON.parse(message.content)).toEqual(expected);
  for (const result of [output, message.artifact]) expect(codes(result)).toContain("deprecated");
});

test("only a caller with no run is given a successor, and only while there is one", async () => {
  const call = { name: "stock_v1", arguments: {} };
  const deprecation = async (caller) => (await caller.dispatch(call)).warnings.at(-1);
  expect(await deprecation(toolbox)).toEqual({
    code: "deprecated",
    message: expect.stringContaining('List the tools again, and use "stock_v2"'),
    successor: "stock_v2",
  });
  expect(JSON.stringify(await deprecation(await start("mcp")))).not.toContain("v2");
  toolbox.setRouting({ stock: { 2: { killed: "temporary" } } });
  expect(JSON.stringify(await deprecation(toolbox))).not.toContain("v2");
  toolbox.setRouting({});
});

const warned = (result) =>
  replyText(
    toReply({
      ok: true,
      tool: "stock",
      schema_version: 1,
      result,
      warnings: [{ code: "ignored", message: "No." }],
    }),
  );

test.each([
  [{}],
  [{ a: { b: "}" } }],
  [[1]],
  [0],
  [null],
  [""],
  [{ toolpin_warnings: ["its own"] }],
  [{ toolpin_result: 1 }],
])("the result %j can be read back from beside its warnings", (result) => {
  const reply = JSON.parse(warned(result));
  expect(reply.toolpin_warnings).toEqual(["No."]);
  expect(withoutWarnings(reply).result).toEqual(result);
  expect(withoutWarnings(reply).restore(result)).toEqual(reply);
});

test("a handler's own JSON text keeps its digits, and other text is followed by the warning", () => {
  expect(warned('{"id":9007199254740993}\n')).toBe(
    '{"id":9007199254740993,"toolpin_warnings":["No."]}',
  );
  expect(warned("Three left.")).toBe("Three left.\n\nWarning: No.");
  expect(warned(undefined)).toBe("Done.\n\nWarning: No.");
});
