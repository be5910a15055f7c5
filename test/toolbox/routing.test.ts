import { renameSync } from "node:fs";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { routingFile } from "../../runtime/integrations/file.js";
import { gate, generateProject, newTicket, oldTicket, recorded } from "./project.js";

let project;
let createToolbox;
beforeAll(async () => {
  project = await generateProject();
  ({ createToolbox } = await project.load());
});
afterEach(() => vi.useRealTimers());

const open = (options) => recorded(createToolbox, options);
const v1 = (row) => ({ ticket: { 1: row } });
const KILL = v1({ killed: "temporary" });
const codeOf = (promise) =>
  promise.then(
    (outcome) => outcome.error ?? "ok",
    (error) => error.code,
  );

describe("rows", () => {
  test.each([
    [
      { status: "shadow" },
      "unknown_schema_version",
      "pin_refused",
      "pin_refused",
      "bundle_unavailable",
    ],
    [{ status: "active" }, "ok", "ok", "ok", "ok"],
    [{ status: "deprecated" }, "ok", "ok", "ok", "ok"],
    [{ status: "retired" }, "ok", "pin_refused", "ok", "ok"],
    [
      { status: "rejecting" },
      "unknown_schema_version",
      "pin_refused",
      "pin_refused",
      "bundle_expired",
    ],
    [
      { status: "deleted" },
      "unknown_schema_version",
      "pin_refused",
      "pin_refused",
      "bundle_expired",
    ],
    [{ killed: "temporary" }, "schema_version_killed", "ok", "ok", "ok"],
    [{ killed: "permanent" }, "schema_version_killed", "pin_refused", "ok", "ok"],
  ])("%j: a call is %s, a new pin %s, an agent's pin %s, a resume %s", async (row, ...want) => {
    const { toolbox } = open();
    const run = await toolbox.start({ agent: "support" });
    toolbox.setRouting(v1(row));
    expect(await codeOf(toolbox.dispatch(oldTicket))).toBe(want[0]);
    expect([
      await codeOf(run.dispatch(oldTicket)),
      await codeOf(toolbox.start({ pins: { ticket: 1 } })),
      await codeOf(toolbox.start({ agent: "support" })),
      await codeOf(toolbox.resume(run.checkpoint())),
    ]).toEqual(want);
  });

  test("a kill says whether the version may return, and where to go", async () => {
    const { toolbox } = open({ routing: v1({ migration_url: "https://example.com/v2" }) });
    toolbox.setRouting(KILL);
    expect(await toolbox.dispatch(oldTicket)).toMatchObject({
      http_status: 409,
      retryable: true,
      supported_versions: [2],
      migration_url: "https://example.com/v2",
      hint: expect.stringContaining('"ticket_v2"'),
    });
    toolbox.setRouting(v1({ killed: "permanent" }));
    expect(await toolbox.dispatch(oldTicket)).toMatchObject({ http_status: 410, retryable: false });
  });

  test("a kill spares calls that only pass through the version", async () => {
    const { toolbox } = open({ routing: { ticket: { 2: { killed: "permanent" } } } });
    expect(await codeOf(toolbox.dispatch(oldTicket))).toBe("ok");
  });

  test("rows for what this deploy lacks are no fault", async () => {
    const { toolbox } = open({
      routing: { later: { 1: {} }, ticket: { 3: { status: "active" } } },
    });
    expect((await toolbox.list()).pins.ticket).toBe(2);
  });

  test("a source's row that names nothing, which may be another deploy's, is pointed out", async () => {
    const table = { ...KILL, ticket_v2: { 2: { killed: "temporary" } }, order: { 3: {} } };
    const { toolbox, events } = open({ routing: { load: () => table } });
    expect(await toolbox.ready()).toBe(true);
    expect(events[0].unmatched).toEqual([
      { tool: "ticket_v2", version: 2 },
      { tool: "order", version: 3 },
    ]);
    await toolbox.close();
  });

  test("so is one in a fixed table, which is otherwise no event", () => {
    expect(open({ routing: KILL }).events).toEqual([]);
    expect(open({ routing: { tiket: { 2: { status: "shadow" } } } }).events).toEqual([
      { type: "routing_changed", source: "routing", unmatched: [{ tool: "tiket", version: 2 }] },
    ]);
  });

  test("sunset_at bites on time, and only then is the clock read", async () => {
    const deadline = "2031-06-30T00:00:00Z";
    const now = vi.fn(() => Date.parse(deadline) - 1);
    const { toolbox } = open({ now });
    now.mockClear();
    await toolbox.dispatch(oldTicket);
    expect(now).not.toHaveBeenCalled();
    toolbox.setRouting(v1({ sunset_at: deadline }));
    expect((await toolbox.dispatch(oldTicket)).warnings.at(-1).message).toContain(deadline);
    now.mockReturnValue(Date.parse(deadline));
    expect(await codeOf(toolbox.dispatch(oldTicket))).toBe("unknown_schema_version");
  });

  test("subscribers hear of real changes, a sunset with no traffic included", async () => {
    vi.useFakeTimers({ now: Date.parse("2031-01-01") });
    const { toolbox } = open();
    const listener = vi.fn();
    const unsubscribe = toolbox.onRoutingChange(listener);
    toolbox.setRouting(v1({ sunset_at: "2031-06-30" }));
    toolbox.setRouting(v1({ sunset_at: "2031-06-30" }));
    expect(listener).toHaveBeenCalledTimes(1);
    await vi.advanceTimersByTimeAsync(200 * 86_400_000);
    expect(listener).toHaveBeenCalledTimes(2);
    unsubscribe();
    toolbox.setRouting({});
    expect(listener).toHaveBeenCalledTimes(2);
  });

  test("an own handler gets the call unadapted, and is never stood in for", async () => {
    const routing = v1({ handler: "own" });
    const versionHandlers = { ticket: { 1: (args) => ({ id: args.body }) } };
    const served = open({ routing, versionHandlers });
    expect((await served.toolbox.dispatch(oldTicket)).result).toEqual({ id: "Down." });
    const lacking = open({ routing });
    expect(await codeOf(lacking.toolbox.dispatch(oldTicket))).toBe("handler_error");
    expect(lacking.events[0].cause.message).toContain('versionHandlers["ticket"][1]');
    expect([served.seen, lacking.seen]).toEqual([[], []]);
  });
});

