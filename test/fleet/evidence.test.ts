// Whose evidence a move rests on: this project's, by the store's clock, with every process's tables.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { findTarget, route } from "../../generator/commands/fleet/route.js";
import { DAY, HOUR, MINUTE } from "../../runtime/core/time.js";
import { redisStore } from "../../runtime/integrations/redis.js";
import { sqliteStore } from "../../runtime/integrations/sqlite.js";
import { inspect } from "../../runtime/operations/fleet/status.js";
import { sunset } from "../../runtime/operations/fleet/sunset.js";
import { memoryStore } from "../../runtime/store/memory.js";
import { openToolbox } from "../../runtime/toolbox/toolbox.js";
import { call, catalogOf, flaky, toolboxOf, toolEntry } from "../store/fixture.js";
import { findProgram, RedisServer, temporaryFolder } from "../store/tools.js";

const manual = { flushIntervalMs: 0, pollIntervalMs: 0, waitMs: 50 };
const named = (name: string, fields = {}, stated = false) =>
  catalogOf({ project: { name, stated }, ...fields });
const shop = named("shop");
const kill = (version: number, killed = "permanent") => ({ search: { [version]: { killed } } });

afterEach(() => vi.useRealTimers());

async function started(store, catalog = shop, options = {}) {
  const toolbox = toolboxOf({ store, storeTiming: manual, ...options }, catalog);
  await toolbox.flush();
  return toolbox;
}

async function pass(days: number, ...toolboxes) {
  for (let day = 0; day <= days; day++) {
    if (day > 0) vi.setSystemTime(Date.now() + DAY);
    for (const toolbox of toolboxes) await toolbox.flush();
  }
}

/** By version: where it moved, or the codes of what blocked it. */
async function verdicts(store, catalog = shop, options = {}) {
  const { moves, blocked } = await sunset({ catalog, store, apply: true, ...options });
  return Object.fromEntries(
    [...moves, ...blocked].map((step) => [
      step.schema_version,
      step.blockers?.map(({ code }) => code) ?? step.to,
    ]),
  );
}

const routeTo = (store, target: string, row: object, catalog = shop) =>
  route(catalog, store, { ...findTarget(catalog, target), row, reset: false, by: "oncall" });

