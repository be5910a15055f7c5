// What an edit costs a reviewer, measured by git.
import { expect, test } from "vitest";
import { git } from "../history/project.js";
import { Scratch } from "../support/scratch.js";

const STABLE = { "toolpin.config.json": '{ "scheme": "stable" }', ".gitignore": "node_modules\n" };
const TOOL = "definitions/search/tool.ts";
const SEARCH = `description: "Serch the documentation.",
  input: Type.Object({
    query: Type.String({ description: "Wrods to look for." }),
    limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 50, default: 10 })),
  }),
  examples: [{ query: "refund" }],`;

/** Commits the working tree, and returns the size of that commit. */
async function commit({ root }) {
  await git(root, "add", "-A");
  const rows = (await git(root, "diff", "--cached", "--numstat")).trim().split("\n");
  await git(root, "commit", "-qm", "edit");
  return { files: rows.length, added: rows.reduce((sum, row) => sum + parseInt(row), 0), rows };
}

async function published(project) {
  await git(project.root, "init", "-q");
  await project.must("publish");
  await commit(project);
  return project;
}

test.each([
  ["short", SEARCH, []],
  ["versions", `versions: {\n1: {\n  ${SEARCH}\n},\n},`, ["bump"]],
])("in the %s form, a reword is at most 7 files and 100 lines", async (_, body, commands) => {
  const project = await published(new Scratch(STABLE).tool("search", body));
  const files = Object.keys(project.snapshot("generated"));
  for (const [typo, word] of [
    [/Wrods(?![^]*Wrods)/, "Words"],
    [/Serch(?![^]*Serch)/, "Search"],
  ] as const) {
    project.edit(TOOL, typo, word);
    for (const command of commands) await project.must(command);
    const { stdout } = await project.must("gen");
    expect(stdout.match(/^search v.*Reworded/gm)).toHaveLength(1);
    expect(stdout.trim().split(/\n+/)).toHaveLength(2);
    await project.must("publish");
    const size = await commit(project);
    expect(size.files, size.rows.join("\n")).toBeLessThanOrEqual(7);
    expect(size.added, size.rows.join("\n")).toBeLessThanOrEqual(100);
  }
  await project.must("check", "--against", "HEAD~2");
  expect(Object.keys(project.snapshot("generated"))).toEqual(files);
  expect(files.filter((file) => file.includes("search"))).toHaveLength(5);
});

test("a reworded shared field takes one line for each tool, in both forms", async () => {
  const project = new Scratch({
    ...STABLE,
    "definitions/shared.ts": `import { Type } from "@sinclair/typebox";
      export const owner = Type.String({ description: "The onwer." });`,
  });
  const preamble = 'import { owner } from "../shared.js";';
  const version = (description) => `description: "${description}", input: Type.Object({ owner })`;
  for (const name of ["a", "b"])
    project.tool(name, `versions: { 1: { ${version("x")} }, 2: { ${version("y")} } }`, preamble);
  project.tool("c", version("x"), preamble);
  await project.must("publish");
  project.edit("definitions/shared.ts", "onwer", "owner");

  const { output } = await project.cli("gen");
  expect(output.match(/^.*\.ts:.*$/gm), output).toEqual(
    ["a", "b"].map(
      (name) => `  definitions/shared.ts:2: ${name} v1, v2, at input.properties.owner.description`,
    ),
  );
  await project.must("bump");
  expect((await project.must("gen")).stdout.split("\n\n")[0].split("\n")).toEqual(
    ["a v2 -> v3", "b v2 -> v3", "c v1 -> v2"].map(
      (step) => `${step}: behavioural, adapter generated. Reworded: "owner".`,
    ),
  );
});

test("gen tells of the draft that was edited, and not of the others", async () => {
  const version = (field) => `{ input: Type.Object({ ${field}: Type.Optional(Type.String()) }) }`;
  const project = new Scratch(STABLE).tool(
    "search",
    `versions: { 1: { description: "a", ...base }, 2: { description: "b", ...base }, 3: { description: "c", ...base } }`,
    `const base = ${version("q")};`,
  );
  expect((await project.must("gen")).stdout.match(/v\d -> v\d/g)).toHaveLength(2);
  project.edit(TOOL, '"a"', '"z"');
  expect((await project.must("gen")).stdout.match(/v\d -> v\d/g)).toEqual(["v1 -> v2"]);
});

test("moving to stable removes the files of each version", async () => {
  const project = new Scratch().tool(
    "search",
    `versions: { 1: { ${SEARCH} }, 2: { ${SEARCH.replace("Serch", "Search")} } }`,
  );
  await project.must("gen");
  project.write("generated/json/stable/mine.json", '{ "name": "mine" }');
  project.write("toolpin.config.json", STABLE["toolpin.config.json"]);
  await project.must("gen");
  expect(Object.keys(project.snapshot("generated")).map((file) => file.slice(10))).toEqual([
    "catalog.ts",
    "index.ts",
    "json/stable/mine.json",
    "json/stable/search.json",
    "search/CHANGELOG.md",
    "search/fixtures.test.ts",
    "search/index.ts",
    "search/types.ts",
  ]);
  const errors = await project.tsc({ noUnusedLocals: true, exactOptionalPropertyTypes: true });
  expect(errors.filter((line) => !line.startsWith("definitions/"))).toEqual([]);
});
