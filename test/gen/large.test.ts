import { Worker } from "node:worker_threads";
import { expect, test, vi } from "vitest";
import { loadModules } from "../../generator/load/modules.js";
import { loadProject } from "../../generator/load/project.js";
import { planTool } from "../../generator/plan/plan-tool.js";
import { planTools } from "../../generator/plan/plan-tools.js";
import { Scratch } from "../support/scratch.js";

const RENAMED = `versions: {
  1: { input: Type.Object({ a: Type.String(), gone: Type.Number() }) },
  2: { input: Type.Object({ b: Type.String() }), changes: [renamed("a", "b"), renamed("x", "y")] },
}`;

/** The first tools go to the workers. `after` has a line that only `before` can justify. */
function manyTools() {
  const scratch = new Scratch();
  scratch.tool(
    "after",
    `versions: {
      1: { input: Type.Object({}) },
      2: { input: Type.Object({ note: Type.Optional(Type.String()) }), changes: [returned("note")] },
    }`,
    'import { returned } from "toolpin";',
  );
  scratch.tool(
    "before",
    `versions: { 1: { input: Type.Object({ note: Type.Optional(Type.String()) }) } },
    replacedBy: { tool: "after", version: 1, changes: [dropped("note")] }`,
  );
  for (let count = 10; count < 24; count += 1) scratch.tool(`tool${count}`, RENAMED);
  return scratch;
}

test("any number of threads gives the plans that the whole project gives", async () => {
  const { project, problems } = await loadProject(manyTools().root);
  expect(problems).toEqual([]);
  const expected = [];
  for (const tool of project.tools) expected.push(await planTool(project, tool));
  expect(expected[0].problems).toEqual([]);
  expect(expected[2].problems).not.toEqual([]);

  const events = vi.spyOn(Worker.prototype, "emit");
  for (const threads of [1, 3]) {
    const plans = await planTools(project, project.tools, { threads });
    expect(project.tools.map((tool) => plans.get(tool))).toEqual(expected);
  }
  expect(events.mock.calls.filter(([name]) => name === "message").length).toBeGreaterThan(11);
});

test("the first tool's error is thrown, though another thread meets a later one sooner", async () => {
  const scratch = manyTools();
  for (const name of ["tool11", "tool23"])
    scratch.write(`definitions/${name}/adapters/v1-to-v2.ts`, new Uint8Array([0xff]));
  const { project } = await loadProject(scratch.root);
  await expect(planTools(project, project.tools, { threads: 2 })).rejects.toThrow(
    "definitions/tool11/adapters/v1-to-v2.ts: The file is not UTF-8 text.",
  );
});

test("a cached plan is not used once the tool that it replaced has changed", async () => {
  const scratch = manyTools();
  for (let count = 10; count < 24; count += 1) scratch.remove(`definitions/tool${count}`);
  await scratch.must("gen");
  scratch.edit("definitions/before/tool.ts", 'dropped("note")', "");
  expect((await scratch.cli("gen")).output).toContain("No earlier step has dropped");
});

test("files still load after so many that esbuild's process was stopped", async () => {
  const { root } = new Scratch();
  const files = new Map(
    Array.from({ length: 500 }, (_, at) => [`f${at}.ts`, `export default ${at};`]),
  );
  const load = async (names) => (await loadModules(root, names, files)).modules.size;
  expect(await Promise.all([load([...files.keys()]), load(["f1.ts"])])).toEqual([500, 1]);
  expect(await load([...files.keys()])).toBe(500);
  expect(await load(["f1.ts"])).toBe(1);
});
