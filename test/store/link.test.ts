import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { observe } from "../../runtime/operations/fleet/observations.js";
import { memoryStore } from "../../runtime/store/memory.js";
import { DAY, HOUR } from "../../runtime/core/time.js";
import { repository, run } from "../support/scratch.js";
import { call, flaky, signalsIn, toolboxOf } from "./fixture.js";

afterEach(() => vi.useRealTimers());

const manual = { flushIntervalMs: 0, pollIntervalMs: 0 };
const killed = { search: { 1: { killed: "temporary" } } };
const routing = (revision: number, table: object) => ({
  revision,
  text: JSON.stringify({ table, history: [] }),
});

test("the default store starts no timer, and still resumes a bundle by id", async () => {
  vi.useFakeTimers();
  const toolbox = toolboxOf();
  const started = await toolbox.start({ pins: { search: 1 } });
  await started.dispatch(call("search_v1"));
  expect((await toolbox.resume(started.bundleId)).pins).toEqual({ search: 1 });
  expect(vi.getTimerCount()).toBe(0);
});

test("a new process obeys the live table from its first call", async () => {
  const store = memoryStore();
  await store.writeRouting(routing(1, killed), 0);
  const toolbox = toolboxOf({ store });
  expect(await toolbox.dispatch(call("search_v1"))).toMatchObject({
    error: "schema_version_killed",
  });
  await toolbox.close();
});

test("a store that never answers delays the first call only until the limit", async () => {
  const wire = flaky(memoryStore());
  wire.state = "hanging";
  const toolbox = toolboxOf({ store: wire.store, storeTiming: { ...manual, waitMs: 20 } });
  expect(await toolbox.dispatch(call("search_v1"))).toMatchObject({ error: "routing_unavailable" });
});

test("while every request times out, there are pauses in which a process can exit", async () => {
  vi.useFakeTimers();
  let open = 0;
  let timeLimit: Promise<never>;
  // As on one Redis connection, whose time limit ends all of its commands.
  const request = () => {
    if (open++ === 0) timeLimit = new Promise((_, reject) => setTimeout(reject, 5000));
    return timeLimit.finally(() => open--);
  };
  const store = { ...memoryStore(), readRouting: request, write: request };
  toolboxOf({ store, storeTiming: { flushIntervalMs: 1000 } });
  await vi.waitFor(() => expect(open).toBe(2));
  await vi.advanceTimersByTimeAsync(20_000);
  const seen: number[] = [];
  for (let ms = 0; ms < 20_000; ms += 100) {
    await vi.advanceTimersByTimeAsync(100);
    seen.push(open);
  }
  expect([Math.min(...seen), Math.max(...seen)]).toEqual([0, 2]);
});

test("no count is lost or doubled, whichever requests and replies are lost", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const state = fc.constantFrom("up", "down", "down", "losing-replies");
  const steps = fc.array(fc.tuple(state, fc.nat(4), fc.nat(3)), { maxLength: 30 });
  const property = fc.asyncProperty(steps, async (script) => {
    const wire = flaky(memoryStore());
    const toolbox = toolboxOf({ store: wire.store, storeTiming: manual });
    await toolbox.ready();
    let sent = 0;
    for (const [next, calls, hours] of script) {
      wire.state = next;
      vi.setSystemTime(Date.now() + hours * HOUR);
      for (let n = 0; n < calls; n++, sent++) await toolbox.dispatch(call("search_v1"));
      expect(await toolbox.flush()).toBe(next === "up");
    }
    wire.state = "up";
    await toolbox.close();
    expect((await signalsIn(wire.inner)).calls).toBe(sent);
    expect((await observe(wire.inner)).dataLostAt).toBe(0);
  });
  await fc.assert(property, { seed: 6, numRuns: 60 });
});

test("a long outage is reported once, and its counts arrive in a bounded number of buckets", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const wire = flaky(memoryStore());
  const events: string[] = [];
  const onEvent = (event) => event.operation === "flush" && events.push(event.type);
  const toolbox = toolboxOf({ store: wire.store, storeTiming: manual, onEvent });
  await toolbox.flush();
  wire.state = "down";
  for (let hour = 0; hour < 120; hour++) {
    vi.setSystemTime(Date.now() + HOUR);
    await toolbox.dispatch(call("search_v1"));
    await toolbox.flush();
  }
  wire.state = "up";
  await toolbox.flush();
  expect(events).toEqual(["store_failed", "store_recovered"]);
  expect((await signalsIn(wire.inner)).calls).toBe(120);
  expect((await wire.inner.readCounts(0)).length).toBeLessThan(50);
});

test("a store that lost its data is told so, and gets its routing and bundles back", async () => {
  const wire = flaky(memoryStore());
  await wire.store.writeRouting(routing(5, killed), 0);
  const onEvent = vi.fn();
  const toolbox = toolboxOf({ store: wire.store, storeTiming: manual, onEvent });
  const started = await toolbox.start({ pins: { search: 2 } });
  wire.inner = memoryStore();
  await toolbox.flush();
  await started.dispatch(call("search_v2"));
  await toolbox.flush();
  expect(onEvent).toHaveBeenCalledWith({ type: "store_data_lost" });
  expect(await toolbox.dispatch(call("search_v1"))).toMatchObject({
    error: "schema_version_killed",
  });
  expect(await wire.inner.readRouting()).toEqual(routing(6, killed));
  expect(await wire.inner.readEntry("bundle", started.bundleId)).toBeDefined();
});

