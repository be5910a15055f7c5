import { spawn } from "node:child_process";
import { readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { generate } from "../../dist/generator/commands/gen/generate.js";
import { ModuleCache } from "../../dist/generator/load/module-cache.js";
import { PlanCache } from "../../dist/generator/plan/cache.js";
import { bin, Scratch, toolSource } from "../support/scratch.js";

const SHARED =
  'import { Type } from "@sinclair/typebox";\nexport const id = Type.String({ description: "Old words." });\n';
const VERSIONS =
  "versions: { 1: { input: Type.Object({ id }) }, 2: { input: Type.Object({ id, n: Type.Optional(Type.Number()) }) } }";

function twoTools(files = {}) {
  const project = new Scratch({ "lib/shared.ts": SHARED, ...files });
  for (const name of ["first", "second"])
    project.tool(name, VERSIONS, 'import { id } from "../../lib/shared.js";');
  return project;
}

test("cached and cold output are the same bytes, also after a shared import changes", async () => {
  const [cached, cold] = [twoTools(), twoTools()];
  await cached.must("gen");
  expect((await cached.must("gen")).stdout).toContain("generated/ is up to date");
  for (const project of [cached, cold]) {
    project.edit("lib/shared.ts", "Old words.", "New words.");
    await project.must("gen");
  }
  expect(cached.read("generated/second/types.ts")).toContain("New words.");
  expect(cached.snapshot()).toEqual(cold.snapshot());

  cached.remove("generated");
  expect(cached.exists("node_modules/.cache/toolpin")).toBe(true);
  await cached.must("gen");
  expect(cached.snapshot()).toEqual(cold.snapshot());
});

test("a stub is no longer called one once `changes` has answered its todo", async () => {
  const versions = (changes) =>
    `versions: { 1: { input: Type.Object({ q: Type.String() }) }, 2: { input: Type.Object({ query: Type.String() }), ${changes} } }`;
  const project = new Scratch().tool("a", versions(""));
  expect((await project.must("gen")).stdout).toMatch(/adapter stub[^]*Stubs written:/);
  project.tool("a", versions('changes: [renamed("q", "query")]'));
  const { stdout } = await project.must("gen");
  expect(stdout).toContain("nothing left to fill in:\n  definitions/a/adapters/v1-to-v2.ts");
  expect(stdout).not.toMatch(/stub/i);
});

test("a reworded unit is not called harmless while its todo is open", async () => {
  const wait = (unit) =>
    `input: Type.Object({ wait: Type.Integer({ description: "In ${unit}." }) })`;
  const versions = (changes) =>
    `versions: { 1: { ${wait("minutes")} }, 2: { ${wait("seconds")}, ${changes} } }`;
  const project = new Scratch().tool("a", versions(""));
  expect((await project.must("gen")).stdout).toContain("a v1 -> v2: may be breaking, adapter stub");
  project.tool(
    "a",
    versions('changes: [sameMeaning("wait")]'),
    'import { sameMeaning } from "toolpin";',
  );
  expect((await project.must("gen")).stdout).toContain("a v1 -> v2: behavioural");
});

test("a deleted stub comes back, though the plan was cached", async () => {
  const project = new Scratch().tool(
    "a",
    "versions: { 1: { input: Type.Object({}) }, 2: { input: Type.Object({ n: Type.Number() }) } }",
  );
  const { stdout } = await project.must("gen");
  expect(stdout).toMatch(/Left to do:\n {2}definitions\/a\/adapters\/v1-to-v2.ts:\d+: /);
  const first = project.snapshot();
  project.remove("definitions/a/adapters");
  await project.must("gen");
  expect(project.snapshot()).toEqual(first);
});

test("gen removes its own leftovers and nobody else's files", async () => {
  const mine = {
    "generated/notes.md": "mine",
    "generated/second/helper.ts": "export {};",
    "generated/other/types.ts": "export {};",
    "generated/json/suffix/mine.v1.json": "[]",
  };
  const project = twoTools(mine);
  await project.must("gen");
  project.remove("definitions/second");
  await project.must("gen");
  const left = project.snapshot("generated");
  expect(left).toMatchObject(mine);
  expect(Object.keys(left).filter((file) => file.includes("second"))).toEqual([
    "generated/second/helper.ts",
  ]);
});

test("gen does not take over another tool's folder", async () => {
  const project = twoTools({ "generated/index.ts": "export const theirs = 1;\n" });
  expect((await project.cli("gen")).stderr).toContain("output-taken");
  expect(project.snapshot("generated")).toEqual({
    "generated/index.ts": "export const theirs = 1;\n",
  });
});

test("a BOM and CRLF in a definition change nothing", async () => {
  const [clean, saved] = [twoTools(), twoTools()];
  for (const [file, text] of Object.entries(saved.snapshot())) {
    if (file.endsWith(".ts")) saved.write(file, `\uFEFF${text.replaceAll("\n", "\r\n")}`);
  }
  await Promise.all([clean.must("gen"), saved.must("gen")]);
  expect(saved.snapshot("generated")).toEqual(clean.snapshot("generated"));
});

test("the config moves both folders, and a definition may read files and await", async () => {
  const preamble =
    'import { readFile } from "node:fs/promises";\nconst description = await readFile(new URL("./about.md", import.meta.url), "utf8");';
  const project = new Scratch({
    "toolpin.config.json": '{ "definitions": "./src/tools/", "generated": "src/gen" }',
    "src/tools/a/about.md": "From a file.",
    "src/tools/a/tool.ts": toolSource(
      "a",
      "versions: { 1: { description, input: Type.Object({}) } }",
      preamble,
    ),
  });
  await project.must("gen");
  expect(JSON.parse(project.read("src/gen/json/suffix/a.v1.json"))).toEqual({
    name: "a_v1",
    description: "From a file.",
    inputSchema: { type: "object", properties: {}, additionalProperties: false },
  });
  expect(JSON.parse(project.read("src/gen/json/tagged/a.v1.json")).inputSchema.required).toEqual([
    "schema_version",
  ]);
});

test("gen warns of a pattern that backtracks, and of no other", async () => {
  const fields =
    '{ bad: Type.String({ pattern: "^(a+)+$" }), fine: Type.String({ pattern: "^[a-z]+(-[a-z]+)*$" }) }';
  const project = new Scratch().tool("a", `versions: { 1: { input: Type.Object(${fields}) } }`);
  const { warnings } = JSON.parse((await project.must("gen", "--json")).stdout);
  expect(warnings).toMatchObject([
    { code: "pattern-backtracks", line: 6, message: expect.stringContaining("^(a+)+$") },
  ]);
});

test("gen warns of a pattern that JavaScript reads in another way than its author", async () => {
  const misread = [String.raw`\A\d\Z`, "^[[:alpha:]]$", String.raw`^[\p{L}\_]$`];
  const fine = [String.raw`^\p{L}$`, String.raw`^a\-b$`, String.raw`^C\:\\A$`];
  const schema = (patterns) =>
    JSON.stringify({ properties: { ...patterns.map((pattern) => ({ type: "string", pattern })) } });
  const sides = `input: ${schema([...misread.slice(1), ...fine])}, output: ${schema([misread[0]])}`;
  const project = new Scratch().tool("a", `versions: { 1: { ${sides} } }`);
  const { warnings } = JSON.parse((await project.must("gen", "--json")).stdout);
  expect(warnings).toMatchObject(
    misread.map((pattern) => ({
      code: "pattern-misread",
      message: expect.stringContaining(pattern),
    })),
  );
});

test("publish refuses a draft whose pattern is misread or stalls, and no other tool's", async () => {
  const withPattern = (pattern, more = {}) =>
    `versions: { 1: { input: Type.Object({ a: Type.String(${JSON.stringify({ pattern, ...more })}) }) } }`;
  const project = new Scratch()
    .tool("posix", withPattern("^[^[:space:]]+$"))
    .tool("slow", withPattern(String.raw`^(\w+\s?)*$`))
    .tool("named", withPattern(String.raw`^(?<y>\d{4})-\d{2}$`))
    .tool("short", withPattern(String.raw`\s+$`, { maxLength: 254 }));
  await expect(project.must("publish")).rejects.toThrow(/pattern-misread[^]*pattern-backtracks/);
  await project.must("publish", "named");
  await project.must("publish", "short");
});

test("--watch follows a shared import, outlives errors, and sees new tools and files", async () => {
  const project = twoTools();
  const watcher = spawn(process.execPath, [bin, "gen", "--watch"], { cwd: project.root });
  onTestFinished(() => void watcher.kill());
  let stderr = "";
  watcher.stderr.on("data", (chunk) => (stderr += chunk));
  const eventually = (check) => vi.waitFor(check, { timeout: 60_000 });

  await eventually(() => expect(stderr).toContain("Watching"));
  project.write("lib/shared.ts", "export const id = ;");
  await eventually(() => expect(stderr).toContain("lib/shared.ts:1:"));
  project.write("lib/shared.ts", SHARED.replace("Old", "New"));
  await eventually(() => expect(project.read("generated/first/types.ts")).toContain("New words."));
  project.tool("third", "versions: { 1: { input: Type.Object({}) } }");
  await eventually(() => expect(project.read("generated/index.ts")).toContain("third"));

  // As when git switches to a branch without the folder, and back.
  project.remove("definitions");
  await eventually(() => expect(stderr).toContain("no-definitions"));
  project.tool("fourth", "versions: { 1: { input } }", 'import { input } from "../../new/a.js";');
  await eventually(() => expect(stderr).toContain("new/a.js"));
  project.write("new/a.ts", "export const input = {};");
  await eventually(() => expect(project.read("generated/index.ts")).toContain("fourth"));
});

test("a CommonJS definition reads files beside it; its logs and timers do not disturb gen", async () => {
  const project = new Scratch({ "package.json": "{}", "definitions/a/text.md": "From a file." });
  project.tool(
    "a",
    "versions: { 1: { description, input: Type.Object({}) } }",
    `const description = require("node:fs").readFileSync(__dirname + "/text.md", "utf8");
    console.log("loaded");
    setInterval(() => {}, 1000);`,
  );
  const { stdout, stderr } = await project.must("gen", "--json");
  expect([JSON.parse(stdout).ok, stderr]).toEqual([true, "loaded\n"]);
  expect(project.read("generated/a/types.ts")).toContain("From a file.");
});

test("an adapter that is saved while gen plans is kept", async () => {
  const versions = "1: { input: Type.Object({ a: Type.String() }) }, 2: { input: Type.Object({}) }";
  const project = new Scratch().tool("a", `versions: { ${versions} }`);
  const [file, mine] = ["definitions/a/adapters/v1-to-v2.ts", "export const upgrade = () => ({});"];
  const onProgress = (done, total) => done === total && project.write(file, mine);
  const { plan } = await generate(project.root, { onProgress });
  expect(project.read(file)).toBe(mine);
  expect(plan.tools[0].steps[0].adapter.owner).toBe("user");
});

test("a watcher's caches give the bytes of a cold gen, whatever a definition reads", async () => {
  const project = twoTools();
  project.write("definitions/third/text.md", "Old text.");
  project.tool(
    "third",
    "versions: { 1: { description, input: Type.Object({}) } }",
    `import { readFileSync } from "node:fs";
    const description = readFileSync(new URL("text.md", import.meta.url), "utf8");`,
  );
  const caches = { cache: new PlanCache(), modules: new ModuleCache() };
  await generate(project.root, caches);
  project.write("lib/shared.ts", SHARED.replace("Old", "New"));
  project.write("definitions/third/text.md", "New text.");
  await generate(project.root, caches);
  const watched = project.snapshot("generated");
  expect(watched["generated/first/types.ts"]).toContain("New words.");
  expect(watched["generated/third/types.ts"]).toContain("New text.");
  project.remove("generated");
  project.remove("node_modules/.cache");
  await project.must("gen");
  expect(project.snapshot("generated")).toEqual(watched);
});

test("a definition that reads a file or the environment is never served from the cache", async () => {
  const project = new Scratch({ "text.md": "Old text." }).tool(
    "a",
    "versions: { 1: { description, input: Type.Object({ n: Type.Number({ maximum }) }) } }",
    `import { readFileSync } from "node:fs";
    const description = readFileSync(new URL("../../text.md", import.meta.url), "utf8");
    const maximum = Number(process.env.TOOLPIN_TEST_MAXIMUM);`,
  );
  onTestFinished(() => void vi.unstubAllEnvs());
  const contractAfterGen = async () =>
    (await generate(project.root)).project.tools[0].versions[0].contract;
  vi.stubEnv("TOOLPIN_TEST_MAXIMUM", "5");
  expect(await contractAfterGen()).toEqual(await contractAfterGen());
  project.write("text.md", "New text.");
  expect((await contractAfterGen()).description).toBe("New text.");
  vi.stubEnv("TOOLPIN_TEST_MAXIMUM", "7");
  expect((await contractAfterGen()).input.properties.n.maximum).toBe(7);
  vi.stubEnv("TOOLPIN_TEST_MAXIMUM", "none");
  await expect(contractAfterGen()).rejects.toMatchObject({
    problems: [{ code: "invalid-schema" }],
  });
});

test("a damaged cache costs nothing but time", async () => {
  const project = twoTools();
  await generate(project.root);
  const first = project.snapshot("generated");
  const folder = join(project.root, "node_modules/.cache/toolpin");
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  expect(entries).toHaveLength(4);
  for (const entry of entries) truncateSync(entry, 100);
  project.remove("generated");
  await generate(project.root);
  expect(project.snapshot("generated")).toEqual(first);
  for (const entry of entries) expect(statSync(entry).size).toBeGreaterThan(100);
});

test("an adapter that is saved while another's stub is planned does not get the earlier plan", async () => {
  const fields = ["", "n: Type.Number()", "n: Type.Number(), m: Type.Number()"];
  const versions = (count) =>
    `versions: { ${fields
      .slice(0, count)
      .map((text, index) => `${index + 1}: { input: Type.Object({ ${text} }) }`)
      .join(", ")} }`;
  const project = new Scratch().tool("a", versions(2));
  await generate(project.root);
  project.tool("a", versions(3));
  const file = "definitions/a/adapters/v1-to-v2.ts";
  const mine = "export const upgrade = () => ({ n: 1 });\n";
  await generate(project.root, { onProgress: () => project.write(file, mine) });
  const { plan } = await generate(project.root);
  expect(plan.tools[0].steps[0].adapter).toMatchObject({ owner: "user", todos: [] });
});

test("gen notices an edit of a published file that it has cached", async () => {
  const project = twoTools();
  await project.must("publish");
  const { project: fresh } = await generate(project.root);
  expect((await generate(project.root)).project).toStrictEqual(fresh);
  project.edit("definitions/first/published/v1.json", "Old words.", "New words.");
  await expect(generate(project.root)).rejects.toMatchObject({
    problems: [{ code: "published-file-edited" }],
  });
});
