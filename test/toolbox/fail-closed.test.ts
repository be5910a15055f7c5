import { getEventListeners } from "node:events";
import { inspect } from "node:util";
import { afterEach, describe, expect, test, vi } from "vitest";
import { routingFile } from "../../runtime/integrations/file.js";
import { memoryStore } from "../../runtime/store/memory.js";
import { call, catalogOf, flaky, signalsIn, toolboxOf } from "../store/fixture.js";
import { Scratch } from "../support/scratch.js";

afterEach(() => vi.useRealTimers());

const KILL = { search: { 1: { killed: "temporary" } } };
const storeTiming = { flushIntervalMs: 0, pollIntervalMs: 0, waitMs: 20 };
const stored = (revision, table) => ({ revision, text: JSON.stringify({ table, history: [] }) });
const codeOf = async (toolbox, name = "search_v1") =>
  (await toolbox.dispatch(call(name))).error ?? "ok";
const never = () => new Promise(() => {});

/** Each gives options whose source cannot be read, and what mends it so that it holds `KILL`. */
const OUTAGES = {
  async "a store that is down"() {
    const wire = flaky(memoryStore());
    await wire.store.writeRouting(stored(1, KILL), 0);
    wire.state = "down";
    return { options: { store: wire.store }, mend: () => (wire.state = "up") };
  },
  async "a store with an invalid table"() {
    const store = memoryStore();
    await store.writeRouting(stored(1, { search: { 1: { killed: "yes" } } }), 0);
    return { options: { store }, mend: () => store.writeRouting(stored(2, KILL), 1) };
  },
  "a source that throws"() {
    const load = vi.fn().mockRejectedValue(new Error("down"));
    return { options: { routing: { load, ttlMs: 1e9 } }, mend: () => load.mockResolvedValue(KILL) };
  },
  "a source that gives nothing"() {
    const load = vi.fn();
    return { options: { routing: { load, ttlMs: 1e9 } }, mend: () => load.mockResolvedValue(KILL) };
  },
  "a missing file": () => fileHolding(undefined),
  "a file with a trailing comma": () => fileHolding('{ "search": {}, }'),
};

function fileHolding(text) {
  const folder = new Scratch(text === undefined ? {} : { "live.json": text });
  const routing = routingFile(folder.path("live.json"), { ttlMs: 1e9 });
  return { options: { routing }, mend: () => folder.write("live.json", JSON.stringify(KILL)) };
}

describe("a process that has never read its routing", () => {
  test.each(Object.entries(OUTAGES))(
    "%s: it serves nothing until that is mended",
    async (_, outage) => {
      const checkpoint = (await toolboxOf().start()).checkpoint();
      const { options, mend } = await outage();
      const toolbox = toolboxOf({ ...options, storeTiming });
      const listener = vi.fn();
      toolbox.onRoutingChange(listener);
      const error = "routing_unavailable";
      expect(await toolbox.dispatch(call("search_v1"))).toMatchObject({
        error,
        http_status: 503,
        retryable: true,
      });
      expect(toolbox.prepare(call("search_v1")).error).toBe(error);
      const { start, list, resume } = toolbox;
      for (const attempt of [
        start,
        list,
        () => resume(checkpoint),
        () => resume(checkpoint.bundle_id),
      ])
        await expect(attempt()).rejects.toMatchObject({ code: error });
      expect(await toolbox.ready()).toBe(false);

      await mend();
      await vi.waitUntil(toolbox.ready, { timeout: 10_000 });
      expect([await codeOf(toolbox), await codeOf(toolbox, "search_v2")]).toEqual([
        "schema_version_killed",
        "ok",
      ]);
      expect(listener).toHaveBeenCalled();
      await toolbox.close();
    },
  );

  test.each(Object.entries(OUTAGES))(
    "%s: it can be told to serve the committed table",
    async (_, outage) => {
      const { options } = await outage();
      const toolbox = toolboxOf({
        ...options,
        storeTiming,
        whenRoutingUnavailable: "serve-committed",
      });
      expect([await codeOf(toolbox), await toolbox.ready()]).toEqual(["ok", true]);
      await toolbox.close();
    },
  );

  test("waiting calls share their tries, and are served as soon as one succeeds", async () => {
    vi.useFakeTimers();
    const load = vi.fn().mockRejectedValue(new Error("down"));
    const toolbox = toolboxOf({ routing: { load } });
    const answers = Array.from({ length: 50 }, () => codeOf(toolbox));
    await vi.advanceTimersByTimeAsync(1000);
    expect(load.mock.calls.length).toBeLessThan(12);
    load.mockResolvedValue({});
    const closed = toolbox.close();
    await vi.advanceTimersByTimeAsync(200);
    expect(new Set(await Promise.all(answers))).toEqual(new Set(["ok"]));
    await closed;
    expect(vi.getTimerCount()).toBe(0);
  });

  test("a call tries again after the host has dropped every timer and request", async () => {
    vi.useFakeTimers();
    const load = vi.fn().mockImplementationOnce(never).mockReturnValue(KILL);
    const toolbox = toolboxOf({ routing: { load } });
    void codeOf(toolbox);
    vi.clearAllTimers();
    await vi.advanceTimersByTimeAsync(60_000);
    expect(await codeOf(toolbox)).toBe("schema_version_killed");
  });

  test("both sources must be read, and listeners hear of a first table that is empty", async () => {
    const load = vi.fn().mockRejectedValue(new Error("down"));
    const toolbox = toolboxOf({ store: memoryStore(), routing: { load }, storeTiming });
    const listener = vi.fn();
    toolbox.onRoutingChange(listener);
    await toolbox.flush();
    await expect(toolbox.list()).rejects.toThrow("from the routing option's source, so");
    load.mockReturnValue({});
    await vi.waitUntil(toolbox.ready, { timeout: 10_000 });
    expect(listener).toHaveBeenCalledOnce();
    await toolbox.close();
  });

  test("a misspelt option is refused", () => {
    expect(() => toolboxOf({ whenRoutingUnavailable: "serve" })).toThrow("serve-committed");
  });
});

