// The commands on a real project: whose store it is, and what becomes of odd names.
import { beforeAll, expect, test } from "vitest";
import { sqliteStore } from "../../runtime/integrations/sqlite.js";
import type { Scratch } from "../support/scratch.js";
import { handlers, oldCall, searchProject, V1, V2 } from "./project.js";

const ODD = "x\nFAKE\r\u009b2J\u202e\u2028\u2066\u200b\u{e0041}";
const RAW = /^\s*FAKE|[^\P{Cc}\n]|[\p{Cf}\p{Zl}]/mu;
let project: Scratch;

beforeAll(async () => {
  project = await searchProject(V1, V2);
});

async function open(file: string) {
  const { createToolbox } = await project.load();
  return createToolbox({ handlers, store: sqliteStore(project.path(file)) });
}

test("an agent's or an operator's name stays one line of visible text", async () => {
  const toolbox = await open("odd.db");
  await toolbox.dispatch(oldCall, { agent: ODD });
  await toolbox.close();
  const cli = async (...args: string[]) => (await project.cli(...args, "--store", "odd.db")).output;
  const outputs = [
    await cli("route", "search@1", "--migration-url", `${ODD}.`, "--by", ODD),
    await cli("status", "--html", "odd.html"),
    project.read("odd.html"),
    await cli("sunset"),
    await cli("route", `${ODD.replace(/[\n\r\u2028]/g, "")}@1`, "--revive"),
    await cli("status", "--json"),
  ];
  for (const output of outputs) {
    expect(output).toContain("\\u009b2J\\u202e");
    expect(output).not.toMatch(RAW);
  }
  expect(JSON.parse(outputs.at(-1)).versions[0].agents[0].agent).toBe(ODD);
});

test("prune refuses a version that one process still serves", async () => {
  const toolbox = await open("prune.db");
  toolbox.setRouting({ search: { 1: { status: "retired" } } });
  await toolbox.flush();
  await project.must("route", "search@1", "--status", "rejecting", "--store", "prune.db");
  const prune = () =>
    project.cli("prune", "search", "--through", "1", "--dry-run", "--store", "prune.db");
  expect((await prune()).output).toContain("search@1 is retired");
  expect((await project.must("status", "--store", "prune.db")).stdout).toContain(
    "search@1 in 1 process: status retired",
  );
  await toolbox.close();
  expect((await prune()).output).not.toContain("version-not-rejecting");
});

test("a renamed package is kept out until the settings name the project, and then has its kills", async () => {
  await project.must("route", "search@1", "--kill", "temporary", "--create", "--store", "own.db");
  project.edit("package.json", "scratch", "renamed");
  for (const command of [
    "status",
    "sunset",
    "route search@1 --revive",
    "prune search --through 1",
  ]) {
    const { output } = await project.cli(...command.split(" "), "--store", "own.db");
    expect(output).toContain('put "project": "scratch" in toolpin.config.json');
  }
  project.write("toolpin.config.json", '{ "project": "scratch" }');
  await project.must("gen");
  const toolbox = await open("own.db");
  expect((await toolbox.dispatch(oldCall)).error).toBe("schema_version_killed");
  await toolbox.close();
});

test("a tool's name in a replayed log stays one line too", async () => {
  project.write("odd.jsonl", JSON.stringify({ name: ODD, arguments: {} }));
  const { output } = await project.cli("replay", "odd.jsonl");
  expect(output).toContain("x\\nFAKE");
  expect(output).not.toMatch(RAW);
});
