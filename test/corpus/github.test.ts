import { expect, test } from "vitest";
import { echo, imported } from "./corpus.js";

const TODO = /(?:void )?todo\(\s*'.*',?\s*\)/;

/** Does what a user would: writes code in place of each todo in turn, and drops the import. */
function finish(project, file, ...decisions) {
  for (const decision of decisions) project.edit(file, TODO, decision);
  const imports = decisions.some((code) => code.includes("refuse("))
    ? 'import { refuse } from "toolpin";\n'
    : "";
  project.edit(file, 'import { todo } from "toolpin";\n', imports);
}

function declare(project, tool, version, changes) {
  const file = `definitions/${tool}/tool.ts`;
  project.edit(file, `    ${version}: {\n`, `    ${version}: {\n      changes: [${changes}],\n`);
  project.write(
    file,
    project
      .read(file)
      .replace("{ defineTool }", "{ backfilled, defineTool, dropped, renamed, returned }"),
  );
}

test("with its stubs finished, issue_write takes a v1 call to the newest handler", async () => {
  const project = await imported("github", ["issue_write"]);
  await project.must("gen");
  const adapter = (name) => `definitions/issue_write/adapters/${name}.ts`;
  const exactlyOne =
    'if ((item.value === undefined) === (item.field_option_name === undefined)) refuse("Give a value or an option.")';
  const scalar =
    'typeof item.value === "string" || typeof item.value === "number" || typeof item.value === "boolean"';
  finish(project, adapter("v5-to-v6"), exactlyOne);
  finish(
    project,
    adapter("v6-to-v7"),
    `${scalar} ? item.value : refuse("A value is text, a number or a boolean.")`,
  );
  finish(project, adapter("v14-to-v15"), 'args.type === "" ? refuse("Name a type.") : args.type');
  declare(project, "issue_write", 9, 'dropped("issue_fields")');
  declare(project, "issue_write", 12, 'returned("issue_fields")');
  declare(project, "issue_write", 14, 'dropped("show_ui", { ignore: true })');

  const { todos: left, steps } = JSON.parse((await project.must("gen", "--json")).stdout);
  expect(left).toEqual([]);
  expect(await project.tsc()).toEqual([]);
  await project.must("check", "--allow-drafts");

  const toolbox = (await project.load()).createToolbox({ handlers: echo(["issue_write"]) });
  const args = {
    method: "create",
    owner: "octo",
    repo: "docs",
    title: "Typo",
    labels: ["bug"],
    type: "Bug",
  };
  const callIn = async (version, sent) => {
    const run = await toolbox.start({ pins: { issue_write: version } });
    return run.dispatch({ name: "issue_write", arguments: JSON.stringify(sent) });
  };
  expect(await callIn(1, args)).toMatchObject({
    ok: true,
    schema_version: 1,
    result: args,
  });
  // issue_fields leaves in v9 and returns in v12, so v5 to v8 all have a value to carry.
  const withFields = { ...args, issue_fields: [{ field_name: "Size", value: 3 }] };
  for (const version of [5, 6, 7, 8])
    expect((await callIn(version, withFields)).result).toEqual(withFields);
  console.log(`issue_write: a v1 call passes ${steps.length} steps to the newest handler`);
});

test("get_issue and get_issue_comments merge into issue_read", async () => {
  const project = await imported("github", ["get_issue", "get_issue_comments", "issue_read"]);
  declare(project, "get_issue_comments", 2, 'renamed("per_page", "perPage")');
  for (const [tool, method] of [
    ["get_issue", "get"],
    ["get_issue_comments", "get_comments"],
  ]) {
    const file = `definitions/${tool}/tool.ts`;
    const replacedBy = `replacedBy: { tool: "issue_read", version: 1, changes: [backfilled("method", "${method}")] },`;
    project.edit(file, "  versions: {", `  ${replacedBy}\n  versions: {`);
    project.write(file, project.read(file).replace("{ defineTool }", "{ backfilled, defineTool }"));
  }
  await project.must("gen");
  finish(
    project,
    "definitions/get_issue_comments/adapters/v1-to-v2.ts",
    'args.page >= 1 ? args.page : refuse("Pages start at 1.")',
    'args.per_page >= 1 && args.per_page <= 100 ? args.per_page : refuse("Ask for 1 to 100.")',
  );
  await project.must("gen");
  await project.must("check", "--allow-drafts");
  expect(await project.tsc()).toEqual([]);

  const toolbox = (await project.load()).createToolbox({ handlers: echo(["issue_read"]) });
  const issue = { owner: "octo", repo: "docs", issue_number: 7 };
  expect(await toolbox.dispatch({ name: "get_issue", arguments: issue })).toMatchObject({
    tool: "get_issue",
    result: { ...issue, method: "get" },
  });
  const comments = { name: "get_issue_comments", arguments: { ...issue, per_page: 5 } };
  const old = await toolbox.start({ pins: { get_issue_comments: 1 } });
  expect((await old.dispatch(comments)).result).toEqual({
    ...issue,
    method: "get_comments",
    perPage: 5,
  });
  expect(Object.keys((await toolbox.start()).pins)).toEqual(["issue_read"]);
  expect(old.prepare(comments)).toMatchObject({ ok: true, tool: "issue_read" });
});
