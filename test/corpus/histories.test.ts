import { beforeAll, describe, expect, test } from "vitest";
import { sampleValues } from "../../generator/analysis/samples/index.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { STRICTEST } from "../adapters/harness.js";
import { echo, historyFiles, imported, servers, toolsIn } from "./corpus.js";

/** Blind only to what import may change. It is written apart from toolpin's own hash. */
function comparable(value, key = "") {
  if (Array.isArray(value))
    return key === "required"
      ? value.map(String).toSorted()
      : value.map((item) => comparable(item));
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value);
  if (key === "properties") return entries.map(([name, field]) => [name, comparable(field)]);
  return entries
    .filter(([name, field]) => !(name === "required" && field?.length === 0))
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, field]) => [name, comparable(field, name)]);
}

function seenByModel({ description, inputSchema, outputSchema }) {
  const rooted = (schema) => schema && { type: "object", ...schema };
  return JSON.stringify(
    comparable({ description, input: rooted(inputSchema), output: rooted(outputSchema) }),
  );
}

describe.each(servers())("%s", (server) => {
  const history = new Map();
  let project;
  let report;
  let steps = 0;

  beforeAll(async () => {
    for (const tool of historyFiles(server).flatMap(toolsIn)) {
      const versions = history.get(tool.name) ?? [];
      if (versions.length > 0) steps += 1;
      if (versions.at(-1) !== seenByModel(tool))
        history.set(tool.name, [...versions, seenByModel(tool)]);
    }
    project = await imported(server);
    report = JSON.parse((await project.must("gen", "--json")).stdout);
  });

  test("every schema is served as it was imported", async () => {
    const { createToolbox } = await project.load();
    const toolbox = createToolbox({ handlers: echo(history.keys()) });
    for (const [name, versions] of history) {
      for (const [index, expected] of versions.entries()) {
        const run = await toolbox.start({ pins: { [name]: index + 1 } });
        expect(seenByModel(run.tools[0]), `${name}@${index + 1}`).toBe(expected);
      }
    }
    const versions = [...history.values()].flat().length;
    expect(report.steps).toHaveLength(versions - history.size);
    console.log(
      `${server}: ${history.size} tools, ${steps} steps, of which ${report.steps.length} change what a model sees; ` +
        `${versions} versions served as imported; ${report.stubs.length} stubs, ${report.todos.length} todos`,
    );
  });

  test("every newest tool keeps its name, has no tag, and is served as its newest version", async () => {
    const { catalog, createToolbox } = await project.load();
    expect(catalog.scheme).toBe("stable");
    const toolbox = createToolbox({ handlers: echo(history.keys()) });
    const listed = new Map((await toolbox.start()).tools.map((tool) => [tool.name, tool]));
    expect(new Set(listed.keys())).toEqual(new Set(history.keys()));
    const newest = new Map(
      historyFiles(server)
        .flatMap(toolsIn)
        .map((tool) => [tool.name, tool]),
    );
    for (const tool of newest.values()) {
      const { name, inputSchema } = tool;
      expect(seenByModel(listed.get(name)), name).toBe(seenByModel(tool));
      const [{ value }] = sampleValues(modernise({ type: "object", ...inputSchema }));
      expect(toolbox.prepare({ name, arguments: value }), name).toMatchObject({ ok: true });
      const { schema_version } = await toolbox.dispatch({ name, arguments: value });
      expect(schema_version, name).toBe(history.get(name).length);
    }
    console.log(`${server}: all ${newest.size} tools keep their names`);
  });

  test("gen gives the same bytes from its cache and without it", async () => {
    const first = project.snapshot();
    expect(JSON.parse((await project.must("gen", "--json")).stdout).written).toEqual([]);
    project.remove("generated");
    project.remove("node_modules/.cache");
    await project.must("gen");
    expect(project.snapshot()).toEqual(first);
  });

  test("the only tsc errors are the stubs' todos", async () => {
    const places = (await project.tsc({ ...STRICTEST, types: ["node"] })).map((error) =>
      error.replace(/\((\d+),\d+\): error TS2345: .*'never'\.$/, ":$1"),
    );
    const todos: string[] = report.todos.map(({ file, line }) => `${file}:${line}`);
    expect(places.toSorted()).toEqual(todos.toSorted());
  });
});
