// A new version is offered once every live process has it.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { readLiveDeploys } from "../../runtime/store/census.js";
import { memoryStore } from "../../runtime/store/memory.js";
import { deployEntry } from "../../runtime/store/records.js";
import { call, catalogOf, flaky, toolboxOf, toolEntry } from "../store/fixture.js";

const open: { close(): Promise<boolean> }[] = [];
beforeEach(() => void vi.useFakeTimers({ toFake: ["Date", "performance"] }));
afterEach(async () => {
  await Promise.all(open.splice(0).map((toolbox) => toolbox.close()));
  vi.restoreAllMocks();
  vi.useRealTimers();
});

/** It promises a report each minute, and so is overdue after 121 s. The tests flush it by hand. */
async function join(store, tools, { catalog = {}, flushIntervalMs = 60_000 } = {}) {
  const events: string[] = [];
  const toolbox = toolboxOf(
    {
      store,
      storeTiming: { flushIntervalMs, pollIntervalMs: 0 },
      onEvent: (event) => event.type === "routing_changed" && events.push(event.source),
    },
    catalogOf({ tools, ...catalog }),
  );
  open.push(toolbox);
  await toolbox.ready();
  await settle();
  await toolbox.flush();
  const offers = async () => (await toolbox.flush(), (await toolbox.list()).pins);
  return { toolbox, events, offers };
}

const settle = () => new Promise((resolve) => setTimeout(resolve, 0));
const search = (newest: number) => [toolEntry("search", newest)];
const pass = (seconds: number) => vi.advanceTimersByTime(seconds * 1000);

function write(store, writer: string, contents) {
  const span = { from: Date.now(), through: Date.now() };
  const batch = { writer, sequence: Date.now(), counts: [], marks: [], entries: [] };
  return store.write({ ...batch, ...span, ...contents });
}

function writerEntry(id: string, deploy?: string) {
  const text = JSON.stringify({ id, through: Date.now(), interval_ms: 60_000, deploy });
  return { kind: "writer", id, text, expiresAt: Infinity };
}

test("it waits for an old process, until that closes, and again in a rollback", async () => {
  const store = memoryStore();
  const old = await join(store, search(1));
  const next = await join(store, search(2));
  const listener = vi.fn();
  next.toolbox.onRoutingChange(listener);
  expect((await next.toolbox.start()).pins).toEqual({ search: 1 });
  expect(await next.toolbox.dispatch(call("search_v1"))).not.toHaveProperty("warnings");
  expect(await next.toolbox.dispatch(call("search_v2"))).toMatchObject({ ok: true });

  await old.toolbox.close();
  expect(await next.offers()).toEqual({ search: 2 });
  expect(await next.toolbox.dispatch(call("search_v1"))).toMatchObject({
    warnings: [{ code: "deprecated" }],
  });
  await join(store, search(1));
  expect(await next.offers()).toEqual({ search: 1 });
  expect(next.events).toEqual(["fleet", "fleet"]);
  expect(listener).toHaveBeenCalledTimes(2);
});

test("a process's very first list already waits", async () => {
  const store = memoryStore();
  await join(store, search(1));
  const toolbox = toolboxOf({ store });
  open.push(toolbox);
  expect((await toolbox.list()).pins).toEqual({ search: 1 });
});

test("explicit pins win, those in agents.ts too", async () => {
  const store = memoryStore();
  await join(store, search(1));
  const { toolbox } = await join(store, search(2), { catalog: { agents: { a: { search: 2 } } } });
  expect((await toolbox.start({ pins: { search: 2 } })).pins).toEqual({ search: 2 });
  expect((await toolbox.start({ agent: "a" })).pins).toEqual({ search: 2 });
});

test("the same number with other content is not the same version", async () => {
  const store = memoryStore();
  const edited = [toolEntry("search", 2), toolEntry("ping", 1)];
  for (const tool of edited) tool.versions.at(-1).compiled.hash = "edited";
  const first = await join(store, [toolEntry("search", 2), toolEntry("ping", 1)]);
  const second = await join(store, edited);
  // They have no version of ping in common, and it must not vanish.
  expect(await first.offers()).toEqual({ search: 1, ping: 1 });
  expect(await second.offers()).toEqual({ search: 1, ping: 1 });
});

test("a new tool waits, and a tool that it replaces is offered meanwhile", async () => {
  const store = memoryStore();
  const old = await join(store, search(1));
  const replaced = toolEntry("search", 1, { replacedBy: { tool: "find", version: 1 } });
  const next = await join(store, [replaced, toolEntry("find", 1), toolEntry("ping", 1)]);
  expect(await next.offers()).toEqual({ search: 1 });
  expect(await next.toolbox.dispatch(call("search_v1"))).not.toHaveProperty("warnings");
  await old.toolbox.close();
  expect(await next.offers()).toEqual({ find: 1, ping: 1 });
});

