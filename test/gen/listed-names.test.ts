// Outside the stable scheme a step can rename a tool, which switches off rules keyed by its name.
import { expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

function searchProject(scheme) {
  return new Scratch({ "toolpin.config.json": JSON.stringify({ scheme }) }).tool(
    "search",
    `unversioned: [1],
     versions: {
       1: { description: "Find.", input: Type.Object({ q: Type.String() }) },
       2: { description: "Search.", input: Type.Object({ q: Type.String() }) },
       3: { description: "Search.", input: Type.Object({ query: Type.String() }), changes: [renamed("q", "query")] },
     }`,
  );
}

const json = async (project, ...args) => JSON.parse((await project.cli(...args, "--json")).stdout);

test.each([
  [
    "suffix",
    [
      { from: "search_v1", to: "search_v2" },
      { from: "search_v2", to: "search_v3" },
    ],
  ],
  ["major", [{ from: "search", to: "search_v3" }]],
  ["tagged", []],
  ["stable", []],
])("under %s, gen, diff and publish give each change of a listed name", async (scheme, changes) => {
  const project = searchProject(scheme);
  const { steps } = await json(project, "gen");
  const { tools } = await json(project, "diff");
  for (const entries of [steps, tools])
    expect(entries.flatMap(({ listed_name }) => listed_name ?? [])).toEqual(changes);
  expect((await json(project, "publish")).listed_names).toEqual(changes);
  expect((await json(project, "publish")).listed_names).toEqual([]);
});

test("each report names both names, and gives the advice once", async () => {
  const project = searchProject("major");
  const markdown = (await project.cli("diff", "--format", "markdown")).stdout;
  expect(markdown).toContain("- The listed name changes from `search` to `search_v3`.");
  expect(markdown).toContain('`"scheme": "stable"`');
  for (const command of ["gen", "diff", "publish"]) {
    const { stdout } = await project.cli(command);
    expect(stdout).toContain("The listed name changes from search to search_v3.");
    expect(stdout.match(/approval rules.*"scheme": "stable"/g)).toHaveLength(1);
  }
});

test("a replacement changes the name even where versions do not", async () => {
  const input = "{ 1: { input: Type.Object({}) } }";
  const project = new Scratch({ "toolpin.config.json": '{ "scheme": "tagged" }' })
    .tool("old", `versions: ${input}, replacedBy: { tool: "new", version: 1 }`)
    .tool("new", `versions: ${input}`);
  expect((await project.must("gen")).stdout).toContain("changes from old to new.");
});

test("a line break in a tool's name starts no line of diff's report", async () => {
  const list = JSON.stringify([{ name: "x\nFAKE", inputSchema: { type: "object" } }]);
  const project = new Scratch({ "old.json": "[]", "new.json": list });
  expect((await project.must("diff", "old.json", "new.json")).stdout).toContain(
    "x\\nFAKE: additive",
  );
});
