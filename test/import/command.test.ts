import { expect, test } from "vitest";
import { loadProject } from "../../generator/load/project.js";
import { contractHash } from "../../generator/support/hash.js";
import { Scratch } from "../support/scratch.js";

const owner = { type: "string", description: "The account that owns the repository." };
const tool = (name, properties = {}, rest = {}) => ({
  name,
  description: "Read an issue.",
  inputSchema: { type: "object", properties: { owner, ...properties }, required: ["owner"] },
  ...rest,
});
const list = (...tools) => `${JSON.stringify({ tools }, null, 2)}\n`;
const [first, second] = [tool("issue"), tool("issue", { page: { type: "integer" } })];
const hashOf = ({ description, inputSchema }) => contractHash({ description, input: inputSchema });

test("imports a history once, however often it is asked to", async () => {
  const extras = { title: "Issue", annotations: { readOnlyHint: true } };
  const project = new Scratch({
    "1.json": list(first, tool("other")),
    "2.json": `\ufeff${list(second).replaceAll("\n", "\r\n")}`,
    "3.json": list({ ...first, ...extras }),
  });
  const { stdout } = await project.must("import", "1.json", "2.json", "3.json");
  expect(stdout).toContain("created  definitions/issue/tool.ts (v1 to v3)");
  expect(stdout).toContain("Imported 4 versions of 2 tools.");
  const [issue] = (await loadProject(project.root)).project.tools;
  expect(issue).toMatchObject({ ...extras, unversioned: [3] });
  expect(issue.versions.map(({ hash }) => hash)).toEqual([first, second, first].map(hashOf));

  const before = project.snapshot();
  const again = await project.must("import", "1.json", "2.json", "3.json", "--json");
  expect(JSON.parse(again.stdout).tools.map(({ status }) => status)).toEqual([
    "unchanged",
    "unchanged",
  ]);
  expect(project.snapshot()).toEqual(before);
});

test("appends to an edited file in its own layout, and reuses its names", async () => {
  const lines = (text) => text.replaceAll("\n", "\r\n");
  const head = `import { Type as T } from '@sinclair/typebox'
import { defineTool } from 'toolpin'

const ownerField = T.String({
\t// Agreed with the API team.
\tdescription: 'The account that owns the repository.',
})

// Read-only.
export default defineTool({
\tname: 'issue',
\tunversioned: [1],
\tversions: {
\t\t1: { description: 'Read an issue.', input: T.Object({ owner: ownerField }), verbatim: true }`;
  const project = new Scratch({
    "definitions/reader/tool.ts": lines(`${head} // The first.\n\t},\n})\n`),
    "next.json": list(second),
  });
  const { stdout } = await project.must("import", "next.json");
  expect(stdout).toContain("extended definitions/reader/tool.ts (v2)");
  expect(project.read("definitions/reader/tool.ts")).toBe(
    lines(`${head.replace("unversioned: [1]", "unversioned: [2]")}, // The first.
\t\t2: {
\t\t\tdescription: "Read an issue.",
\t\t\tinput: T.Object({
\t\t\t\towner: ownerField,
\t\t\t\tpage: T.Optional(T.Integer()),
\t\t\t}),
\t\t\tverbatim: true,
\t\t},
\t},
})
`),
  );
});

test("appends where the versions are a constant on one line and TypeBox is not imported", async () => {
  const project = new Scratch({
    "definitions/issue/tool.ts": `import { defineTool } from "toolpin";
const owner = { type: "object" };
const versions = { 1: { input: owner } } as const;
export default defineTool({ name: "issue", versions });
`,
    "1.json": list(first),
    "2.json": list(second),
  });
  await project.must("import", "1.json", "2.json");
  const [issue] = (await loadProject(project.root)).project.tools;
  expect(issue.versions.slice(1).map(({ hash }) => hash)).toEqual([first, second].map(hashOf));
  expect(project.read("definitions/issue/tool.ts")).toContain("const ownerSchema = Type.String(");
});

test(
  "odd names and schemas stay in their folders, load and pass tsc",
  { timeout: 120_000 },
  async () => {
    const names = ["../up", "a/b", "a_b", "A_B", "con", "json", "__proto__", ".hidden"];
    const odd = JSON.parse(`{
    "__proto__": { "type": "number", "minimum": 0, "exclusiveMinimum": true },
    "anything": true,
    "tree": { "$ref": "#" },
    "pair": { "type": "array", "items": [{ "type": "string" }, { "const": 1 }] },
    "some": { "type": "array", "items": {}, "contains": true },
    "map": { "type": "object", "patternProperties": { "^x-": { "not": { "type": "null" } } } }
  }`);
    const description = "*/ `${process.exit()}` {{name}}\nsecond line ";
    const project = new Scratch({
      "toolpin.config.json": '{ "definitions": "src/tools" }',
      "list.json": list(...names.map((name) => tool(name, odd, { description }))),
    });
    await project.must("import", "list.json");
    const folders = Object.keys(project.snapshot("src")).map(
      (file) => /^src\/tools\/([^/]+)\/tool.ts$/.exec(file)[1],
    );
    expect(new Set(folders.map((folder) => folder.toLowerCase())).size).toBe(names.length);
    const { tools } = (await loadProject(project.root)).project;
    expect(tools.map(({ name }) => name)).toEqual(names.toSorted());
    expect(await project.tsc()).toEqual([]);
  },
);

