import { describe, expect, test } from "vitest";
import { diffMarkdown } from "../../generator/commands/diff/report.js";
import { diffLists } from "../../generator/commands/diff/diff.js";
import { Scratch } from "../support/scratch.js";
import { closed, integer, open, string } from "./schemas.js";

const tools = (inputs) =>
  JSON.stringify({
    tools: Object.entries(inputs).map(([name, inputSchema]) => ({ name, inputSchema })),
  });

describe("two files, with no project", () => {
  const same = open({ a: string });
  const folder = new Scratch({
    "old.json": tools({
      same,
      gone: same,
      search: closed({ q: string, limit: { ...integer, maximum: 100 } }),
    }),
    "new.json": `\uFEFF${tools({ same, fresh: same, search: closed({ query: string, limit: { ...integer, maximum: 50 } }) })}\r\n`,
    "fewer.json": tools({ same }),
    "broken.json": "{",
  });

  test("text puts the worst first, and a break exits 1", async () => {
    const { code, stdout } = await folder.cli("diff", "old.json", "new.json");
    expect(code).toBe(1);
    expect(stdout).toMatchInlineSnapshot(`
      "gone: breaking
        breaking     tool    The tool is removed. [tool-removed]

      search: breaking
        breaking     input   "q" is removed. [field-removed]
                             An older call that is refused: {"q":"q"}
                             If this is a rename, add to changes: renamed("q", "query")
        breaking     input   "limit" must now be at most 50; the limit was 100. [range-narrowed]
                             An older call that is refused: {"limit":51}
        additive     input   "query" is new and optional. [field-added]

      fresh: additive
        additive     tool    The tool is new. [tool-added]

      2 breaking, 1 additive, 1 unchanged.
      "
    `);
  });

  test("--json lists every tool, and no break exits 0", async () => {
    const { code, stdout } = await folder.cli("diff", "fewer.json", "new.json", "--json");
    const added = {
      rule: "tool-added",
      impact: "additive",
      side: "tool",
      path: "",
      message: "The tool is new.",
    };
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toEqual({
      tools: [
        { name: "fresh", impact: "additive", changes: [added] },
        { name: "same", impact: "none", changes: [] },
        { name: "search", impact: "additive", changes: [added] },
      ],
    });
  });

  test("--format markdown is for a pull request", async () => {
    const { stdout } = await folder.cli("diff", "old.json", "new.json", "--format", "markdown");
    expect(stdout).toContain(
      '### `search`: breaking\n\n- **breaking**, input: `"q"` is removed. (`field-removed`)',
    );
  });

  test.for([
    [
      ["broken.json", "absent.json"],
      /broken\.json:1:2: invalid-json[^]*absent\.json: file-unreadable/,
    ],
    [["old.json"], /Give two files/],
    [[], /definitions/],
  ])("%j is refused with exit code 2", async ([args, want]) => {
    const { code, stderr } = await folder.cli("diff", ...args);
    expect([code, stderr]).toEqual([2, expect.stringMatching(want)]);
  });
});

test("a schema that toolpin cannot use stops diff only when it changes", async () => {
  const python = (pattern) => open({ a: { ...string, pattern } });
  const dangling = open({ a: { $ref: "#/components/schemas/A" } });
  const folder = new Scratch({
    "old.json": tools({ python: python("(?i)^a$"), dangling, search: closed({ q: string }) }),
    "new.json": tools({ python: python("(?i)^a$"), dangling, search: closed({}) }),
    "edited.json": tools({ python: python("(?i)^b$"), dangling, search: closed({ q: string }) }),
  });
  const { code, stdout } = await folder.cli("diff", "old.json", "new.json", "--json");
  expect(code).toBe(1);
  expect(JSON.parse(stdout).tools).toMatchObject([
    { name: "dangling", impact: "none" },
    { name: "python", impact: "none" },
    { name: "search", impact: "breaking" },
  ]);
  const edited = await folder.cli("diff", "old.json", "edited.json");
  expect(edited.code).toBe(2);
  expect(edited.stderr).toMatch(/edited\.json:1:\d+: invalid-schema/);
  expect(edited.stderr).not.toContain("dangling");
});

test("in Markdown, users' text stands only within code spans", () => {
  const text = 'EVIL `` <img src=x> [EVIL](https://example.com) @EVIL "\n# EVIL \\';
  const version = (description, fields) => [
    { name: text, contract: { description, input: closed(fields) } },
  ];
  const branches = [closed({ [text]: string }, [text]), closed({ b: string }, ["b"])];
  const markdown = diffMarkdown(
    diffLists(
      version(text, { [text]: string, u: { anyOf: branches }, e: { enum: [text.repeat(3), 1] } }),
      version(text.repeat(4), { other: string, u: branches[1], e: { enum: [1] } }),
    ),
  );
  expect(markdown).toContain("EVIL");
  expect(markdown.replace(/(?<![`\\])(`+)(?!`).*?(?<!`)\1(?!`)/g, "")).not.toMatch(/EVIL|<img/);
});

test("a project's drafts and edits are compared, and gen writes the changelog", async () => {
  const v1 = '1: { description: "Find.", input: Type.Object({ q: Type.String() }) }';
  const v2 =
    '2: { description: "Find.", input: Type.Object({ query: Type.String() }), changes: [renamed("q", "query")] }';
  const project = new Scratch().tool("find", `versions: { ${v1} }`);
  await project.must("publish");
  expect((await project.must("diff")).stdout).toBe("No changes.\n");

  project.tool("find", `versions: { ${v1}, ${v2} }`);
  await project.must("gen");
  expect(project.read("generated/find/CHANGELOG.md")).toContain(
    '## v2 (breaking)\n\n- **breaking**, input: `"q"` is renamed to `"query"`.',
  );

  project.edit("definitions/find/tool.ts", "Find.", "Search.");
  const { code, stdout } = await project.cli("diff", "--json");
  expect(code).toBe(1);
  expect(JSON.parse(stdout).tools).toMatchObject([
    { name: "find", from_version: 1, to_version: 1, impact: "behavioural" },
    { name: "find", from_version: 1, to_version: 2, impact: "breaking" },
  ]);
});
