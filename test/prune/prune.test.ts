import { expect, test } from "vitest";
import { bump } from "../../generator/commands/bump/bump.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { readPublished } from "../../generator/project/published-file.js";
import { loadProject } from "../../generator/load/project.js";
import { prune } from "../../generator/commands/prune/prune.js";
import { fileOf, published, refused } from "../bump/project.js";
import { checkCodes, codesOf, git } from "../history/project.js";
import { Scratch, toolSource } from "../support/scratch.js";

const FILE = fileOf("find");
const ADAPTER = "definitions/find/adapters/v1-to-v2.ts";
// Out of the snapshots, since reading a SQLite file makes others beside it.
const STORE = "node_modules/fleet.db";
const SOURCE = `// Finding things.
import { Type } from "@sinclair/typebox";
import { backfilled, defineTool, renamed } from "toolpin";
import { legacy } from "../shared.js";

// Only v1 has this.
const text = Type.String({ minLength: 1 });
const first = Type.Object({ text, legacy });

const limit = Type.Integer(); // all later ones

export default defineTool({
  name: "find",
  unversioned: [1],
  versions: {
    // Never edit these.

    // The first.
    1: { input: first },
    2: { input: Type.Object({ q: Type.String() }) },
    // Renamed.
    3: {
      input: Type.Object({ query: Type.String(), limit }),
      changes: [renamed("q", "query", { alias: true }), backfilled("limit", 5)],
    },
    4: { description: "Find.", input: Type.Object({ query: Type.String(), limit }) },
  },
});
`;
const PRUNED = `// Finding things.
import { Type } from "@sinclair/typebox";
import { defineTool, renamed } from "toolpin";

const limit = Type.Integer(); // all later ones

export default defineTool({
  name: "find",
  unversioned: [1],
  versions: {
    // Never edit these.

    // Renamed.
    3: {
      input: Type.Object({ query: Type.String(), limit }),
      changes: [renamed("q", "query", { alias: true })],
    },
    4: { description: "Find.", input: Type.Object({ query: Type.String(), limit }) },
  },
});
`;
const FILES = {
  [FILE]: SOURCE,
  "definitions/shared.ts": `import { Type } from "@sinclair/typebox";\nexport const legacy = Type.Optional(Type.Null());\n`,
  [ADAPTER]: `import { refuse } from "toolpin";
import type { FindV1ToV2 } from "../../../generated/find/types.js";
import { same } from "./same.js";
export const upgrade: FindV1ToV2 = (args) =>
  args.legacy === null ? refuse("legacy is gone.") : { q: same(args.text) };\n`,
  "definitions/find/adapters/same.ts": "export const same = (text: string) => text;\n",
  "definitions/find/fixtures/v2.json": '{ "format": 1, "calls": [{ "q": "a real call" }] }',
  "definitions/routing.json":
    '{ "find": { "1": { "status": "rejecting" }, "2": { "sunset_at": "2020-01-01T00:00:00Z" } } }',
};

const simple = (name: string, versions: string, preamble = "") =>
  `import { Type } from "@sinclair/typebox";\nimport { defineTool } from "toolpin";\n${preamble}\nexport default defineTool({ name: "${name}", ${versions} });\n`;
const version = (number: number) =>
  `${number}: { description: "Take ${number}.", input: Type.Object({}) }`;
const versions = (...numbers: number[]) => `versions: { ${numbers.map(version).join(", ")} }`;
const forced = (project: Scratch, tool: string, through: number) =>
  prune(project.root, { tool, through, force: true });

async function commit(project: Scratch) {
  project.write(".gitignore", "node_modules\n");
  await git(project.root, "init", "-q");
  await git(project.root, "add", "-A");
  await git(project.root, "commit", "-qm", "Start");
}

async function toolboxOf(project: Scratch, ...names: string[]) {
  const handlers = Object.fromEntries(names.map((name) => [name, (args) => args]));
  return (await project.load()).createToolbox({ handlers });
}

