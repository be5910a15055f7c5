// A row's share offers a version to some of the new runs.
import { expect, test } from "vitest";
import { findTarget, route } from "../../generator/commands/fleet/route.js";
import { readLiveRouting } from "../../runtime/operations/fleet/routing.js";
import { sunset } from "../../runtime/operations/fleet/sunset.js";
import { memoryStore } from "../../runtime/store/memory.js";
import { searchProject, V1, V2 } from "../fleet/project.js";
import { call, catalogOf, flaky, toolboxOf, toolEntry } from "../store/fixture.js";

const keys = Array.from({ length: 2000 }, (_, at) => `user-${at}`);
const storeTiming = { flushIntervalMs: 0, pollIntervalMs: 0 };

async function keysGetting(toolbox, tool: string, version: number) {
  const lists = await Promise.all(keys.map((key) => toolbox.list({ key })));
  return keys.filter((_, at) => lists[at].pins[tool] === version);
}

function change(store, target: string, row, reset = false) {
  const catalog = catalogOf();
  return route(catalog, store, { ...findTarget(catalog, target), row, reset, by: "test" });
}

test("a share grows without reshuffling, and is independent between tools", async () => {
  const toolbox = toolboxOf({}, catalogOf({ tools: [toolEntry("a", 2), toolEntry("b", 2)] }));
  let before: string[] = [];
  for (const share of [0, 0.5, 10, 50, 100]) {
    toolbox.setRouting({ a: { 2: { share } }, b: { 2: { share } } });
    const chosen = new Set(await keysGetting(toolbox, "a", 2));
    const both = (await keysGetting(toolbox, "b", 2)).filter((key) => chosen.has(key));
    const margin = share === 0 || share === 100 ? 0 : 60;
    expect(Math.abs(chosen.size - share * 20)).toBeLessThanOrEqual(margin);
    expect(Math.abs(both.length - (share * share) / 5)).toBeLessThanOrEqual(margin);
    expect(before.filter((key) => !chosen.has(key))).toEqual([]);
    before = [...chosen];
  }
});

test("migrating to the newest with no key leaves each run in its arm", async () => {
  const toolbox = toolboxOf({}, catalogOf({ routing: { search: { 2: { share: 50 } } } }));
  for (const key of keys.slice(0, 40)) {
    const started = await toolbox.start({ key });
    const { run } = await toolbox.migrate(started.checkpoint(), { to: "newest" });
    expect(run.pins).toEqual(started.pins);
  }
});

test("every release chooses the same keys", async () => {
  const toolbox = toolboxOf({}, catalogOf({ routing: { search: { 2: { share: 10 } } } }));
  const chosen = (await keysGetting(toolbox, "search", 2)).slice(0, 4);
  expect(chosen).toMatchInlineSnapshot(`
    [
      "user-7",
      "user-16",
      "user-18",
      "user-23",
    ]
  `);
  expect((await toolbox.start({ key: chosen[0] })).pins).toEqual({ search: 2 });
});

test("with no key, start draws and list is in no share", async () => {
  const toolbox = toolboxOf({ routing: { search: { 2: { share: 50 } } } });
  const runs = await Promise.all(keys.slice(0, 100).map(() => toolbox.start()));
  expect(new Set(runs.map(({ pins }) => pins.search))).toEqual(new Set([1, 2]));
  toolbox.setRouting({ search: { 2: { share: 99.99 } } });
  expect((await toolbox.list()).pins).toEqual({ search: 1 });
  expect(await toolbox.dispatch(call("search_v1"))).not.toHaveProperty("warnings");
  await expect(toolbox.start({ key: { id: 7 } })).rejects.toMatchObject({
    code: "invalid_options",
  });
});

test("a share of 0 lets its runs finish, and pins still reach it", async () => {
  const toolbox = toolboxOf();
  const checkpoint = (await toolbox.start()).checkpoint();
  toolbox.setRouting({ search: { 2: { share: 0 } } });
  expect(await keysGetting(toolbox, "search", 2)).toEqual([]);
  const run = await toolbox.resume(checkpoint);
  expect(await run.dispatch(call("search_v2"))).toMatchObject({ ok: true });
  expect((await toolbox.start({ pins: { search: 2 } })).pins).toEqual({ search: 2 });
});

test("outside a new tool's share, runs get the tool that it replaces, or none", async () => {
  const replaced = toolEntry("search", 1, { replacedBy: { tool: "find", version: 1 } });
  const tools = [replaced, toolEntry("find", 1), toolEntry("ping", 1)];
  const routing = { find: { 1: { share: 50 } }, ping: { 1: { share: 50 } } };
  const toolbox = toolboxOf({ routing }, catalogOf({ tools }));
  const lists = await Promise.all(keys.slice(0, 50).map((key) => toolbox.list({ key })));
  expect(new Set(lists.map(({ pins }) => Object.keys(pins).toSorted().join()))).toEqual(
    new Set(["find", "search", "find,ping", "ping,search"]),
  );
});

test.each([-1, 101, Number.NaN, "10", true])("a share of %j is refused", (share) => {
  expect(() => toolboxOf().setRouting({ search: { 2: { share } } })).toThrow(/from 0 to 100/);
});

test("the stored table has no share, and an emptied store gets it back", async () => {
  const wire = flaky(memoryStore());
  const toolbox = toolboxOf({ store: wire.store, storeTiming });
  await change(wire.store, "search@2", { share: 0 });
  await toolbox.flush();
  wire.inner = memoryStore();
  await change(wire.store, "search@1", { migration_url: "https://example.com" });
  await toolbox.flush();

  expect(JSON.stringify(JSON.parse((await wire.store.readRouting()).text).table)).not.toContain(
    "share",
  );
  const { table, history } = await readLiveRouting(wire.store);
  expect(table).toEqual({
    search: { 1: { migration_url: "https://example.com" }, 2: { share: 0 } },
  });
  expect(history.map(({ tool }) => tool)).toEqual(["search", "search"]);
  expect((await toolbox.start()).pins).toEqual({ search: 1 });

  await change(wire.store, "search@2", {}, true);
  await toolbox.flush();
  expect((await toolbox.start()).pins).toEqual({ search: 2 });
  await toolbox.close();
});

test("sunset keeps the version that the rest get", async () => {
  const store = memoryStore();
  const blockers = async (share: number) => {
    await change(store, "search@2", { share });
    const { blocked } = await sunset({ catalog: catalogOf(), store });
    return blocked[0].blockers.map(({ code }) => code);
  };
  expect(await blockers(99)).toContain("only_serving_version");
  expect(await blockers(100)).not.toContain("only_serving_version");
});

test("route --share sets, clears and warns", async () => {
  const project = await searchProject(V1, V2);
  const share = (target: string, value: string) =>
    project.cli("route", target, "--share", value, "--store", "store.db", "--create");
  expect((await share("search@2", "2.5")).stdout).toMatch(/share.*2\.5/);
  expect((await share("search@1", "0")).stdout).toContain("left for new runs outside its share");
  expect((await share("search@2", "none")).code).toBe(0);
  expect((await share("search@1", "5")).stdout).toContain("its share has no effect");
  expect((await share("search@2", "")).output).toContain("from 0 to 100");
});
