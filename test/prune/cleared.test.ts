// `toolpin prune` with no tool, on the evidence of a fleet that has run for months.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { publish } from "../../generator/commands/publish/publish.js";
import { DAY, HOUR } from "../../runtime/core/time.js";
import { sqliteStore } from "../../runtime/integrations/sqlite.js";
import { fileOf, published } from "../bump/project.js";
import { checkCodes } from "../history/project.js";
import { toolSource, type Scratch } from "../support/scratch.js";

const STORE = "node_modules/fleet.db";
const tool = (name: string, count: number, keys = "") => {
  const versions = Array.from(
    { length: count },
    (_, index) => `${index + 1}: { description: "Take ${index + 1}.", input: Type.Object({}) }`,
  );
  return { [fileOf(name)]: toolSource(name, `${keys} versions: { ${versions.join(", ")} }`) };
};
const rejecting = { status: "rejecting" };

let project: Scratch;
let toolbox;

async function deploy(...names: string[]) {
  const { createToolbox } = await project.load();
  const handlers = Object.fromEntries(names.map((name) => [name, () => name]));
  const store = sqliteStore(project.path(STORE));
  await toolbox?.close();
  toolbox = createToolbox({ handlers, store, storeTiming: { flushIntervalMs: HOUR } });
  await toolbox.flush();
}

async function pass(days: number) {
  for (let day = 0; day < days; day++) {
    await toolbox.flush();
    vi.setSystemTime(Date.now() + DAY);
  }
  await toolbox.flush();
}

const cli = (...args: string[]) => project.cli("prune", "--store", STORE, ...args);
const ids = (versions) => versions.map(({ tool, version }) => `${tool}@${version}`);

beforeAll(async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 40 * DAY });
  project = await published({
    ...tool("a", 3),
    ...tool("busy", 2),
    ...tool("fax", 2),
    ...tool("idle", 2),
    ...tool("old", 1, 'replacedBy: { tool: "a", version: 1 },'),
    "definitions/routing.json": JSON.stringify({
      a: { 1: rejecting, 2: rejecting },
      busy: { 1: rejecting },
      old: { 1: rejecting },
    }),
  });
  await deploy("a", "busy", "fax", "idle");
  project.edit(fileOf("fax"), "versions:", 'removed: "Write a letter.", versions:');
  await publish(project.root);
});
afterAll(() => vi.useRealTimers());

test("a removed tool stays while an earlier deploy serves it", async () => {
  const { prune } = await import("../../generator/commands/prune/prune.js");
  const request = { tool: "fax", through: 2, store: project.path(STORE) };
  await expect(prune(project.root, request)).rejects.toMatchObject({
    problems: [1, 2].map(() => ({ remedy: expect.stringContaining("Deploy its removal") })),
  });

  await deploy("a", "busy", "idle");
  await pass(39);
  await toolbox.dispatch({ name: "busy_v1", arguments: {} });
  await pass(1);
  await toolbox.close();
});

test("a dry run says what goes, and why the rest stays", async () => {
  const before = project.snapshot();
  const { stdout } = await cli("--dry-run");
  expect(stdout.match(/^Would prune [^.]*/gm)).toEqual([
    "Would prune a v1, v2",
    "Would prune fax v1, v2",
    "Would prune old v1",
  ]);
  expect(stdout).toMatch(/busy@1 is rejecting: last called \w+ ago/);
  expect(stdout).toContain("idle@1 is deprecated: toolpin sunset --apply makes it retired");
  expect(project.snapshot()).toEqual(before);
});

test("one refusal stops it all", async () => {
  project.write("definitions/use.ts", 'export * from "./old/tool.js";');
  const before = project.snapshot();
  expect(await cli()).toMatchObject({ code: 1, stderr: expect.stringContaining("pruned-in-use") });
  expect(project.snapshot()).toEqual(before);
  project.remove("definitions/use.ts");
});

test("one command takes them all, a replaced tool with the version that it leads to", async () => {
  const { pruned, kept } = JSON.parse((await cli("--json")).stdout);
  expect(ids(pruned)).toEqual(["a@1", "a@2", "fax@1", "fax@2", "old@1"]);
  expect(ids(kept).toSorted()).toEqual(["busy@1", "idle@1"]);
  expect(JSON.parse(project.read("definitions/old/published/v1.json"))).toMatchObject({
    replaced_by: { tool: "a", version: 3 },
  });
  expect(await checkCodes(project.root)).toEqual([]);
  expect((await cli()).stdout).toContain("No version is ready to delete.");
});

test("flags that do not go together are refused", async () => {
  for (const args of [["--force"], ["--through", "1"], ["a", "--through", "1", "--window", "1d"]])
    expect((await cli(...args)).code).toBe(2);
});
