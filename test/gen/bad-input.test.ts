import { beforeAll, expect, test } from "vitest";
import { Scratch, toolSource } from "../support/scratch.js";

const plain = "versions: { 1: { input: Type.Object({}) } }";
const project = new Scratch();
let outcome;
let before;

/** Each case marks the line that its problem must name. */
const cases = {
  syntax: ["load-failed", "versions: { 1: { input: ,, } } // here"],
  throws: ["load-failed", "versions: { 1: {\n input: Type.Objekt({}), // here\n} }"],
  gap: [
    "version-gap",
    "versions: {\n1: { input: Type.Object({}) },\n3: { input: Type.Object({}) }, // here\n}",
  ],
  date: [
    "invalid-schema",
    "versions: { 1: { input: Type.Object({\nok: Type.String(),\nat: Type.Optional(Type.Date()), // here\n}) } }",
  ],
  transform: [
    "invalid-schema",
    "versions: { 1: { input: Type.Object({\nn: Type.Transform(Type.String()).Decode(Number).Encode(String), // here\n}) } }",
  ],
  example: [
    "invalid-example",
    "versions: { 1: { input: Type.Object({ n: Type.Integer() }), examples: [\n{ n: 1 },\n{ n: 'one' }, // here\n] } }",
  ],
  typo: [
    "invalid-definition",
    "versions: { 1: { input: Type.Object({}),\nchanages: [], // here\n} }",
  ],
  bare: [
    "unversioned-ambiguous",
    "unversioned: [1, 2], // here\nversions: { 1: { input: Type.Object({}) }, 2: { input: Type.Object({ a: Type.Optional(Type.String()) }) } }",
  ],
  unwrapped: ["invalid-schema", "versions: { 1: {\ninput: { title: Type.String() }, // here\n} }"],
  absent: [
    "invalid-schema",
    "versions: { 1: { input: Type.Object({\na: undefined, // here\n}) } }",
  ],
  twice: [
    "load-failed",
    "versions: { 1: { input: Type.Object({\na: Type.String(),\na: Type.Number(), // here\n}) } }",
  ],
  circle: ["replacement-cycle", `replacedBy: { tool: "circle", version: 1 }, // here\n${plain}`],
  target: ["replacement-missing", `replacedBy: { tool: "x", version: 9 }, // here\n${plain}`],
};

beforeAll(async () => {
  project.tool("x", "versions: { 1: { input: Type.Object({}) }, 2: { input: Type.Object({}) } }");
  await project.must("gen");
  for (const [name, [, body]] of Object.entries(cases)) project.tool(name, body);
  project.tool("x_v2", plain);
  project.tool("copied", "versions: {\n1: { input: {} },\n2: { input: {} },\n2: { input: {} },\n}");
  project.write("definitions/script/tool.js", toolSource("script", plain));
  project.write("definitions/folder/tool.ts/notes.txt", "");
  project.tool("theirs", plain).write("generated/theirs/types.ts", "export type Mine = 1;\n");
  project.tool("twin", plain).write("definitions/twin2/tool.ts", toolSource("twin", plain));
  project.tool(
    "change",
    "versions: { 1: { input: Type.Object({ body: Type.String() }) },\n2: { input: Type.Object({ details: Type.String() }),\nchanges: [renamed('bdy', 'details')] } }",
  );
  project.write(
    "definitions/shared.ts",
    'import { Type } from "@sinclair/typebox";\n\nexport const big = Type.BigInt();\n',
  );
  project.tool(
    "imports",
    "versions: { 1: { input: Type.Object({ big }) } }",
    'import { big } from "../shared.js";',
  );
  project.tool("misspelt", "versions: renmaed()", 'import { renmaed } from "toolpin";');
  project.write("definitions/empty/tool.ts", "export const tool = 1;\n");
  project.write("definitions/cased/Tool.ts", toolSource("cased", plain));
  project.write("definitions/agents.ts", "export default {\n  support: {\n    x: 7,\n  },\n};\n");
  project.write(
    "definitions/routing.json",
    '\uFEFF{\r\n"x": {\r\n"1": { "status": "gone" }\r\n}\r\n}',
  );
  before = project.snapshot();
  outcome = await project.cli("gen");
});

test.each(Object.entries(cases))("%s is reported with its line", (name, [code]) => {
  const file = `definitions/${name}/tool.ts`;
  const line =
    project
      .read(file)
      .split("\n")
      .findIndex((text) => text.includes("// here")) + 1;
  expect(outcome.stderr).toMatch(new RegExp(`^${file}:${line}:\\d+: ${code}$`, "m"));
});