describe("over simulated days", () => {
  beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2030, 0, 1) }));

  describe("a process's own tables", () => {
    test.each([
      [
        "setRouting",
        async (store) => {
          const toolbox = await started(store);
          toolbox.setRouting(kill(2));
          return toolbox;
        },
      ],
      ["the routing option", (store) => started(store, shop, { routing: kill(2) })],
      [
        "a routing source",
        async (store) => {
          const toolbox = await started(store, shop, { routing: { load: () => kill(2) } });
          await toolbox.ready();
          return toolbox;
        },
      ],
      ["its committed table", (store) => started(store, named("shop", { routing: kill(2) }))],
    ])("with v2 killed by %s, v1 stays until that process has gone", async (_, start) => {
      const store = memoryStore();
      const [other, toolbox] = [await started(store), await start(store)];
      await pass(31, other, toolbox);
      expect(await verdicts(store)).toEqual({ 1: ["only_serving_version"] });
      expect((await inspect(shop, store, {})).status.versions[1].in_processes).toEqual([
        { status: "active", killed: "permanent", processes: 1 },
      ]);
      await toolbox.close();
      expect(await verdicts(store)).toEqual({ 1: "retired" });
    });

    test("a change is reported without waiting for the next flush", async () => {
      const store = memoryStore();
      const toolbox = await started(store, shop, { storeTiming: { flushIntervalMs: HOUR } });
      const differing = async () =>
        (await inspect(shop, store, {})).status.versions[1].in_processes;
      toolbox.setRouting(kill(2));
      await expect.poll(differing).toHaveLength(1);
      toolbox.setRouting({});
      await expect.poll(differing).toEqual([]);
      await toolbox.close();
    });

    test("route says where a tool is left with no version, and where its row does not apply", async () => {
      const store = memoryStore();
      const toolbox = await started(store);
      toolbox.setRouting(kill(2));
      await toolbox.flush();
      expect((await routeTo(store, "search@1", { status: "retired" })).warnings).toEqual([
        "In 1 process, search has no version left for new runs.",
      ]);
      expect((await routeTo(store, "search@2", { killed: null })).warnings.at(-1)).toContain(
        "another table gives search@2 a different row",
      );
    });

    test("a version that one process still serves is not ready to delete", async () => {
      const store = memoryStore();
      await routeTo(store, "search@1", { status: "rejecting" });
      const toolbox = await started(store);
      toolbox.setRouting({ search: { 1: { status: "retired" } } });
      await pass(31, toolbox);
      expect(await verdicts(store)).toEqual({ 1: ["process_routing"] });
    });
  });

  describe("one project to a store", () => {
    const withHash = (hash: string) => {
      const tool = toolEntry("search", 2);
      tool.versions[0].compiled.hash = hash;
      return { tools: [tool] };
    };

    test.each([
      ["another package", named("billing")],
      ["the same template, with other tools", named("shop", { tools: [toolEntry("pay", 2)] })],
      ["the same template, with another tool of the same name", named("shop", withHash("other"))],
    ])("%s gets no evidence, no rows and no say", async (_, other) => {
      const store = memoryStore();
      const owner = await started(store);
      await pass(31, owner);
      const tool = other.tools[0].name;
      expect(await verdicts(store, other)).toEqual({ 1: ["other_project"] });
      await expect(routeTo(store, `${tool}@2`, { killed: "permanent" }, other)).rejects.toThrow(
        /belongs to .*"shop"/,
      );
      const onEvent = vi.fn();
      const stray = await started(store, other, { onEvent });
      expect((await stray.dispatch(call(`${tool}_v1`))).error).toBe("routing_unavailable");
      expect(await stray.close()).toBe(false);
      expect(onEvent.mock.calls[0][0].cause.message).toContain("?prefix=");
      expect(await store.readCounts(0)).toEqual([]);
      expect(await verdicts(store)).toEqual({ 1: "retired" });
    });

    test.each([
      [
        "a new tool and version",
        named("shop", { tools: [toolEntry("pay", 1), toolEntry("search", 3)] }),
      ],
      ["a stated name", named("shop", withHash("other"), true)],
      ["generated code with no identity", catalogOf()],
    ])("the project is still itself with %s", async (_, later) => {
      const store = memoryStore();
      await routeTo(store, "search@1", { killed: "temporary" });
      const toolbox = await started(store, later);
      expect((await toolbox.dispatch(call("search_v1"))).error).toBe("schema_version_killed");
    });

    test("of two that start together one wins, and keeps the store when it is emptied", async () => {
      const wire = flaky(memoryStore());
      const both = await Promise.all(
        [shop, named("billing")].map((each) => started(wire.store, each)),
      );
      const delivered = await Promise.all(both.map((each) => each.flush()));
      expect(delivered.filter(Boolean)).toHaveLength(1);
      wire.inner = memoryStore();
      expect(await both[delivered.indexOf(false)].flush()).toBe(false);
      expect(await both[delivered.indexOf(true)].flush()).toBe(true);
    });

    test("a fleet takes its store back, with its kills, from a stray that found it empty", async () => {
      const wire = flaky(memoryStore());
      await routeTo(wire.store, "search@1", { killed: "temporary" });
      const owner = await started(wire.store);
      wire.state = "down";
      wire.inner = memoryStore();
      const stray = await started(wire.inner, named("billing"));
      wire.state = "up";
      await owner.flush();
      expect(await owner.flush()).toBe(false);
      await expect(routeTo(wire.store, "search@2", { killed: "temporary" })).rejects.toThrow(
        "stop its processes and then empty the store",
      );
      await stray.close();
      wire.inner = memoryStore();
      await owner.flush();
      const next = await started(wire.store);
      expect((await next.dispatch(call("search_v1"))).error).toBe("schema_version_killed");
    });

    test.each([
      ["shop", named(""), "this one has no name in package.json"],
      ["", shop, 'a project with no name, and this one is "shop"'],
      ["", named("", withHash("other")), "another project with no name"],
      ["shop", named("shop", withHash("other")), "as after replacing every tool"],
    ])("the store of %j says how another project differs: %#", async (name, other, words) => {
      const store = memoryStore();
      await started(store, named(name));
      await expect(routeTo(store, "search@1", { killed: "temporary" }, other)).rejects.toThrow(
        words,
      );
    });

    test("reports with no identity count, but only for tools that their processes have", async () => {
      const store = memoryStore();
      const other = await started(store, catalogOf({ tools: [toolEntry("pay", 1)] }));
      await pass(31, other);
      expect(await verdicts(store)).toEqual({ 1: ["not_deployed"] });
      await started(store, catalogOf());
      expect(await verdicts(store)).toEqual({ 1: "retired" });
    });
  });

  describe("under the stable scheme", () => {
    const tool = toolEntry("search", 3);
    tool.versions[2].major = 3;
    const retired = { status: "retired" };
    const stable = named("shop", {
      scheme: "stable",
      tools: [tool],
      routing: { search: { 1: retired, 2: retired } },
    });

    async function calledFor31Days() {
      const store = memoryStore();
      const toolbox = await started(store, stable);
      await pass(31, toolbox);
      expect(await toolbox.dispatch(call("search"))).toMatchObject({ ok: true });
      await toolbox.flush();
      return { store, toolbox };
    }

    test("route says when a kill leaves the calls to another version of the major", async () => {
      const store = memoryStore();
      const toolbox = await started(store, stable);
      const kill = async (target) =>
        (await routeTo(store, target, { killed: "temporary" }, stable)).warnings;
      expect(await kill("search@2")).toEqual([expect.stringContaining("served as search@1")]);
      await toolbox.flush();
      expect(await toolbox.dispatch(call("search"))).toMatchObject({ ok: true, schema_version: 1 });
      expect(await kill("search@1-2")).toEqual([]);
      await toolbox.flush();
      expect((await toolbox.dispatch(call("search"))).error).toBe("schema_version_killed");
    });

    test("calls hold the major's newest served version, and the older one may go", async () => {
      const { store, toolbox } = await calledFor31Days();
      const { versions } = (await inspect(stable, store, {})).status;
      expect(versions.map(({ calls }) => calls)).toEqual([0, 1, 0]);
      expect(await verdicts(store, stable)).toEqual({ 1: "rejecting", 2: ["recent_calls"] });
      await toolbox.flush();
      expect(await toolbox.dispatch(call("search"))).toMatchObject({ ok: true });
    });

    test.each(["route", "setRouting"])(
      "once %s kills that version, they hold the older one",
      async (by) => {
        const { store, toolbox } = await calledFor31Days();
        if (by === "route") await routeTo(store, "search@2", { killed: "permanent" }, stable);
        else toolbox.setRouting(kill(2));
        await toolbox.flush();
        expect((await verdicts(store, stable))[1]).toEqual(["recent_calls"]);
        expect(await toolbox.dispatch(call("search"))).toMatchObject({
          ok: true,
          schema_version: 1,
        });
      },
    );
  });

  test("a call whose handler never returns is counted from its start", async () => {
    const store = memoryStore();
    const handlers = { search: () => new Promise(() => {}) };
    const toolbox = openToolbox(shop, { handlers, store, storeTiming: manual });
    await pass(31, toolbox);
    void toolbox.dispatch(call("search_v1"));
    await toolbox.flush();
    expect(await verdicts(store)).toEqual({ 1: ["recent_calls"] });
  });

  test("on a store with no clock, a fast process blocks moves until its time has come", async () => {
    const store = memoryStore();
    const [right, fast] = [await started(store), await started(store)];
    await pass(31, right);
    await right.start({ pins: { search: 1 } });
    const now = Date.now();
    vi.setSystemTime(now + 15 * DAY);
    await fast.flush();
    vi.setSystemTime(now);
    expect((await verdicts(store))[1]).toContain("clock_skew");
  });
});

