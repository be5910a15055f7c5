// What gen writes for a project under the stable scheme.
import { beforeAll, expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

const SETTINGS = "toolpin.config.json";
const project = new Scratch({
  [SETTINGS]: '{ "scheme": "stable", "format": "openai-responses", "strict": true }',
})
  .tool(
    "search",
    `versions: {
      1: { description: "Find.", input: Type.Object({ q: Type.String() }) },
      2: { description: "Search.", input: Type.Object({ q: Type.String() }) },
      3: { input: Type.Object({ query: Type.String() }), changes: [renamed("q", "query")] },
      4: { input: Type.Object({ query: Type.String(), limit: Type.Optional(Type.Integer()) }) },
    }`,
  )
  .tool(
    "migrate",
    `versions: {
      1: { input: Type.Object({ schema_version: Type.Integer(), db: Type.String() }) },
      2: {
        input: Type.Object({ schema_version: Type.Integer(), database: Type.String() }),
        changes: [renamed("db", "database")],
      },
    }`,
  );

let warnings;
beforeAll(async () => {
  ({ warnings } = JSON.parse((await project.must("gen", "--json")).stdout));
});

test.each([
  ["search", 1, ["q"], undefined],
  ["search", 2, ["q"], undefined],
  ["search", 3, ["schema_version", "query"], 3],
  ["search", 4, ["schema_version", "query", "limit"], 3],
  ["migrate", 1, ["schema_version", "db"], undefined],
  ["migrate", 2, ["toolpin_version", "schema_version", "database"], 2],
])("the JSON of %s v%i is what a run lists", async (name, version, fields, tag) => {
  const written = JSON.parse(project.read(`generated/json/stable/${name}.json`))[version];
  const { createToolbox } = await project.load();
  const toolbox = createToolbox({ handlers: { search: () => "", migrate: () => "" } });
  expect((await toolbox.start({ pins: { [name]: version } })).tools).toEqual([written]);
  expect(written.name).toBe(name);
  expect(Object.keys(written.parameters.properties)).toEqual(fields);
  expect(written.parameters.properties[fields[0]].enum?.[0]).toBe(tag);
});

test("gen does not warn of what only another scheme cannot show", () => {
  expect(warnings).toEqual([]);
});

test("the generated tests and check pass", async () => {
  await project.must("publish");
  await project.must("check");
  expect((await project.vitest("--maxWorkers=1")).stdout).toMatch(/Test Files +2 passed/);
});

test("the JSON goes when the project leaves the scheme", async () => {
  project.write(SETTINGS, "{}");
  await project.must("gen");
  expect(project.exists("generated/json/stable/search.json")).toBe(false);
});
