// What becomes of routing rows when a store is emptied, whatever is written to it meanwhile.
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { findTarget, route } from "../../generator/commands/fleet/route.js";
import { DAY } from "../../runtime/core/time.js";
import { memoryStore } from "../../runtime/store/memory.js";
import { call, catalogOf, flaky, toolboxOf, toolEntry } from "./fixture.js";

const START = Date.UTC(2030, 0, 1);
beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"], now: START }));
afterEach(() => vi.useRealTimers());

const catalog = catalogOf({ tools: [toolEntry("search", 3)] });
const storeTiming = { flushIntervalMs: 0, pollIntervalMs: 0 };
const ROWS = {
  kill: { killed: "temporary" },
  revive: { killed: null },
  reset: {},
  retire: { status: "retired" },
};

class World {
  time = START;
  readonly wire = flaky(this.emptyStore());
  readonly store = this.wire.store;

  emptyStore() {
    return { ...memoryStore(), now: async () => ++this.time };
  }

  empty = () => void (this.wire.inner = this.emptyStore());

  async start() {
    const toolbox = toolboxOf({ store: this.store, storeTiming }, catalog);
    await toolbox.flush();
    return toolbox;
  }

  async route(version, action, skew = 0, row = ROWS[action]) {
    vi.setSystemTime(this.time + skew);
    const target = findTarget(catalog, `search@${version}`);
    const request = { ...target, row, reset: action === "reset", by: "oncall" };
    const { changes } = await route(catalog, this.store, request);
    vi.setSystemTime(this.time);
    return changes.length > 0;
  }

  /** As the first release writes: by its own clock, and keeping ten changes of each version. */
  async releasedRoute(version, action, skew = 0, revision?: number) {
    const stored = await this.store.readRouting();
    const { table = {}, history = [] } = JSON.parse(stored.text || "{}");
    const rows = (table.search ??= {});
    const before = rows[version];
    if (action === "reset") delete rows[version];
    else rows[version] = { ...before, ...ROWS[action] };
    if (JSON.stringify(before) === JSON.stringify(rows[version])) return false;
    const now = ++this.time + skew;
    const isLift = action === "reset" || action === "revive";
    const to = isLift ? (before?.killed ? { killed: null } : {}) : ROWS[action];
    const at = new Date(now).toISOString();
    history.push({ tool: "search", schema_version: version, from: {}, to, by: "oncall", at });
    const kept = [1, 2, 3].flatMap((n) => history.filter((c) => c.schema_version === n).slice(-10));
    const text = JSON.stringify({ table, history: kept });
    revision ??= Math.max(stored.revision + 1, now);
    return this.store.writeRouting({ revision, text }, stored.revision);
  }
}

const isKilled = async (toolbox, version) =>
  (await toolbox.dispatch(call(`search_v${version}`))).error === "schema_version_killed";

test.each([
  ["below", -1],
  ["equal to", 0],
  ["above", 1],
])("a kill outlives a route to the emptied store, its revision %s the old", async (_, step) => {
  const world = new World();
  await world.route(1, "kill");
  const toolbox = await world.start();
  const { revision } = await world.store.readRouting();
  world.empty();
  await world.releasedRoute(2, "kill", 0, revision + step);
  await toolbox.flush();
  for (const each of [toolbox, await world.start()]) {
    expect([await isKilled(each, 1), await isKilled(each, 2)]).toEqual([true, true]);
  }
  expect((await world.store.readRouting()).revision).toBeGreaterThan(revision);
});

test("the last process to hold a kill puts it back as it closes", async () => {
  const world = new World();
  await world.route(1, "kill");
  const toolbox = await world.start();
  world.empty();
  await toolbox.close();
  expect(await isKilled(await world.start(), 1)).toBe(true);
});

test("a process that starts on an emptied store serves until another has put the kill back", async () => {
  const world = new World();
  await world.route(1, "kill");
  const old = await world.start();
  world.empty();
  const fresh = await world.start();
  expect(await isKilled(fresh, 1)).toBe(false);
  await old.flush();
  await fresh.flush();
  expect(await isKilled(fresh, 1)).toBe(true);
});