describe("a kill under load", () => {
  test("leaves no call half done, and admits none afterwards", async () => {
    const counts = { begun: 0, finished: 0, ok: 0, refused: 0 };
    const ticket = async (_, { calledAs }) => {
      if (calledAs.version === 1) counts.begun++;
      await new Promise((resolve) => setTimeout(resolve, counts.begun % 7));
      if (calledAs.version === 1) counts.finished++;
      return { id: "T1", queue: "it" };
    };
    const { toolbox } = open({ handlers: { ticket } });
    let isOver = false;
    const oldWorker = async () => {
      while ((await toolbox.dispatch(oldTicket)).ok) counts.ok++;
      counts.refused++;
    };
    const newWorker = async () => {
      while (!isOver) expect((await toolbox.dispatch(newTicket)).ok).toBe(true);
    };
    const workers = [...Array.from({ length: 50 }, oldWorker), newWorker(), newWorker()];
    await vi.waitUntil(() => counts.begun > 300, 20_000);

    toolbox.setRouting(KILL);
    const { begun, finished } = counts;
    expect(begun - finished).toBe(50);
    await toolbox.drain();
    expect(counts.finished).toBe(begun);
    isOver = true;
    await Promise.all(workers);
    expect(counts).toEqual({ begun, finished: begun, ok: begun, refused: 50 });
  });

  test("a second drain still waits for calls from before the first", async () => {
    const { open: release, opened } = gate();
    const { toolbox } = open({ handlers: { order: () => opened }, routing: { load: () => ({}) } });
    const call = toolbox.dispatch({ name: "order_v2", arguments: { order_id: "a" } });
    const drained = vi.fn();
    const drains = [toolbox.drain().then(drained), toolbox.drain().then(drained)];
    await new Promise((resolve) => setTimeout(resolve, 10));
    expect(drained).not.toHaveBeenCalled();
    release();
    await Promise.all([call, ...drains, toolbox.close()]);
  });
});

