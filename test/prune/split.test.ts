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

const MOVED = 'The tool was split, so this call may belong to "add_comment" instead.';
const handlers = { issues: () => ({ id: 1 }), add_comment: () => ({ comment: 2 }) };

test("a caller from before a split is told of the other tool, if it may call that", async () => {
  const project = splitProject();
  project.write("definitions/agents.ts", "export default { narrow: { issues: 2 } };");
  project.write("definitions/routing.json", '{ "issues": { "1": { "status": "rejecting" } } }');
  const hint = async (agent?: string) => {
    const toolbox = (await project.load()).createToolbox({ handlers });
    const call = { name: "issues", arguments: { method: "comment", text: "x" } };
    return (await toolbox.dispatch(call, { agent })).hint;
  };
  await publish(project.root);
  expect(await hint()).toContain(MOVED);
  await prune(project.root, { tool: "issues", through: 1 });
  expect(await hint()).toContain(MOVED);
  expect(await hint("narrow")).not.toContain("add_comment");
});

test("so is a caller of a tool that several replaced, once it is pruned whole", async () => {
  const project = splitProject().tool(
    "write",
    `versions: { 1: { input: Type.Object({ reply: Type.Boolean(), text: Type.String() }) } },
     replacedBy: { tool: "issues", version: 2, splitsInto: { add_comment: 2 } },`,
  );
  project.write(
    "definitions/write/adapters/v1-to-issues-v2.ts",
    `export const upgrade = ({ reply, text }, sendTo) =>
       reply ? sendTo("add_comment", { markdown: text }) : { title: text };`,
  );
  await publish(project.root);
  await prune(project.root, { tool: "write", through: 1, force: true });
  const toolbox = (await project.load()).createToolbox({ handlers });
  const call = { name: "write", arguments: { reply: true, text: "x" } };
  expect(await toolbox.dispatch(call)).toMatchObject({
    replaced_by: "issues",
    hint: expect.stringContaining(MOVED),
  });
});