test("the oldest versions go in one change, and the others are served as before", async () => {
  const project = await published(FILES);
  await commit(project);
  const shown = async () => {
    const toolbox = await toolboxOf(project, "find");
    const runs = [3, 4].map((find) => toolbox.start({ pins: { find }, scheme: "major" }));
    return (await Promise.all(runs)).map(({ tools }) => tools);
  };
  const [before, tools] = [project.snapshot(), await shown()];

  const dry = await project.must("prune", "find", "--through", "2", "--dry-run", "--json");
  expect(project.snapshot()).toEqual(before);
  const done = JSON.parse((await project.must("prune", "find", "--through", "2", "--json")).stdout);
  expect(done).toEqual({ ...JSON.parse(dry.stdout), dry_run: false });
  expect(done).toMatchObject({
    pruned: [{ version: 1 }, { version: 2 }],
    replaced_by: { tool: "find", version: 3 },
    removed: [ADAPTER, "definitions/find/fixtures/v2.json", "definitions/find/adapters/same.ts"],
  });

  expect(project.read(FILE)).toBe(PRUNED);
  expect(Object.keys(project.snapshot()).filter((file) => file.includes(".test."))).toEqual([
    "generated/find/v3.test.ts",
  ]);
  expect(JSON.stringify(project.snapshot())).not.toContain("a real call");
  expect(await checkCodes(project.root, { against: "HEAD" })).toEqual([]);
  expect(await project.tsc({ noUnusedLocals: true })).toEqual([]);
  expect(await shown()).toEqual(tools);

  const toolbox = await toolboxOf(project, "find");
  const call = (name: string) => toolbox.dispatch({ name, arguments: { q: "x", limit: 1 } });
  expect(await call("find_v3")).toMatchObject({ result: { query: "x", limit: 1 } });
  for (const name of ["find", "find_v2"])
    expect(await call(name)).toMatchObject({
      error: "unknown_schema_version",
      hint: expect.stringMatching(/find_v[34]/),
    });
  expect((await project.must("prune", "find", "--through", "1")).stdout).toContain(
    "already pruned",
  );

  project.edit(FILE, '"Find."', '"Look."');
  expect((await bump(project.root)).minted).toMatchObject([{ version: 5 }]);
});

test("a BOM and CRLF are kept", async () => {
  const styled = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const project = await published({ ...FILES, [FILE]: styled(SOURCE) });
  await prune(project.root, { tool: "find", through: 2 });
  expect(project.read(FILE)).toBe(styled(PRUNED));
});

test("it refuses, with nothing changed, whatever would strand a caller", async () => {
  const project = await published({
    [fileOf("a")]: simple("a", versions(1, 2, 3)),
    [fileOf("old")]: simple("old", `replacedBy: { tool: "a", version: 2 }, ${versions(1)}`),
    "definitions/agents.ts": "export default { bot: { a: 1 } };",
    "definitions/routing.json": '{ "a": { "1": { "status": "rejecting" } } }',
  });
  const codes = async (options) =>
    codesOf(await refused(project, () => prune(project.root, { tool: "a", ...options })));
  expect(await codes({ through: 2 })).toEqual([
    "version-in-chain",
    "version-not-rejecting",
    "version-pinned",
  ]);
  expect(await codes({ through: 2, force: true })).toEqual(["version-in-chain", "version-pinned"]);
  const problems = await refused(project, () => prune(project.root, { tool: "a", through: 2 }));
  expect(problems.find(({ code }) => code === "version-not-rejecting").remedy).toContain(
    "routing.json",
  );
  expect(await codes({ through: 3, force: true })).toEqual(["last-version"]);
  expect(await codes({ through: 9 })).toEqual(["unknown-version"]);
  expect(await codes({ tool: "b", through: 1 })).toEqual(["unknown-tool"]);

  project.remove("definitions/agents.ts");
  await project.must("route", "a@1", "--status", "deprecated", "--create", "--store", STORE);
  expect(await codes({ through: 1, store: project.path(STORE) })).toEqual([
    "version-not-rejecting",
  ]);
  expect((await project.cli("prune", "a", "--through", "1", "--store", "none.db")).code).toBe(2);
  expect((await project.cli("prune", "a", "--through", "one")).code).toBe(2);
  project.edit(fileOf("a"), "Take 2.", "Edited.");
  expect(await codes({ through: 1 })).toEqual(["published-edited"]);
});