describe("live sources", () => {
  test("a bad table given to setRouting changes nothing", async () => {
    const { toolbox, eventsOf } = open();
    toolbox.setRouting(KILL);
    expect(() => toolbox.setRouting(v1({ status: "gone" }))).toThrow("ticket.1.status");
    expect(await codeOf(toolbox.dispatch(oldTicket))).toBe("schema_version_killed");
    expect(eventsOf("routing_failed")).toMatchObject([{ cause: { code: "invalid_routing" } }]);
  });

  test("load() is read before the first call, then once for each time to live", async () => {
    vi.useFakeTimers();
    const load = vi.fn(async () => KILL);
    const { toolbox, eventsOf } = open({ routing: { load, ttlMs: 1000 } });
    const outcome = () => codeOf(toolbox.dispatch(oldTicket));
    expect([await outcome(), await outcome()]).toEqual(Array(2).fill("schema_version_killed"));
    expect(load).toHaveBeenCalledTimes(1);

    load.mockRejectedValue(new Error("flag service is down"));
    await vi.advanceTimersByTimeAsync(3000);
    load.mockResolvedValue("<html>");
    await vi.advanceTimersByTimeAsync(1000);
    expect(await outcome()).toBe("schema_version_killed");
    expect(eventsOf("routing_failed")).toHaveLength(2);

    load.mockResolvedValue({});
    await vi.advanceTimersByTimeAsync(1000);
    expect(await outcome()).toBe("ok");
    await toolbox.close();
    await vi.advanceTimersByTimeAsync(5000);
    expect(load).toHaveBeenCalledTimes(6);
  });

  test("where timers are frozen, a call starts the reload and does not wait for it", async () => {
    let time = 0;
    const load = vi.fn(() => ({}));
    const { toolbox } = open({ routing: { load, ttlMs: 3_600_000 }, now: () => time });
    await toolbox.dispatch(oldTicket);
    const { open: answer, opened } = gate();
    load.mockReturnValue(opened);
    time += 3_600_000;
    expect(await codeOf(toolbox.dispatch(oldTicket))).toBe("ok");
    answer(KILL);
    await opened;
    expect(await codeOf(toolbox.dispatch(oldTicket))).toBe("schema_version_killed");
    await toolbox.close();
  });

  test("flush waits for the reload, so that a host cannot freeze it half way", async () => {
    let time = 0;
    const load = () => new Promise((resolve) => setTimeout(resolve, 5, time > 0 ? KILL : {}));
    const { toolbox } = open({ routing: { load, ttlMs: 3_600_000 }, now: () => time });
    await toolbox.dispatch(oldTicket);
    time += 3_600_000;
    expect(await codeOf(toolbox.dispatch(oldTicket))).toBe("ok");
    await toolbox.flush();
    expect(await codeOf(toolbox.dispatch(oldTicket))).toBe("schema_version_killed");
    await toolbox.close();
  });

  test("polling goes on after a host has dropped a load and its timers", async () => {
    vi.useFakeTimers();
    const load = vi.fn().mockReturnValueOnce({}).mockReturnValueOnce(gate().opened);
    const { toolbox } = open({ routing: { load: load.mockReturnValue(KILL) } });
    const outcomes = [];
    for (let request = 0; request < 4; request++) {
      outcomes.push(await codeOf(toolbox.dispatch(oldTicket)));
      const later = Date.now() + 60_000;
      vi.clearAllTimers();
      vi.setSystemTime(later);
    }
    expect(outcomes).toEqual(["ok", "ok", "ok", "schema_version_killed"]);
  });

  test("a file that repeats a key is refused, since the first may hold a kill", async () => {
    const load = (text) => {
      project.write("twice.json", text);
      return routingFile(project.path("twice.json")).load(new AbortController().signal);
    };
    const kill = '"ticket": { "1": { "killed": "temporary", "migration_url": "}\\"1\\":" } }';
    await expect(load(`{ ${kill}, "ticket" : {} }`)).rejects.toThrow('"ticket" is given twice');
    const respelt = '{ "ticket": { "1": { "killed": "temporary" }, "\\u0031": {} } }';
    await expect(load(respelt)).rejects.toThrow('"ticket.1" is given twice');
    expect(Object.keys(await load(`{ ${kill}, "order": { "1": {} } }`))).toHaveLength(2);
  });

  test("a load that hangs is given up and, when it answers, does not undo a kill", async () => {
    vi.useFakeTimers();
    const { open: answer, opened } = gate();
    const load = vi.fn().mockReturnValueOnce(opened).mockReturnValue(KILL);
    const { toolbox } = open({ routing: { load } });
    const first = codeOf(toolbox.dispatch(oldTicket));
    await vi.advanceTimersByTimeAsync(16_000);
    expect(await first).toBe("routing_unavailable");
    answer({});
    await opened;
    expect(await codeOf(toolbox.dispatch(oldTicket))).toBe("schema_version_killed");
  });

  test("a file is followed through a replacement and a broken save", async () => {
    project.write("live.json", `\ufeff${JSON.stringify(KILL, null, 2).replaceAll("\n", "\r\n")}`);
    const { toolbox, eventsOf } = open({ routing: routingFile(project.path("live.json")) });
    const outcome = () => codeOf(toolbox.dispatch(oldTicket));
    expect(await outcome()).toBe("schema_version_killed");
    project.write("live.json", "{");
    await vi.waitUntil(() => eventsOf("routing_failed").length > 0, 20_000);
    expect(eventsOf("routing_failed")[0].cause.message).toContain("live.json is not JSON");
    expect(await outcome()).toBe("schema_version_killed");
    project.write("next.json", "{}");
    renameSync(project.path("next.json"), project.path("live.json"));
    await vi.waitUntil(async () => (await outcome()) === "ok", 20_000);
    await toolbox.close();
  });
});