test("a source lifts a kill only by giving a table without it", async () => {
  vi.useFakeTimers();
  const load = vi.fn().mockReturnValue(KILL);
  const toolbox = toolboxOf({ routing: { load, ttlMs: 100 } });
  await toolbox.ready();
  for (const nothing of [undefined, null, "", [], new Map()]) {
    load.mockClear().mockReturnValue(nothing);
    await vi.advanceTimersByTimeAsync(100);
    expect(load).toHaveBeenCalled();
    expect([await codeOf(toolbox), await toolbox.ready()]).toEqual(["schema_version_killed", true]);
  }
  load.mockReturnValue({});
  await vi.advanceTimersByTimeAsync(100);
  expect(await codeOf(toolbox)).toBe("ok");
});

describe("a row that names nothing", () => {
  const misses = [
    [{ search_v2: { 2: { killed: "temporary" } } }, 'Did you mean "search"?'],
    [{ Search: { 2: { status: "rejecting" } } }, 'Did you mean "search"?'],
    [{ search: { 3: { killed: "temporary" } } }, "search has no v3"],
  ];

  test.each(misses)(
    "%j is refused by setRouting, in a fixed table and by gen",
    async (table, message) => {
      const toolbox = toolboxOf();
      toolbox.setRouting(KILL);
      expect(() => toolbox.setRouting(table)).toThrow(message);
      expect(await codeOf(toolbox)).toBe("schema_version_killed");
      expect(() => toolboxOf({ routing: table })).toThrow(message);
      expect(await genWith(JSON.stringify(table))).toContain(message);
    },
  );

  test("gen refuses a tool that is named twice", async () => {
    const text = '{ "search": { "1": { "killed": "permanent" } }, "search": { "2": {} } }';
    expect(await genWith(text)).toContain('"search" is given twice');
  });

  async function genWith(text) {
    const project = new Scratch({ "definitions/routing.json": text });
    const version = (words) => `{ description: "${words}", input: Type.Object({}) }`;
    project.tool("search", `versions: { 1: ${version("Old.")}, 2: ${version("New.")} }`);
    const { code, output } = await project.cli("gen");
    expect(code).not.toBe(0);
    expect(project.exists("generated/catalog.ts")).toBe(false);
    return output;
  }
});

test("a committed own handler must exist, while its version can be served", () => {
  const catalog = (row?) => catalogOf({ routing: { search: { 1: { handler: "own", ...row } } } });
  for (const row of [{}, { killed: "temporary" }, { status: "shadow" }])
    expect(() => toolboxOf({}, catalog(row))).toThrow('versionHandlers["search"][1]');
  expect(() => toolboxOf({ versionHandlers: { search: { 1() {} } } }, catalog())).not.toThrow();
  expect(() => toolboxOf({}, catalog({ status: "rejecting" }))).not.toThrow();
});

describe("work that ignores its aborted signal", () => {
  test("is counted from its start, and holds up neither dispatch, drain nor close", async () => {
    const store = memoryStore();
    const toolbox = toolboxOf({ store, handlers: { search: never } });
    await toolbox.ready();
    const controller = new AbortController();
    const { signal } = controller;
    const answers = Array.from({ length: 20 }, () =>
      toolbox.dispatch(call("search_v1"), { signal }),
    );
    await toolbox.flush();
    expect((await signalsIn(store, 1)).calls).toBe(20);
    expect(getEventListeners(signal, "abort")).toHaveLength(1);
    const settled = Promise.all([toolbox.drain(), toolbox.close()]);
    controller.abort();
    for (const answer of await Promise.all(answers))
      expect(answer).toMatchObject({ error: "tool_error", retryable: false });
    await settled;
  });

  test.each([
    ["a handler", { handlers: { search: never } }, "search_v2"],
    ["authorize", { authorize: never }, "search_v2"],
    ["another tool", {}, "other"],
  ])("does not hold up respond: %s", async (_, options, name) => {
    const run = await toolboxOf(options).start();
    const controller = new AbortController();
    const replies = run.respond(call(name), { signal: controller.signal, otherTools: never });
    controller.abort();
    expect(await replies).toMatchObject([{ isError: true }]);
  });

  test("a result that comes as the signal aborts is still returned", async () => {
    const controller = new AbortController();
    const search = async () => (controller.abort(), "done");
    const toolbox = toolboxOf({ handlers: { search } });
    const answer = await toolbox.dispatch(call("search_v1"), { signal: controller.signal });
    expect(answer.result).toBe("done");
  });
});

test("an isError result reaches the model, and no call or shadow event", async () => {
  const search = () => ({ isError: true, content: [{ type: "text", text: "secret" }] });
  const events = [];
  const toolbox = toolboxOf({
    handlers: { search },
    shadowHandlers: { search },
    routing: { search: { 2: { status: "shadow" } } },
    onEvent: (event) => void events.push(event),
  });
  expect((await toolbox.dispatch(call("search_v1"))).message).toBe("secret");
  await vi.waitUntil(() => events.length === 2);
  expect(events.map(({ error }) => error)).toEqual(["tool_error", "tool_error"]);
  expect(inspect(events, { depth: null })).not.toContain("secret");
});