test.each(["revive", "reset"])("a %s holds for a process that missed 30 changes", async (lift) => {
  const world = new World();
  await world.route(1, "kill");
  const stale = await world.start();
  await world.route(1, lift);
  for (let n = 0; n < 30; n++) await world.route(1, "", 0, { migration_url: `page ${n}` });
  await stale.flush();
  expect(await isKilled(stale, 1)).toBe(false);
});

test("a table with a bad row has not been read, however often it is polled", async () => {
  const { store } = new World();
  const text = JSON.stringify({ table: { search: { 1: { killed: "yes" } } }, history: [] });
  await store.writeRouting({ revision: 1, text }, 0);
  const toolbox = toolboxOf({ store, storeTiming: { ...storeTiming, waitMs: 20 } }, catalog);
  await toolbox.flush();
  await toolbox.flush();
  expect((await toolbox.dispatch(call("search_v1"))).error).toBe("routing_unavailable");
  await toolbox.close();
});

test("a read that never answers does not stop later ones", async () => {
  vi.useRealTimers();
  vi.useFakeTimers({ now: START });
  const world = new World();
  await world.route(1, "kill");
  world.wire.state = "hanging";
  const toolbox = toolboxOf({ store: world.store }, catalog);
  await vi.advanceTimersByTimeAsync(1000);
  world.wire.state = "up";
  await vi.advanceTimersByTimeAsync(11_000);
  expect(await isKilled(toolbox, 1)).toBe(true);
});

test.each([
  ["this release's", false],
  ["both releases'", true],
])("the last kill or lift that any process read holds, under %s routes", async (_, isMixed) => {
  const routing = fc.record({
    version: fc.constantFrom(1, 2),
    action: fc.constantFrom("kill", "kill", "revive", "reset", "retire"),
    skew: fc.constantFrom(0, 15 * DAY, -15 * DAY),
    isReleased: isMixed ? fc.boolean() : fc.constant(false),
  });
  const step = fc.oneof(routing, routing, fc.nat(2), fc.nat(2), fc.constant("empty"));
  const script = fc.array(step, { maxLength: 40, size: "max" });
  const property = fc.asyncProperty(script, async (steps) => {
    const world = new World();
    const processes = [await world.start(), await world.start(), await world.start()];
    // By version: what was ordered and is only in the store so far, and what some process has read.
    let unread = {};
    const expected = { 1: false, 2: false };
    let empties = 0;
    for (const next of [...steps, 0, 1, 2, 0, 1, 2]) {
      if (next === "empty") {
        world.empty();
        unread = {};
        empties++;
      } else if (typeof next === "number") {
        await processes[next].flush();
        Object.assign(expected, unread);
      } else {
        const { version, action, skew, isReleased } = next;
        const { table } = JSON.parse((await world.store.readRouting()).text || "{}");
        const isWritten = await world[isReleased ? "releasedRoute" : "route"](
          version,
          action,
          skew,
        );
        // The first release's reset records a lift only if the store held the kill.
        const isBlind = isReleased && action === "reset" && !table?.search?.[version]?.killed;
        if (isWritten && action !== "retire" && !isBlind) unread[version] = action === "kill";
      }
    }
    for (const version of [1, 2]) {
      const found = [];
      for (const each of [...processes, await world.start()])
        found.push(await isKilled(each, version));
      expect(new Set(found).size).toBe(1);
      // Changes with no common clock, restored to a store emptied twice, have no order: the kill wins.
      if (expected[version] || !isMixed || empties < 2) expect(found[0]).toBe(expected[version]);
    }
    const { revision } = await world.store.readRouting();
    for (const each of processes) await each.flush();
    expect((await world.store.readRouting()).revision).toBe(revision);
  });
  await fc.assert(property, { seed: 12, numRuns: 150 });
});
