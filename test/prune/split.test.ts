import { expect, test } from "vitest";
import { prune } from "../../generator/commands/prune/prune.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { fileOf, refused } from "../bump/project.js";
import { checkCodes } from "../history/project.js";
import { splitProject } from "../split/project.js";

test("a version that a split leads to stays until the version that splits is pruned", async () => {
  const project = splitProject();
  await publish(project.root);
  const first = (tool: string) => prune(project.root, { tool, through: 1, force: true });
  expect(await refused(project, () => first("add_comment"))).toMatchObject([
    { code: "version-in-chain", remedy: "Run toolpin prune issues --through 1 first." },
  ]);
  await first("issues");
  await first("add_comment");
  expect(project.read(fileOf("issues"))).not.toContain("splitsInto");
  expect(await checkCodes(project.root)).toEqual([]);
});

test("a call that is sent on to a removed tool gets its text, and the others are served", async () => {
  const project = splitProject();
  project.edit(fileOf("add_comment"), "versions:", 'removed: "Ask.", versions:');
  await publish(project.root);
  const toolbox = (await project.load()).createToolbox({ handlers: { issues: () => ({ id: 1 }) } });
  const call = (method: string) =>
    toolbox.dispatch({ name: "issues", arguments: { method, text: "x" } });
  expect(await call("comment")).toMatchObject({ http_status: 410, hint: "Ask." });
  expect(await call("create")).toMatchObject({ ok: true });
});