test("a replaced tool goes whole, and tombstones follow later prunings", async () => {
  const project = await published({
    [fileOf("a")]: simple("a", versions(1, 2)),
    [fileOf("old")]: simple(
      "old",
      `unversioned: [1], replacedBy: { tool: "a", version: 1 }, ${versions(1, 2)}`,
    ),
  });
  await commit(project);
  await forced(project, "old", 1);
  await forced(project, "old", 2);
  await forced(project, "a", 1);
  expect(project.exists(fileOf("old"))).toBe(false);
  const { config } = (await loadProject(project.root)).project;
  const named = { replacedBy: { tool: "a", version: 2 } };
  expect(readPublished(config, "old").tombstones).toMatchObject([named, named]);
  expect(await checkCodes(project.root, { against: "HEAD" })).toEqual([]);

  const toolbox = await toolboxOf(project, "a");
  for (const name of ["old", "old_v1", "old_v2"])
    expect(await toolbox.dispatch({ name, arguments: {} })).toMatchObject({
      ok: false,
      hint: expect.stringContaining("a_v2"),
    });
});

test("a version that is built from a pruned one keeps working", async () => {
  const project = await published({
    [fileOf("a")]: simple(
      "a",
      'versions: { 1: v1, 2: { ...v1, description: "Two." } }',
      "const v1 = { input: Type.Object({}) };",
    ),
    [fileOf("b")]: simple(
      "b",
      "versions: { ...older, 3: { input: older[1].input } }",
      `const older = { ${version(1)}, ${version(2)} };`,
    ),
  });
  await forced(project, "a", 1);
  await forced(project, "b", 2);
  expect(project.read(fileOf("b"))).toContain("3: { input: v1.input }");
  expect(await checkCodes(project.root)).toEqual([]);
  expect(await project.tsc({ noUnusedLocals: true })).toEqual([]);
});

test("a later version does not lose the label that it spreads from the oldest remaining one", async () => {
  const same = "export const upgrade = (args) => args;";
  const project = await published({
    [fileOf("a")]: simple(
      "a",
      'versions: { ...older, 3: { ...older[2], description: "Three." } }',
      `const older = { ${version(1)}, 2: { input: Type.Object({}), impact: "breaking" } };`,
    ),
    "definitions/a/adapters/v1-to-v2.ts": same,
    "definitions/a/adapters/v2-to-v3.ts": same,
  });
  expect(await refused(project, () => forced(project, "a", 1))).toMatchObject([
    { code: "pruned-in-use", message: expect.stringContaining("a@3 would change") },
  ]);
});

test("code elsewhere that needs a pruned version stops it", async () => {
  const project = await published(FILES);
  const problems = () => refused(project, () => forced(project, "find", 1));
  project.write(
    "definitions/use.ts",
    `export * from "./find/adapters/v1-to-v2.js";\nexport type { FindV1Args } from "../generated/index.js";`,
  );
  expect(await problems()).toMatchObject([
    { code: "pruned-in-use", line: 1 },
    { code: "pruned-in-use", line: 2 },
  ]);
  project.remove("definitions/use.ts");
  project.write(
    fileOf("b"),
    toolSource("b", "versions: { 1: find.versions[1] }", 'import find from "../find/tool.js";'),
  );
  expect(await problems()).toMatchObject([{ code: "pruned-in-use", file: fileOf("b") }]);
});

test("a draft is not left first if that would rename it", async () => {
  const project = await published({ [fileOf("a")]: simple("a", versions(1)) });
  project.write(fileOf("a"), simple("a", versions(1, 2)));
  await generate(project.root);
  expect(await refused(project, () => forced(project, "a", 1))).toMatchObject([
    { code: "successor-draft" },
  ]);
});

test("if gen fails, every file is put back", async () => {
  const project = await published(FILES);
  project.write(
    fileOf("b"),
    toolSource(
      "b",
      `versions: { ${version(1)}, 2: { input: Type.Object({}), changes: [dropped("x")] } }`,
    ),
  );
  expect(await refused(project, () => forced(project, "find", 2))).toMatchObject([
    { code: "change-unmatched" },
  ]);
});
