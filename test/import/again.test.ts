// Importing into tools that exist, and the short form.
import { expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

const FILE = "definitions/find/tool.ts";
const text = { type: "string" };
const SLOW = { timeout: 120_000 };

function list(fields, more = {}) {
  const properties = Object.fromEntries(fields.map((name) => [name, text]));
  const inputSchema = { type: "object", properties, required: fields.slice(0, 1) };
  return JSON.stringify({ tools: [{ name: "find", description: "Find.", inputSchema, ...more }] });
}

async function callIn(project, version, args) {
  const handlers = { find: async (given) => given };
  const toolbox = (await project.load()).createToolbox({ handlers });
  const run = await toolbox.start({ pins: { find: version } });
  return run.dispatch({ name: "find", arguments: args });
}

test.each([[[]], [["--short"]]])(
  "annotations come, flip and go, with the flags %j",
  SLOW,
  async (flags) => {
    const project = new Scratch({
      "1.json": list(["q"]),
      "2.json": list(["q"], { annotations: { readOnlyHint: true } }),
      "3.json": list(["q"], { annotations: { readOnlyHint: false }, title: "Finder" }),
      "openai.json": list(["q"]).replace("inputSchema", "parameters"),
    });
    await project.must("import", ...flags, "1.json");
    await project.must("publish");
    expect((await project.must("import", "2.json")).stdout).toContain(
      "was not set, and is now true",
    );
    const flip = '"annotations.readOnlyHint" was true, and is now false.';
    expect((await project.must("import", "3.json")).stdout).toContain(flip);
    expect((await project.must("diff", "2.json", "3.json")).stdout).toContain(flip);
    expect((await project.must("import", "openai.json")).stdout).toContain("Nothing to import");
    await project.must("gen");
    expect((await project.load("generated/find/index.ts")).tool).toMatchObject({
      title: "Finder",
      annotations: { readOnlyHint: false },
      versions: [{ version: 1 }],
    });
    await project.must("import", "1.json");
    expect(project.read(FILE)).not.toContain("annotations");
  },
);

test(
  "a short history publishes its older versions, and later imports move it on",
  SLOW,
  async () => {
    const project = new Scratch({
      "1.json": list(["q"]),
      "2.json": list(["q", "sort"]),
      "3.json": list(["query", "sort"]),
      "4.json": list(["query", "sort", "page"]),
      "5.json": list(["query", "sort", "page", "lang"]),
    });
    const history = ["1.json", "2.json", "3.json"];
    expect((await project.must("import", "--short", ...history)).stdout).toContain(
      "2 older versions published",
    );
    expect(project.read(FILE)).not.toContain("versions");
    const before = project.snapshot();
    await project.must("import", ...history);
    // The rename is still undeclared, so the draft cannot be frozen, and must not be overwritten.
    expect(await project.cli("import", "4.json")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("v3 has to be published first"),
    });
    expect(project.snapshot()).toEqual(before);

    project.edit(FILE, "{ defineTool }", "{ defineTool, renamed }");
    project.edit(FILE, "  verbatim", '  // Mine.\n  changes: [renamed("q", "query")],\n  verbatim');
    await project.must("import", "4.json", "5.json");
    expect(project.read(FILE)).toContain("// Mine.");
    expect(project.read(FILE)).not.toContain("versions");
    await project.must("publish");
    await project.must("check");
    expect((await callIn(project, 1, { q: "a" })).result).toEqual({ query: "a" });
    expect((await callIn(project, 5, { query: "a", lang: "b" })).ok).toBe(true);
  },
);

test("a history with an older step to decide keeps its versions in the source", SLOW, async () => {
  const project = new Scratch({
    "1.json": list(["q"]),
    "2.json": list(["query"]),
    "3.json": list(["query", "sort"]),
  });
  const { stdout } = await project.must("import", "--short", "1.json", "2.json", "3.json");
  expect(stdout).toContain('is written with "versions", since v2');
  expect(project.exists("definitions/find/published")).toBe(false);
});

test("a short tool carries a field that a published step dropped", SLOW, async () => {
  const project = new Scratch({ "1.json": list(["q", "note"]), "2.json": list(["q"]) });
  await project.must("import", "--short", "1.json", "2.json");
  project.edit(FILE, "{ defineTool }", "{ defineTool, dropped, returned }");
  project.edit(FILE, "  verbatim", '  changes: [dropped("note")],\n  verbatim');
  await project.must("publish");
  await project.must("import", "1.json");
  expect((await project.must("gen")).output).toContain('Add returned("note") to changes');
  project.edit(FILE, 'dropped("note")', 'dropped("note"), returned("note")');
  await project.must("publish");
  await project.must("check");
  expect((await callIn(project, 1, { q: "a", note: "b" })).result).toEqual({ q: "a", note: "b" });
});

test("a Zod tool takes a new description, and never loses its refinement", SLOW, async () => {
  const project = new Scratch({
    [FILE]: `import { defineTool } from "toolpin";
import { z } from "zod";

export default defineTool({
  name: "find",
  description: "Find.",
  input: z.object({ q: z.string().refine((q) => q !== "secret") }),
});
`,
    "other.json": list(["q", "sort"]),
  });
  await project.must("publish");
  const before = project.snapshot();
  expect(await project.cli("import", "other.json")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("by hand"),
  });
  expect(project.snapshot()).toEqual(before);

  const inputSchema = {
    ...JSON.parse(list(["q"])).tools[0].inputSchema,
    additionalProperties: false,
  };
  project.write("reworded.json", list([], { description: "Search.", inputSchema }));
  await project.must("import", "reworded.json");
  expect(project.read(FILE)).toBe(before[FILE].replace("Find.", "Search."));
});