test.each([
  ["a bad row", routing(2, { search: { 1: { status: "gone" } } })],
  ["damaged text", { revision: 2, text: "{" }],
])("%s leaves the last good table in force, with one event", async (_, bad) => {
  const store = memoryStore();
  await store.writeRouting(routing(1, killed), 0);
  const onEvent = vi.fn();
  const toolbox = toolboxOf({ store, storeTiming: manual, onEvent });
  await toolbox.flush();
  onEvent.mockClear();
  await store.writeRouting(bad, 1);
  await toolbox.flush();
  await toolbox.flush();
  expect(onEvent).toHaveBeenCalledOnce();
  expect(await toolbox.dispatch(call("search_v1"))).toMatchObject({
    error: "schema_version_killed",
  });
});

test("the first call after a quiet hour is sent at once, and later ones wait", async () => {
  const store = memoryStore();
  const toolbox = toolboxOf({ store, storeTiming: { flushIntervalMs: HOUR } });
  await toolbox.dispatch(call("search_v1"));
  await expect.poll(async () => (await signalsIn(store)).calls).toBe(1);
  await toolbox.dispatch(call("search_v1"));
  await new Promise((resolve) => setTimeout(resolve, 20));
  expect((await signalsIn(store)).calls).toBe(1);
  await toolbox.close();
  expect((await signalsIn(store)).calls).toBe(2);
});

test("signals: corrections and retries are those of the same run", async () => {
  const store = memoryStore();
  const toolbox = toolboxOf({ store, storeTiming: manual });
  const start = () => toolbox.start({ pins: { search: 1 } });
  const [learns, givesUp] = [await start(), await start()];
  for (const q of [1, 2, "cats", "dogs"]) await learns.dispatch(call("search_v1", q));
  for (const q of [1, 2]) await givesUp.dispatch(call("search_v1", q));
  await toolbox.dispatch(call("search_v1", 1));
  toolbox.setRouting(killed);
  for (const each of [learns, learns, learns, givesUp]) await each.dispatch(call("search_v1"));
  await toolbox.flush();
  expect(await signalsIn(store, 1)).toEqual({
    calls: 11,
    errors: { schema_mismatch: 5, schema_version_killed: 4 },
    mismatch_rate: 5 / 11,
    corrected_share: 0.5,
    migration_failures: 0,
    killed_retries: 2,
  });
});

test("invented names and agents cannot grow the counters, and no argument is stored", async () => {
  const store = memoryStore();
  const write = vi.spyOn(store, "write");
  const toolbox = toolboxOf({ store, storeTiming: manual });
  for (let n = 3; n < 503; n++) {
    await toolbox.dispatch(call(`invented${n}`));
    await toolbox.dispatch(call(`search_v${n}`));
    await toolbox.dispatch({ ...call("search"), schema_version: n });
    await toolbox.dispatch(call("search_v1", "a secret"), { agent: `user${n}` });
  }
  await toolbox.flush();
  expect((await signalsIn(store)).calls).toBe(2000);
  expect((await store.readCounts(0)).length).toBeLessThan(220);
  expect(JSON.stringify(write.mock.calls)).not.toMatch(/invented|a secret|found/);
});

test("a lease is renewed by use, ended by any process, and lapses by itself", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const store = memoryStore();
  const [first, second] = [1, 2].map(() => toolboxOf({ store, storeTiming: manual }));
  const openAfter = async (days: number) => {
    for (const passed of [0, days * DAY]) {
      vi.setSystemTime(Date.now() + passed);
      await Promise.all([first.flush(), second.flush()]);
    }
    return (await observe(store)).openRuns.get("search@1")?.get("") ?? 0;
  };
  const start = () => first.start({ pins: { search: 1 } });
  const [used, handedOver] = [await start(), await start(), await start()];
  expect(await openAfter(0)).toBe(3);
  await (await second.resume(handedOver.checkpoint())).end();
  expect(await openAfter(10)).toBe(2);
  await used.dispatch(call("search_v1"));
  expect(await openAfter(10)).toBe(1);
  expect(await openAfter(10)).toBe(0);
});

test("runs that found no room while the store was down are still allowed for", async () => {
  const wire = flaky(memoryStore());
  const batches = vi.spyOn(wire.inner, "write");
  const toolbox = toolboxOf({ store: wire.store, storeTiming: manual });
  await toolbox.flush();
  wire.state = "down";
  for (let n = 0; n < 5002; n++) await toolbox.start({ pins: { search: 1 } });
  wire.state = "up";
  await toolbox.flush();
  const marks = batches.mock.calls.flatMap(([batch]) => batch.marks);
  expect(marks.find(({ key }) => key === "unleased_runs")?.at).toBeGreaterThan(
    Date.now() + 13 * DAY,
  );
});

test.each([{ flushIntervalMs: -1 }, { leaseMs: Number.NaN }, { waitMs: "2s" }])(
  "refuses %o",
  (storeTiming) => {
    expect(() => toolboxOf({ storeTiming })).toThrow(/storeTiming\.\w+ must be a number above 0/);
  },
);

test.each(["default", "down"])("memory is flat with the store %s", async (mode) => {
  const script = join(import.meta.dirname, "heap.js");
  const { stdout, stderr } = await run(process.execPath, ["--expose-gc", script, mode], repository);
  expect(stderr).toBe("");
  const { grownBytes, collected } = JSON.parse(stdout);
  expect(grownBytes).toBeLessThan(1_000_000);
  expect(collected).toBe(true);
});
