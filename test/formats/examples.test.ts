// Examples that the model is shown: calls that it could send as they stand, frozen with their version.
import { describe, expect, test } from "vitest";
import { FORMATS } from "../../runtime/core/catalog.js";
import { Scratch } from "../support/scratch.js";
import { PROVIDERS, responses } from "./responses.js";

const FILE = "definitions/search/tool.ts";
const TOOL = `description: "Finds tickets.",
  input: Type.Object({ q: Type.String(), limit: Type.Optional(Type.Integer()) }),
  examples: [{ q: "vpn" }],
  showExamples: true`;

const newProject = (body, settings = {}) =>
  new Scratch({ "toolpin.config.json": JSON.stringify({ scheme: "stable", ...settings }) }).tool(
    "search",
    body,
  );
async function toolboxOf(project) {
  const { createToolbox } = await project.load();
  return createToolbox({ handlers: { search: (args) => args, plain: () => null } });
}

/** The examples in a list, from the provider's field or from a description. */
function examplesIn(value) {
  if (typeof value === "string")
    return value.split("Example arguments:\n")[1]?.split("\n").map(JSON.parse) ?? [];
  if (typeof value !== "object" || value === null) return [];
  return value.input_examples ?? Object.values(value).flatMap(examplesIn);
}

describe("after a rename", async () => {
  const project = newProject(TOOL).tool(
    "plain",
    `input: Type.Object({ a: Type.String() }), examples: [{ a: "unseen" }]`,
  );
  await project.must("publish");
  const before = await toolboxOf(project);
  const started = await Promise.all(FORMATS.map((format) => before.start({ format })));
  project.edit(FILE, "q: Type", "query: Type");
  project.edit(FILE, '{ q: "vpn" }],', '{ query: "vpn" }], changes: [renamed("q", "query")],');
  await project.must("publish");
  const toolbox = await toolboxOf(project);

  test.each(FORMATS)("%s shows each version's own, with its tag", async (format) => {
    const { tools } = await toolbox.start({ format });
    expect(examplesIn(tools)).toEqual([{ schema_version: 2, query: "vpn" }]);
    expect(JSON.stringify(tools)).not.toContain("unseen");

    const old = started[FORMATS.indexOf(format)];
    expect(examplesIn(old.tools)).toEqual([{ q: "vpn" }]);
    expect((await toolbox.resume(old.checkpoint())).tools).toEqual(old.tools);
  });

  test("Anthropic gets them in its own field, and the description is left alone", async () => {
    const { tools } = await toolbox.start({ format: "anthropic", pins: { search: 1 } });
    expect(tools).toMatchObject([
      { description: "Finds tickets.", input_examples: [{ q: "vpn" }] },
    ]);
  });

  test.each(PROVIDERS)("a model that copies one in %s's strict mode is served", async (format) => {
    const run = await toolbox.start({ format, strict: true });
    const [args] = examplesIn(run.tools);
    if (format.startsWith("openai")) expect(args).toHaveProperty("limit", null);
    const messages = await run.respond(responses[format]([{ id: "c1", name: "search", args }]));
    expect(JSON.stringify(messages).replaceAll("\\", "")).toContain('{"query":"vpn"}');
  });
});

test("editing a shown example makes a version, and editing a hidden one does not", async () => {
  const project = newProject(TOOL);
  await project.must("publish");
  project.edit(FILE, '"vpn"', '"wifi"');
  expect((await project.must("diff")).output).toContain("examples-changed");
  project.edit(FILE, "showExamples: true", "");
  await project.must("publish");
  project.edit(FILE, '"wifi"', '"mail"');
  await project.must("publish");
  expect(Object.keys(project.snapshot("definitions/search/published"))).toHaveLength(2);
});

test("gen refuses an example that a rename left stale, and too many", async () => {
  const stale = await newProject(TOOL.replace("q: Type", "query: Type")).cli("gen");
  expect(stale).toMatchObject({ code: 1, output: expect.stringContaining("invalid-example") });
  const many = TOOL.replace(
    '[{ q: "vpn" }]',
    'Array.from({ length: 21 }, (_, n) => ({ q: "" + n }))',
  );
  const large = await newProject(many).cli("gen");
  expect(large).toMatchObject({ code: 1, output: expect.stringContaining("examples-too-large") });
});

test("gen says when strict mode gives the model no way to send an example", async () => {
  const open = TOOL.replace("}),", "}, { additionalProperties: true }),");
  const project = newProject(open.replace('{ q: "vpn" }', '{ q: "vpn", extra: 1 }'), {
    format: "openai-responses",
    strict: true,
  });
  expect((await project.cli("gen")).output).toContain("example-left-out");
});
