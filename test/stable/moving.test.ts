// Follows docs/names.md, "Moving a project to stable", while callers hold the old names.
import { beforeAll, describe, expect, test } from "vitest";
import { upgradeConversation } from "../../dist/runtime/operations/replay/upgrade-conversation.js";
import { openToolbox } from "../../dist/runtime/internal.js";
import { generate, pay, search, serve, writeTool } from "./project.js";

const stages = {};
let refusal;
let replayed;

beforeAll(async () => {
  const project = await generate(
    { scheme: "suffix" },
    { search, pay: { ...pay(), more: "unversioned: [1]," } },
  );
  await project.must("publish");
  stages.before = await project.load();

  project.write("toolpin.config.json", '{ "scheme": "stable", "formerScheme": "suffix" }');
  refusal = await project.cli("gen");
  writeTool(project, "pay", { ...pay("older"), more: "unversioned: [1]," });
  await project.must("gen");
  await project.must("publish");
  await project.must("check");
  stages.moving = await project.load();
  project.write("calls.jsonl", '{"name":"search_v1","arguments":{"q":"a"}}\n');
  await project.must("replay", "calls.jsonl", "--upgrade", "--out", "upgraded.jsonl");
  replayed = JSON.parse(project.read("upgraded.jsonl"));

  project.write("toolpin.config.json", '{ "scheme": "stable" }');
  await project.must("gen");
  stages.after = await project.load();

  const deleted = { status: "deleted" };
  project.write("definitions/routing.json", JSON.stringify({ search: { 1: deleted, 2: deleted } }));
  await project.must("prune", "search", "--through", "2");
  stages.pruned = await project.load();
}, 240_000);

function withCatalog(stage, settings) {
  const catalog = { ...stage.catalog, ...settings };
  return { catalog, createToolbox: (options) => openToolbox(catalog, options) };
}

test("gen asks what an untagged call means, where a published step left that open", () => {
  expect(refusal).toMatchObject({ code: 1, output: expect.stringContaining('untagged: "older"') });
});

test("old names answer unlisted, and only with no run, until formerScheme is removed", async () => {
  const { toolbox, got } = serve(stages.moving);
  const via = await toolbox.start();
  expect(via.names).toEqual({ pay: "pay", search: "search" });
  expect(await got("pay_v1", { amount: 5 })).toEqual({ amount: 500 });
  expect(await got("pay_v2", { amount: 5 })).toEqual({ amount: 5 });
  expect(await got("pay", { amount: 5 })).toEqual({ amount: 500 });
  expect(await got("pay_v2", { amount: 5 }, { via })).toMatchObject({
    error: "unknown_tool",
    hint: 'Did you mean "pay"?',
  });
  expect(toolbox.has("pay_v2")).toBe(true);
  expect(await serve(stages.after).got("pay_v2", { amount: 5 })).toMatchObject({
    error: "unknown_tool",
  });
});

test.each(["suffix", "major", "tagged", "plain"])(
  "a %s checkpoint resumes as it was",
  async (scheme) => {
    const run = await serve(stages.before).toolbox.start({ scheme });
    const { toolbox, got } = serve(stages.after);
    const via = await toolbox.resume(run.checkpoint());
    expect(JSON.stringify(via.tools)).toBe(JSON.stringify(run.tools));
    const tag = scheme === "tagged" ? { schema_version: 2 } : {};
    expect(await got(run.names.pay, { ...tag, amount: 5 }, { via })).toEqual({ amount: 5 });
  },
);

test.each([
  ["major", "search_v3", { query: "a", limit: 1 }, 4],
  ["major", "search_v4", { query: "a" }, "unknown_tool"],
  ["tagged", "search", { schema_version: 2, q: "a" }, 2],
  ["tagged", "search", { schema_version: 4, query: "a" }, 4],
  ["tagged", "search_v4", { query: "a" }, "unknown_tool"],
])("after a move from %s, %s %j gives %s", async (formerScheme, name, args, wanted) => {
  const { toolbox } = serve(withCatalog(stages.moving, { formerScheme }));
  const outcome = await toolbox.dispatch({ name, arguments: args });
  expect(outcome.error ?? outcome.schema_version).toBe(wanted);
});

test("stored calls are rewritten from the old names", () => {
  expect(replayed).toEqual({ name: "search", arguments: { schema_version: 3, query: "a" } });
  const stored = [
    { name: "pay_v1", arguments: { amount: 5 } },
    { name: "pay_v2", arguments: { amount: 5 } },
  ];
  expect(upgradeConversation(stages.moving.catalog, stored).conversation).toEqual([
    { name: "pay", arguments: { schema_version: 2, amount: 500 } },
    { name: "pay", arguments: { schema_version: 2, amount: 5 } },
  ]);
});

test("once the untagged major is pruned, the next one keeps its tag", async () => {
  const { toolbox, got } = serve(stages.pruned);
  expect((await toolbox.list()).tools).toEqual((await serve(stages.after).toolbox.list()).tools);
  for (const args of [{ q: "a" }, { query: "a" }, { schema_version: 1, q: "a" }]) {
    expect(await got("search", args)).toMatchObject({
      error: "unknown_schema_version",
      hint: expect.stringContaining('"search" with schema_version 3'),
    });
  }
});

describe("before the move, a bare name that is listed in cents is not read as dollars", () => {
  const refused = { error: "missing_schema_version" };

  test.each(["plain", "tagged"])("under %s", async (scheme) => {
    const { got } = serve(stages.before);
    expect(await got("pay", { amount: 500 }, { scheme })).toMatchObject(refused);
    expect(await got("pay", { amount: 500 }, { scheme, schema_version: 2 })).toEqual({
      amount: 500,
    });
  });

  test("plain serves it while the assumed version is the listed one", async () => {
    const { toolbox, got } = serve(stages.before);
    toolbox.setRouting({ pay: { 2: { status: "shadow" } } });
    expect(await got("pay", { amount: 5 }, { scheme: "plain" })).toEqual({ amount: 500 });
  });

  test.each(["suffix", "major"])("%s lists cents under another name", async (scheme) => {
    expect(await serve(stages.before).got("pay", { amount: 5 }, { scheme })).toEqual({
      amount: 500,
    });
  });
});