const hasRedis = findProgram(["redis-server"], "the clock tests on Redis") !== undefined;
const redis = new RedisServer();
beforeAll(() => hasRedis && redis.start());
const stores = {
  sqlite: () => sqliteStore(join(temporaryFolder(), "store.db"), { retentionDays: 7 }),
  redis: () => redisStore(redis.freshUrl(), { retentionDays: 7 }),
};

async function skewed(days: number, work: () => Promise<unknown>) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + days * DAY });
  return work().finally(() => vi.useRealTimers());
}

for (const [name, open] of Object.entries(stores)) {
  test.skipIf(name === "redis" && !hasRedis).each([15, -15])(
    `on ${name}, a clock that is out by %i days loses no run or call, in a process or a command`,
    async (days) => {
      const store = open();
      const use = async () => {
        const toolbox = await started(store, shop, { storeTiming: { ...manual, waitMs: MINUTE } });
        await (await toolbox.start({ pins: { search: 1 } })).dispatch(call("search_v1"));
        await toolbox.close();
      };
      await use();
      await skewed(days, use);
      await use();
      const v1 = async () => (await inspect(shop, store, { windowMs: DAY })).status.versions[0];
      for (const seen of [await v1(), await skewed(days, v1)]) {
        expect(seen).toMatchObject({ calls: 3, open_runs: 3 });
        expect(seen.blockers.map(({ code }) => code)).toContain("open_runs");
      }
      expect((await v1()).blockers.map(({ code }) => code)).not.toContain("clock_skew");
      await store.close();
    },
  );
}

test.skipIf(process.platform === "win32")("a closed SQLite store holds no descriptor", async () => {
  const store = stores.sqlite();
  const before = readdirSync("/dev/fd").length;
  for (let n = 0; n < 20; n++) await (await started(store, shop, { storeTiming: {} })).close();
  expect(readdirSync("/dev/fd").length).toBeLessThanOrEqual(before);
});
