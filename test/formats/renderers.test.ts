// What renderer 2 mends, and that a run of renderer 1 goes on as it began.
import { describe, expect, test } from "vitest";
import { renderTools } from "../../runtime/providers/index.js";
import { bundleIdOf, writeCheckpoint } from "../../runtime/toolbox/runs/checkpoint.js";
import { fits } from "../../runtime/schema/faults.js";
import { expectClaudeStrict, expectOpenAiStrict } from "./strict-oracle.js";
import { object, schemaIn, served, text, textOrNull, tool, undoOf, whole } from "./support.js";
import { toolboxWith } from "./toolbox.js";

const NULL = { set_to_null: true };

/** A real run, resumed from a checkpoint that names `renderer`. */
async function runOn(input, { format = "openai-chat", strict = true, renderer = 2 } = {}) {
  const toolbox = toolboxWith(input);
  const started = await toolbox.start({ format, strict });
  const { bundle_id, run_id, checksum: _, ...newest } = started.checkpoint();
  const manifest = { ...newest, renderer };
  const id = await bundleIdOf(manifest);
  expect(id === bundle_id).toBe(renderer === 2);
  const run = await toolbox.resume(writeCheckpoint(manifest, { bundle_id: id, run_id }));
  const schema = schemaIn(run.tools[0]);
  if (strict && renderer === 2)
    (format === "anthropic" ? expectClaudeStrict : expectOpenAiStrict)(schema);
  /** What the handler gets, or the error, for a call that the model can send. */
  async function send(args) {
    expect(fits(schema, args, schema), "the shown schema offers the call").toBe(true);
    const outcome = await run.dispatch({ name: "stock_v1", arguments: args });
    return outcome.ok ? outcome.result : outcome.error;
  }
  return { schema, send };
}

describe("OpenAI strict: a field that is optional and nullable", () => {
  const $defs = { Name: textOrNull };
  test.each([
    textOrNull,
    { anyOf: [text, { type: "null" }] },
    { enum: ["ann", null] },
    { $ref: "#/$defs/Name" },
  ])("%j can be left out, set, or set to null", async (assignee) => {
    const { schema, send } = await runOn(object({ assignee }, [], { $defs }));
    expect(await send({ assignee: null })).toEqual({});
    expect(await send({ assignee: "ann" })).toEqual({ assignee: "ann" });
    expect(await send({ assignee: NULL })).toEqual({ assignee: null });
    expect(schema.properties.assignee.description).toContain(JSON.stringify(NULL));
  });

  test("its default is filled in, and a default of null needs no marker", async () => {
    const input = object({
      a: { ...textOrNull, default: "x" },
      b: { ...textOrNull, default: null },
    });
    const { schema, send } = await runOn(input);
    expect(await send({ a: null, b: null })).toEqual({ a: "x", b: null });
    expect(schema.properties.b).toEqual(textOrNull);
  });

  test("a rule can ask for it to be left out", async () => {
    const a = { ...textOrNull, default: null };
    const oneOf = [{ required: ["a"] }, { required: ["b"] }];
    const forms = [object({ a }, ["a"]), object({ b: text }, ["b"])];
    for (const input of [object({ a, b: text }, [], { oneOf }), { anyOf: forms }]) {
      const { send } = await runOn(input);
      expect(await send({ a: null, b: "x" })).toEqual({ b: "x" });
      expect(await send({ a: NULL, b: null })).toEqual({ a: null });
    }
  });

  test("under two names, both values are kept for validation to judge", () => {
    const input = object({ owner: { ...textOrNull, default: null } });
    const undo = undoOf(tool(input, {}, { aliases: [{ from: "user", to: "owner" }] }));
    expect(undo({ owner: null, user: "b" })).toEqual({ user: "b" });
    expect(undo({ owner: null, user: NULL })).toEqual({ user: null });
    expect(undo({ owner: "a", user: NULL })).toEqual({ owner: "a", user: null });
  });

  test("only the exact marker is read as null", () => {
    const undo = undoOf(tool(object({ a: textOrNull })));
    for (const a of [{}, { set_to_null: false }, { ...NULL, b: 1 }])
      expect(undo({ a })).toEqual({ a });
  });

  test("an example is shown with the marker", () => {
    const shown = tool(object({ a: textOrNull }), {}, { examples: [{ a: null }, {}] });
    const [{ description }] = renderTools("openai-responses", [shown], { strict: true }).tools;
    expect(description.split("\n").slice(-2)).toEqual(['{"a":{"set_to_null":true}}', '{"a":null}']);
  });

  test("in a run of renderer 1, null is still null", async () => {
    const { schema, send } = await runOn(object({ assignee: textOrNull, tag: text }), {
      renderer: 1,
    });
    expect(schema.properties.assignee.description).toContain("null is a value of its own");
    expect(await send({ assignee: null, tag: null })).toEqual({ assignee: null });
  });
});