test("runs get what the old deploy gave them, not an older active version", async () => {
  const store = memoryStore();
  const catalog = { routing: { search: { 1: { status: "active" } } } };
  await join(store, search(2), { catalog });
  expect(await (await join(store, search(3), { catalog })).offers()).toEqual({ search: 2 });
});

test.each([
  { flushIntervalMs: 60_000, seconds: 121 },
  { flushIntervalMs: 0, seconds: 30 },
])("a silent process delays it by $seconds s", async ({ flushIntervalMs, seconds }) => {
  const store = memoryStore();
  await join(store, search(1), { flushIntervalMs });
  const next = await join(store, search(2), { flushIntervalMs });
  pass(seconds);
  expect(await next.offers()).toEqual({ search: 1 });
  pass(1);
  expect(await next.offers()).toEqual({ search: 2 });
});

test("a serverless process that has closed does not delay it", async () => {
  const store = memoryStore();
  const old = await join(store, search(1), { flushIntervalMs: 0 });
  const next = await join(store, search(2));
  await old.toolbox.close();
  expect(await next.offers()).toEqual({ search: 2 });
});

test("a process of the first release counts, by its version numbers", async () => {
  const store = memoryStore();
  const report = (id: string, newest: number) =>
    write(store, id, {
      marks: [{ key: `deploy:${id}`, at: Date.now() }],
      entries: [writerEntry(id), deployEntry(id, { newest: { search: newest } }, Date.now())],
    });
  await report("dead", 1);
  pass(200);
  await report("live", 2);
  pass(100);
  const next = await join(store, search(3));
  expect(await next.offers()).toEqual({ search: 2 });
  expect(await readLiveDeploys(store)).toContainEqual(
    expect.objectContaining({ deploy: { id: "live", newest: { search: 2 } }, processes: 1 }),
  );
  await write(store, "live", { entries: [{ ...writerEntry("live"), text: null }] });
  expect(await next.offers()).toEqual({ search: 3 });
});

test.each(["down", "emptied"])("a store that was %s changes no list", async (fault) => {
  const wire = flaky(memoryStore());
  const old = await join(wire.store, search(1));
  const next = await join(wire.store, search(2));
  const interrupt = async () => {
    if (fault === "emptied") return void (wire.inner = memoryStore());
    wire.state = "down";
    pass(600);
    expect(await next.offers()).toEqual({ search: 1 });
    wire.state = "up";
  };
  await interrupt();
  expect(await next.offers()).toEqual({ search: 1 });
  pass(60);
  expect(await next.offers()).toEqual({ search: 1 });
  await old.toolbox.flush();
  expect(await next.offers()).toEqual({ search: 1 });
  expect(next.events).toEqual([]);

  // This time the old process does not come back.
  await interrupt();
  await next.offers();
  pass(127);
  expect(await next.offers()).toEqual({ search: 2 });
});

test("a damaged record stops nobody from serving", async () => {
  const store = memoryStore();
  await join(store, search(1));
  await write(store, "x", { entries: [{ ...writerEntry("x"), text: "{" }] });
  expect(await (await join(store, search(2))).offers()).toEqual({ search: 1 });
});

test("among 1,000 processes, few polls read more than the shared census", async () => {
  const store = memoryStore();
  const old = await join(store, search(1));
  await old.toolbox.flush();
  const [{ deploy }] = await readLiveDeploys(store);
  const crowd = Array.from({ length: 1000 }, (_, at) => writerEntry(`p${at}`, deploy.id));
  await write(store, "crowd", { entries: crowd });
  const fleet = [];
  for (let count = 0; count < 5; count++) fleet.push(await join(store, search(2)));

  const random = vi.spyOn(Math, "random").mockReturnValue(0.01);
  const scans = vi.spyOn(store, "readEntries");
  pass(2);
  for (const each of fleet) expect(await each.offers()).toEqual({ search: 1 });
  expect(scans).not.toHaveBeenCalled();

  await old.toolbox.close();
  await write(store, "crowd", { entries: crowd.map((entry) => ({ ...entry, text: null })) });
  random.mockReturnValueOnce(0);
  // One process draws the turn. It finds a small fleet, and the others must still hear of that.
  for (const each of fleet) expect(await each.offers()).toEqual({ search: 2 });
});
