// init and import choose the stable scheme for a new project, and rename no other project's tools.
import { expect, test } from "vitest";
import { planSettings } from "../../generator/commands/init/settings.js";
import { Scratch } from "../support/scratch.js";

const SETTINGS = "toolpin.config.json";
const planned = (files) => planSettings(new Scratch(files).root).get(SETTINGS);

const listed = (name, properties) => ({ name, inputSchema: { type: "object", properties } });
const limit = (value) => ({ limit: { type: "integer", default: value } });

test.each([
  [{}, '{\n  "scheme": "stable"\n}\n'],
  [
    { "definitions/agents.ts": "", "definitions/shared/ids.ts": "" },
    '{\n  "scheme": "stable"\n}\n',
  ],
  [
    { [SETTINGS]: '{\r\n\t"format": "gemini"\r\n}\r\n' },
    '{\r\n\t"format": "gemini",\r\n\t"scheme": "stable"\r\n}\r\n',
  ],
  [{ [SETTINGS]: '{"strict":false}' }, '{"strict":false,"scheme": "stable"}'],
])("a new project with %j gets the scheme", (files, settings) => {
  expect(planned(files)).toBe(settings);
});

test.each([
  { [SETTINGS]: '{ "scheme": "suffix" }' },
  { "definitions/search/tool.ts": "" },
  { "definitions/search/Tool.ts": "" },
  { "definitions/search/published/v1.json": "" },
  { "generated/catalog.ts": "" },
  { [SETTINGS]: '{ "definitions": "tools" }', "tools/search/tool.ts": "" },
])("a project with %j keeps its names", (files) => {
  expect(planned(files)).toBeUndefined();
});

test("an import that fails, or brings nothing, writes no settings", async () => {
  const project = new Scratch({ "none.json": "[]", "bad.json": "{" });
  await project.must("import", "none.json");
  expect((await project.cli("import", "bad.json")).code).toBe(2);
  expect(project.exists(SETTINGS)).toBe(false);
});

test("an import and init beside existing tools write no settings", async () => {
  const project = new Scratch({ "tools.json": JSON.stringify([listed("list", {})]) });
  project.tool("search", "versions: { 1: { input: Type.Object({}) } }");
  await project.must("import", "tools.json");
  await project.must("init");
  expect(project.exists(SETTINGS)).toBe(false);
});

test("after importing a history, today's calls are served as the newest version", async () => {
  const today = [listed("list", limit(100)), listed("list_v2", limit(7))];
  const project = new Scratch({
    "1.json": JSON.stringify([listed("list", limit(10))]),
    "2.json": JSON.stringify(today),
  });
  expect((await project.must("import", "1.json", "2.json")).stdout).toContain('"scheme": "stable"');
  await project.must("publish");

  const echo = (args) => args;
  const { createToolbox } = await project.load();
  const toolbox = createToolbox({ handlers: { list: echo, list_v2: echo } });
  const call = (name) => toolbox.dispatch({ name, arguments: {} });
  expect((await toolbox.start()).tools).toEqual(today);
  expect(await call("list")).toMatchObject({ schema_version: 2, result: { limit: 100 } });
  expect(await call("list_v2")).toMatchObject({ tool: "list_v2", result: { limit: 7 } });

  for (const formerScheme of ["suffix", "major"]) {
    project.write(SETTINGS, JSON.stringify({ scheme: "stable", formerScheme }));
    expect((await project.cli("gen")).output).toContain("name-collision");
  }
});