test("reports every problem in one run, with its line, and writes nothing", async () => {
  const entries = (...tools) => `[\n${tools.map((each) => JSON.stringify(each)).join(",\n")}\n]`;
  const project = new Scratch({
    "toolpin.config.json": '{ "scheme": "suffix" }',
    "1.json": entries(first, first, tool("broken", { a: { $ref: "#/$defs/gone" } })),
    "2.json": entries(second, tool("issue_v2"), tool("issue_v3")),
    "3.json": '{\n  "tools": [,]\n}',
  });
  const before = project.snapshot();
  const { code, stdout } = await project.cli(
    "import",
    "1.json",
    "2.json",
    "3.json",
    "package.json",
    "gone.json",
    "--json",
  );
  expect(
    JSON.parse(stdout).problems.map((problem) => [problem.file, problem.line, problem.code]),
  ).toEqual([
    ["1.json", 3, "duplicate-tool"],
    ["1.json", 4, "invalid-schema"],
    ["3.json", 2, "invalid-json"],
    ["package.json", 1, "not-a-tool-list"],
    ["gone.json", undefined, "file-unreadable"],
    ["2.json", 3, "name-collision"],
  ]);
  expect(code).toBe(2);
  expect(project.snapshot()).toEqual(before);
});

test.each([
  ["does not load", "export default {", /definitions\/issue\/tool.ts:1/],
  [
    "builds its versions in code",
    `import { defineTool } from "toolpin";
export default defineTool({ name: "issue", versions: Object.fromEntries([[1, { input: { type: "object" } }]]) });`,
    /tool.ts:2: tool-not-editable/,
  ],
])("a definition that %s stops the import", async (_case, source, expected) => {
  const project = new Scratch({
    "definitions/issue/tool.ts": source,
    "1.json": list(first, tool("other")),
  });
  const before = project.snapshot();
  const { code, stderr } = await project.cli("import", "1.json");
  expect(stderr).toMatch(expected);
  expect(code).not.toBe(0);
  expect(project.snapshot()).toEqual(before);
});

test("the empty maps and lists that Go writes as null are imported and served", async () => {
  const empty = { type: "object", properties: null, required: null };
  const holding = { type: "object", properties: { inner: empty }, required: null };
  const project = new Scratch({
    "1.json": list({ name: "ping", inputSchema: empty, outputSchema: empty }),
    "2.json": list({ name: "ping", inputSchema: holding, outputSchema: holding }),
  });
  await project.must("import", "1.json", "2.json");
  await project.must("gen");
  expect((await project.cli("diff", "1.json", "2.json")).stderr).toBe("");
  expect(await project.tsc()).toEqual([]);
  const toolbox = (await project.load()).createToolbox({ handlers: { ping: () => ({}) } });
  expect(await toolbox.dispatch({ name: "ping" })).toMatchObject({ result: {} });
  for (const format of ["openai-chat", "anthropic", "gemini"]) {
    for (const [ping, strict] of [
      [1, true],
      [2, true],
      [1, false],
      [2, false],
    ]) {
      const { tools } = await toolbox.list({ pins: { ping }, format, strict, scheme: "tagged" });
      expect(JSON.stringify(tools)).not.toContain(":null");
    }
  }
});

test("a value that would be rounded is refused, one that may have been is noted, and a bound passes", async () => {
  const text = list(
    tool("b", { default: { maximum: "BIG" } }),
    tool("a", { n: { default: "BIG" } }),
  );
  const project = new Scratch({
    "1.json": text.replaceAll('"BIG"', "9223372036854775807"),
    "2.json": text.replaceAll('"BIG"', "9223372036854776000"),
  });
  const { problems } = JSON.parse((await project.cli("import", "1.json", "--json")).stdout);
  expect(problems).toMatchObject([
    { code: "invalid-json", message: expect.stringMatching(/\.n\.default" is a number too large/) },
  ]);
  await project.must("diff", "1.json", "1.json");
  const { notes } = JSON.parse((await project.must("import", "2.json", "--json")).stdout);
  expect(notes).toEqual([expect.stringMatching(/^"a" .* now 9223372036854776000/)]);
});