describe("shadowing", () => {
  const routing = { ticket: { 1: { status: "active" }, 2: { status: "shadow" } } };
  const shadowed = (ticket, options) => open({ routing, shadowHandlers: { ticket }, ...options });

  test.each([
    [() => ({ queue: "other", id: "T1" }), { outcome: "ok", agreed: true }],
    [() => ({ id: "T2", queue: "it" }), { outcome: "ok", agreed: false }],
    [() => ({}), { outcome: "failed", agreed: false, error: "result_invalid" }],
    [() => JSON.parse("{"), { outcome: "failed", agreed: false, cause: expect.any(SyntaxError) }],
  ])("the outcome is an event, and never the answer (%#)", async (handler, want) => {
    const { toolbox, seen, eventsOf } = shadowed(handler);
    const { result } = await toolbox.dispatch({ ...oldTicket, id: "c1" });
    expect(result).toEqual({ id: "T1" });
    result.id = "changed by the caller";
    await vi.waitUntil(() => eventsOf("shadow").length > 0);
    expect(eventsOf("shadow")).toMatchObject([{ id: "c1", shadow: { version: 2 }, ...want }]);
    expect(seen).toHaveLength(1);
  });

  test("the copy is upgraded from what was sent, after the live answer", async () => {
    const shadow = vi.fn();
    const spoil = (args) => ({ id: (args.body = "spoilt") });
    const { toolbox } = shadowed(shadow, { versionHandlers: { ticket: { 1: spoil } } });
    toolbox.setRouting(v1({ handler: "own" }));
    await toolbox.dispatch(oldTicket);
    expect(shadow).not.toHaveBeenCalled();
    await vi.waitUntil(() => shadow.mock.calls.length > 0);
    expect(shadow.mock.calls[0][0]).toEqual({ title: "VPN", details: "Down.", priority: "medium" });
  });

  test("stuck copies are bounded, and stop once the version is active", async () => {
    vi.useFakeTimers();
    const shadow = vi.fn(() => gate().opened);
    const { toolbox, eventsOf } = shadowed(shadow, { shadowLimits: { concurrency: 2 } });
    for (let call = 0; call < 3; call++) await toolbox.dispatch(oldTicket);
    await toolbox.drain();
    await vi.advanceTimersByTimeAsync(31_000);
    toolbox.setRouting({ ticket: { 2: { status: "active" } } });
    await toolbox.dispatch(oldTicket);
    expect(eventsOf("shadow").map(({ outcome }) => outcome)).toEqual([
      "skipped",
      "timed_out",
      "timed_out",
    ]);
    expect(shadow.mock.calls.map(([, call]) => call.signal.aborted)).toEqual([true, true]);
  });
});