describe("OpenAI strict: a union's tag with a default is not offered as null", () => {
  const pet = (kind) => object({ kind: { const: kind, default: kind }, age: whole });
  const $defs = { Cat: pet("cat"), Dog: pet("dog") };
  const oneOf = [{ $ref: "#/$defs/Cat" }, { $ref: "#/$defs/Dog" }];
  test.each([
    ["in a field", object({ pet: { oneOf } }, ["pet"], { $defs }), (one) => ({ pet: one })],
    ["at the root", { oneOf, $defs }, (one) => one],
  ])("%s", async (_, input, place) => {
    const { schema, send } = await runOn(input);
    expect(fits(schema, place({ kind: null, age: 1 }), schema)).toBe(false);
    expect(await send(place({ kind: "dog", age: null }))).toEqual(place({ kind: "dog" }));
    const first = await runOn(input, { renderer: 1 });
    expect(await first.send(place({ kind: null, age: 1 }))).toBe("schema_mismatch");
  });
});

describe("what a provider refuses is described, and enforced here", () => {
  const letters = { ...text, pattern: "^\\p{L}+$" };
  test.each([
    ["openai-chat", false, letters, "é", "1"],
    ["openai-responses", false, letters, "é", "1"],
    ["openai-responses", true, letters, "é", "1"],
    ["openai-chat", true, { enum: ["a\nb", "c"] }, "a\nb", "a b"],
    ["openai-chat", true, { const: '5"' }, '5"', "5"],
    ["anthropic", true, { ...text, pattern: "^a{1,5000}$" }, "aa", "b"],
    ["anthropic", true, { ...text, pattern: "^(a{1,50}b){1,50}$" }, "ab", "b"],
  ])("%s, strict %s: %j", async (format, strict, field, good, bad) => {
    const input = object({ field }, ["field"]);
    const { schema, send } = await runOn(input, { format, strict });
    const described = JSON.stringify(field.pattern ?? field.enum ?? [field.const]);
    expect(schema.properties.field).toEqual({
      ...text,
      description: expect.stringContaining(described),
    });
    expect(await send({ field: good })).toEqual({ field: good });
    expect(await send({ field: bad })).toBe("schema_mismatch");
    const first = await runOn(input, { format, strict, renderer: 1 });
    expect(first.schema.properties.field).toEqual({ ...text, ...field });
  });

  test.each([
    [{ ...text, not: { pattern: "\\p{Lu}" } }, "a"],
    [{ oneOf: [letters, { ...text, pattern: "^\\p{N}+$" }] }, "a"],
    [object({}, [], { patternProperties: { "^\\p{L}$": whole } }), { é: 1 }],
  ])("a pattern inside %j hides no valid call", async (field, value) => {
    const { schema, send } = await runOn(object({ field }), { strict: false });
    const keywords = JSON.stringify(schema, (key, one) =>
      key === "description" ? undefined : one,
    );
    expect(keywords).not.toContain("\\p{");
    expect(await send({ field: value })).toEqual({ field: value });
  });

  test.each(["^[a-z]{1,64}$", "^\\\\p\\{L\\}$"])("%s stays a pattern", (pattern) => {
    for (const format of ["openai-chat", "anthropic"] as const) {
      for (const strict of [false, true]) {
        const input = object({ a: { ...text, pattern } }, ["a"]);
        expect(served(format, input, strict).properties.a.pattern).toBe(pattern);
      }
    }
  });
});

test.each(["anthropic", "bedrock"])("%s strict: an enum has a branch for each type", (format) => {
  const level = { type: ["string", "integer", "null"], enum: ["low", null], description: "Level." };
  expect(served(format, object({ level }), true).properties.level).toEqual({
    anyOf: [{ ...text, enum: ["low"] }, { type: "null" }],
    description: "Level.",
  });
});

test("Chat: a long description is whole, and split only by renderer 1", () => {
  const description = `${"x".repeat(1024)}yz`;
  const listed = (renderer?: number) =>
    renderTools("openai-chat", [tool(object({}), {}, { description })], { renderer }).tools[0]
      .function;
  expect(listed()).toEqual({ name: "stock_v1", description, parameters: object({}) });
  expect(listed(1).description).toBe("x".repeat(1024));
  expect(listed(1).parameters.description).toMatch(/continues: yz$/);
});
