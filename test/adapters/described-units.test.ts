// Units that only the tool's description gives, as gen and the proxy each see them.
import { beforeAll, expect, test } from "vitest";
import { compareWithUpstream } from "../../generator/commands/proxy/gate/breaks.js";
import { Scratch } from "../support/scratch.js";
import { integer, object, text } from "./harness.js";

const input = object({ ttl: integer, count: integer, key: text });
const output = object({ left: integer });
const own = object({ ttl: { ...integer, description: "In seconds" } });
const GOOGLE =
  "Lease.\n\nArgs:\n  key: Its name.\n  ttl (int): How long,\n    in UNIT.\n  count: In bytes.";

// UNIT goes from seconds to milliseconds. Then come the fields to ask about, and other schemas.
// prettier-ignore
const CASES = {
  google: [GOOGLE, ["ttl"]],
  second_entry: ["Args:\n  count: In seconds.\n  ttl: In UNIT.", ["ttl"]],
  sphinx: ["Lease.\n\n:param count: In seconds.\n:param int ttl: How long, in UNIT.\n:returns: In seconds.", ["ttl"]],
  numpy: ["Lease.\n\nParameters\n----------\ncount : int\n    In seconds.\nttl : int\n    In UNIT.", ["ttl"]],
  markdown: ["Lease.\n- `count`: in seconds\n- `ttl`: in UNIT", ["ttl"]],
  sentence: ["Lease. `count` is in seconds and `ttl` in UNIT.", ["ttl"]],
  both: ["ttl and count are in UNIT.", ["count", "ttl"]],
  google_result: ["Args:\n  ttl: In seconds.\n\nReturns:\n  The time, in UNIT.", ["left"]],
  sphinx_result: [":param ttl: In seconds.\n:return: The time, in UNIT.", ["left"]],
  numpy_result: ["Returns\n-------\nleft : int\n    In UNIT.", ["left"]],
  unnamed: ["Sizes are in bytes. Times are in UNIT.", ["count", "left", "ttl"]],
  unnamed_beside_own: ["Times are in UNIT.", ["ttl"], { input: own }],
  nested: ["Args:\n  waits: In UNIT.", ["waits[]"], { input: object({ waits: { type: "array", items: integer }, n: integer }) }],
  about_text: ["Args:\n  key: Expires in UNIT.\n  ttl: In seconds.", []],
  no_numbers: ["Times are in UNIT.", [], { input: object({ key: text }) }],
};

const version = (description, unit, schemas = { input, output }) => ({
  description: description.replace("UNIT", unit),
  ...schemas,
});
const fieldsIn = (messages) => messages.map((one) => /"(.+?)"/.exec(one)[1]).toSorted();

function define(project, name, versions, changes = "") {
  const entries = versions.map(
    (one, index) =>
      `${index + 1}: { ...${JSON.stringify(one)}, changes: [${index === versions.length - 1 ? changes : ""}] }`,
  );
  project.tool(
    name,
    `versions: { ${entries} }`,
    'import { converted, sameMeaning } from "toolpin";',
  );
}
const pair = (description, schemas) =>
  ["seconds", "milliseconds"].map((unit) => version(description, unit, schemas));

const todosIn = async (project) => JSON.parse((await project.must("gen", "--json")).stdout).todos;

let todosOf;
beforeAll(async () => {
  const project = new Scratch();
  for (const [name, [description, , schemas]] of Object.entries(CASES))
    define(project, name, pair(description, schemas));
  define(project, "same", pair(GOOGLE), 'sameMeaning("ttl")');
  define(project, "convert", pair(GOOGLE), 'converted("ttl")');
  define(project, "respelt", [version(GOOGLE, "seconds"), version(GOOGLE, "secs")]);
  define(
    project,
    "unsaid",
    ["seconds", "all", "ms"].map((unit) => version(GOOGLE, unit)),
  );
  define(project, "moved", [
    version(GOOGLE, "ms"),
    version("Lease.", "", { input: object({ ...input.properties, ...own.properties }), output }),
  ]);
  const todos = await todosIn(project);
  todosOf = (name) =>
    todos.filter(({ file }) => file.includes(`/${name}/`)).map(({ message }) => message);
}, 120_000);

test.for(Object.keys(CASES))("gen asks about what the proxy refuses: %s", (name) => {
  const [description, fields, schemas] = CASES[name];
  expect(fieldsIn(todosOf(name))).toEqual(fields);
  expect(fieldsIn(compareWithUpstream(...pair(description, schemas)).breaks)).toEqual(fields);
});

test("the lines for a field's own unit settle it", () => {
  expect(todosOf("same")).toEqual([]);
  expect(todosOf("convert")).toEqual([expect.stringContaining('"ttl" changes its meaning')]);
});

test("a unit is followed through respelling, silence and a move into the schema", () => {
  expect(todosOf("respelt")).toEqual([]);
  expect(todosOf("unsaid")).toEqual([expect.stringContaining("seconds (as v1 said)")]);
  expect(fieldsIn(todosOf("moved"))).toEqual(["ttl"]);
});

test("import does not publish its way past the question", async () => {
  const project = new Scratch();
  const releases = [...pair(GOOGLE), version(GOOGLE, "ms"), version(GOOGLE, "millis")];
  for (const [index, { description }] of releases.entries()) {
    const tools = [{ name: "lease", description, inputSchema: input }];
    project.write(`${index}.json`, JSON.stringify({ tools }));
  }
  await project.must("import", ...releases.map((_, index) => `${index}.json`));
  expect(fieldsIn((await todosIn(project)).map((one) => one.message))).toEqual(["ttl"]);
}, 60_000);

test("a published step keeps its answer, and gains no todo without one", async () => {
  const project = new Scratch();
  define(project, "lease", pair(GOOGLE), 'sameMeaning("ttl")');
  await project.must("gen");
  await project.must("publish");
  await project.must("check");
  define(project, "lease", pair(GOOGLE));
  expect(await todosIn(project)).toEqual([]);
}, 60_000);