test.each([
  /^definitions\/x_v2\/tool.ts:5:\d+: name-collision\n.*version 2 of x/m,
  /^definitions\/twin2\/tool.ts:5:\d+: duplicate-name/m,
  /^definitions\/change\/tool.ts:8:\d+: .*\n.*bdy.*body/m,
  /^definitions\/imports\/tool.ts:6:\d+: invalid-schema\n.*bigint is not a JSON type. Use Type.Integer/m,
  /^definitions\/misspelt\/tool.ts:3:\d+: load-failed\n.*renmaed/m,
  /^definitions\/empty\/tool.ts:1:\d+: invalid-definition\n.*export default defineTool/m,
  /^definitions\/copied\/tool.ts:9: duplicate-version\n.*2 is also declared on line 8/m,
  /^definitions\/script\/tool.js:1: file-misnamed/m,
  /^definitions\/folder\/tool.ts:1: file-unreadable/m,
  /^generated\/theirs\/types.ts:1: output-taken/m,
  /^definitions\/cased\/Tool.ts:1: file-misnamed/m,
  /^definitions\/agents.ts:3:\d+: pin-missing\n.*Use one of: 1, 2/m,
  /^definitions\/routing.json:3:\d+: invalid-routing/m,
])("the same run reports %s", (expected) => {
  expect(outcome.stderr).toMatch(expected);
});

test("there is no stack trace, and the disk is untouched", () => {
  expect(outcome.code).toBe(2);
  expect(outcome.output).not.toMatch(/^\s+at /m);
  expect(project.snapshot()).toEqual(before);
});

test("an error in a shared file is reported once, there", async () => {
  const shared = new Scratch({
    "lib/fields.ts": 'export const a = 1;\nthrow new Error("No key");\n',
  });
  for (const name of ["a", "b"]) shared.tool(name, plain, 'import "../../lib/fields.js";');
  const { problems } = JSON.parse((await shared.cli("gen", "--json")).stdout);
  expect(problems).toMatchObject([{ file: "lib/fields.ts", line: 2, code: "load-failed" }]);
});

test.each(["tsconfig.json", "package.json"])(
  "a broken %s is named, with its line",
  async (file) => {
    const broken = new Scratch({ [file]: '{\n"a": 1 "b": 2\n}' }).tool("a", plain);
    const { problems } = JSON.parse((await broken.cli("gen", "--json")).stdout);
    expect(problems).toMatchObject([{ file, line: 2, code: "load-failed" }]);
  },
);

test("text in another encoding is refused, and never served garbled", async () => {
  const latin = new Scratch();
  latin.write("definitions/a/tool.ts", Buffer.from(toolSource("café", plain), "latin1"));
  latin.write("tools.json", Buffer.from('[{ "name": "café", "inputSchema": {} }]', "latin1"));
  const { code, stderr } = await latin.cli("import", "tools.json");
  expect(code).toBe(2);
  expect(stderr).toMatch(/^tools.json: file-unreadable\n.*not UTF-8/m);
  expect(stderr).toMatch(/^definitions\/a\/tool.ts:1:1: load-failed\n.*not UTF-8/m);
});

test("a folder with no definitions, and a bad config, exit 2", async () => {
  const empty = new Scratch();
  expect(await empty.cli("gen")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("toolpin init"),
  });
  empty.write("toolpin.config.json", '{\n"scheme": "sufix"\n}');
  expect(await empty.cli("gen")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("toolpin.config.json:2:"),
  });
});

test("gen refuses what the configured provider would", async () => {
  const strict = new Scratch({
    "toolpin.config.json": '{ "format": "openai-chat", "strict": true }',
  });
  strict.tool(
    "stock",
    "versions: { 1: { input: Type.Object({\ncounts: Type.Record(Type.String(), Type.Number()),\n}) } }",
  );
  const { code, stderr } = await strict.cli("gen");
  expect(code).toBe(1);
  expect(stderr).toMatch(/stock\/tool.ts:7:\d+: unsupported-schema\n {2}stock@1, at counts/);
});

test("gen refuses an agent whose list is too long for the provider", async () => {
  const large = new Scratch({ "toolpin.config.json": '{ "format": "anthropic", "strict": true }' });
  const fields =
    'Object.fromEntries([..."abcdefghijklm"].map((name) => [name, Type.Optional(Type.String())]))';
  for (const name of ["a", "b"])
    large.tool(name, `versions: { 1: { input: Type.Object(${fields}) } }`);
  large.write(
    "definitions/agents.ts",
    "export default {\nsmall: { a: 1 },\nbig: { a: 1, b: 1 },\n};",
  );
  const { problems } = JSON.parse((await large.cli("gen", "--json")).stdout);
  expect(problems).toMatchObject([
    { file: "definitions/agents.ts", line: 3, code: "unsupported-schema" },
  ]);
});
