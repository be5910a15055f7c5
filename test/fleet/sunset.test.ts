import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { findTarget, route } from "../../generator/commands/fleet/route.js";
import { sunset } from "../../runtime/operations/fleet/sunset.js";
import { memoryStore } from "../../runtime/store/memory.js";
import { DAY, HOUR, MINUTE } from "../../runtime/core/time.js";
import { call, catalogOf, flaky, toolboxOf, toolEntry } from "../store/fixture.js";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2030, 0, 1) }));
afterEach(() => vi.useRealTimers());

/** Processes on one store, which report only when time is made to pass. */
class Fleet {
  readonly running = new Set<ReturnType<typeof toolboxOf>>();

  constructor(
    readonly catalog = catalogOf(),
    readonly store = memoryStore(),
  ) {}

  async deploy(options = {}, catalog = this.catalog) {
    const storeTiming = { flushIntervalMs: MINUTE, pollIntervalMs: 0 };
    const toolbox = toolboxOf({ store: this.store, storeTiming, ...options }, catalog);
    await toolbox.flush();
    this.running.add(toolbox);
    return toolbox;
  }

  kill = (toolbox) => this.running.delete(toolbox);
  stop = (toolbox) => this.kill(toolbox) && toolbox.close();

  async pass(ms: number) {
    for (let left = ms, step = 0; left > 0 || step === 0; left -= step) {
      step = Math.min(left, DAY) || 1;
      for (const toolbox of this.running) await toolbox.flush();
      vi.setSystemTime(Date.now() + step);
    }
    for (const toolbox of this.running) await toolbox.flush();
  }

  route = (target: string, row: object) =>
    route(this.catalog, this.store, {
      ...findTarget(this.catalog, target),
      row,
      reset: false,
      by: "oncall",
    });

  /** By version: where it moved, or the codes of what blocked it. */
  async sunset(options = {}) {
    const { moves, blocked } = await sunset({
      catalog: this.catalog,
      store: this.store,
      apply: true,
      ...options,
    });
    return Object.fromEntries(
      [...moves, ...blocked].map((step) => [
        `${step.tool}@${step.schema_version}`,
        "blockers" in step ? step.blockers.map(({ code }) => code) : step.to,
      ]),
    );
  }

  v1 = async (options = {}) => (await this.sunset(options))["search@1"];
}

async function running(catalog = catalogOf(), store = memoryStore()) {
  const fleet = new Fleet(catalog, store);
  return { fleet, toolbox: await fleet.deploy() };
}

describe("moves", () => {
  test("one step for each idle window, and none without apply", async () => {
    const { fleet } = await running(
      catalogOf({ routing: { search: { 1: { status: "active" } } } }),
    );
    for (const step of ["deprecated", "retired", "rejecting"]) {
      await fleet.pass(30 * DAY);
      expect(await fleet.v1({ apply: false })).toBe(step);
      expect(await fleet.sunset()).toEqual({ "search@1": step });
      expect(await fleet.v1()).toEqual(["recent_change"]);
    }
    await fleet.pass(30 * DAY);
    expect([await fleet.v1(), await fleet.v1()]).toEqual(["ready_to_delete", "ready_to_delete"]);
  });

  test("two controllers at once make one step", async () => {
    const { fleet } = await running();
    await fleet.pass(31 * DAY);
    expect(await Promise.all([fleet.v1(), fleet.v1()])).toEqual(["retired", ["recent_change"]]);
  });

  test("a person's change that lands while the controller decides is kept", async () => {
    const { fleet } = await running();
    await fleet.pass(31 * DAY);
    vi.spyOn(fleet.store, "writeRouting").mockImplementationOnce(async (...args) => {
      await fleet.route("search@1", { status: "active" });
      return fleet.store.writeRouting(...args);
    });
    expect(await fleet.v1()).toEqual(["recent_change"]);
    expect(JSON.parse((await fleet.store.readRouting()).text).table).toEqual({
      search: { 1: { status: "active" } },
    });
  });

  test("a passed deadline must be a window old before deletion", async () => {
    const { fleet } = await running(
      catalogOf({ routing: { search: { 1: { sunset_at: "2030-02-10" } } } }),
    );
    await fleet.pass(41 * DAY);
    expect(await fleet.v1()).toEqual(["recent_change"]);
    await fleet.pass(29 * DAY);
    expect(await fleet.v1()).toBe("ready_to_delete");
  });
});

describe("use blocks a move", () => {
  test("one old call among a million", async () => {
    const { fleet, toolbox } = await running();
    await fleet.pass(20 * DAY);
    const newest = call("search_v2");
    for (let n = 0; n < 1_000_000; n++)
      await toolbox.dispatch(n === 654_321 ? call("search_v1") : newest);
    await fleet.pass(29 * DAY);
    expect(await fleet.v1()).toEqual(["recent_calls"]);
    await fleet.pass(DAY);
    expect(await fleet.v1()).toBe("retired");
  });

  test.each([
    ["to the bare name", {}, call("search")],
    ["with bad arguments", {}, call("search_v1", 7)],
    ["that is refused", { search: { 1: { status: "rejecting" } } }, call("search_v1")],
  ])("a call %s", async (_, routing, sent) => {
    const tools = [toolEntry("search", 2, { unversioned: [1] })];
    const { fleet, toolbox } = await running(catalogOf({ tools, routing }));
    await fleet.pass(31 * DAY);
    await toolbox.dispatch(sent);
    await fleet.pass(MINUTE);
    expect(await fleet.v1()).toEqual(["recent_calls"]);
  });

  test("a sleeping run, until it ends", async () => {
    const { fleet, toolbox } = await running();
    await fleet.pass(25 * DAY);
    const run = await toolbox.start({ pins: { search: 1 } });
    await fleet.pass(10 * DAY);
    expect(await fleet.v1()).toEqual(["open_runs"]);
    await run.end();
    await fleet.pass(MINUTE);
    expect(await fleet.v1()).toBe("retired");
  });

  test("a pinned agent that has not run", async () => {
    const { fleet } = await running(catalogOf({ agents: { yearly: { search: 1 } } }));
    await fleet.pass(31 * DAY);
    expect(await fleet.v1()).toEqual(["agent_pinned"]);
  });

  test.each([
    [{ 2: { status: "shadow" } }, "only_serving_version"],
    [{ 2: { killed: "temporary" } }, "only_serving_version"],
    [{ 1: { status: "active" }, 2: { status: "deprecated" } }, "only_serving_version"],
    [{ 1: { killed: "temporary" } }, "killed"],
  ])("the rows %j", async (rows, code) => {
    const { fleet } = await running(catalogOf({ routing: { search: rows } }));
    await fleet.pass(31 * DAY);
    expect(await fleet.sunset()).toEqual({ "search@1": [code] });
  });

  test("a newer version that is in the checkout but not yet deployed everywhere", async () => {
    const { fleet } = await running();
    const behind = await fleet.deploy({}, catalogOf({ tools: [toolEntry("search", 1)] }));
    await fleet.pass(40 * DAY);
    expect(await fleet.v1()).toEqual(["old_deploy"]);
    await fleet.stop(behind);
    await fleet.pass(30 * DAY);
    expect(await fleet.v1()).toBe("retired");
  });
});

describe("chains", () => {
  test("calls that pass through a version let it reject, but not be deleted", async () => {
    const { fleet, toolbox } = await running(catalogOf({ tools: [toolEntry("search", 3)] }));
    for (const step of ["retired", "rejecting", ["in_chain"]]) {
      await fleet.pass(29 * DAY);
      expect(await toolbox.dispatch(call("search_v1"))).toMatchObject({ ok: true });
      await fleet.pass(DAY);
      expect(await fleet.sunset()).toEqual({ "search@1": ["recent_calls"], "search@2": step });
    }
  });

  const replaced = [
    toolEntry("find", 1, { replacedBy: { tool: "search", version: 1 } }),
    toolEntry("search", 2),
  ];

  test("a replaced tool goes all the way, and holds the version that it enters until it is ready", async () => {
    const { fleet } = await running(catalogOf({ tools: replaced }));
    for (let window = 0; window < 3; window++) {
      await fleet.pass(30 * DAY);
      await fleet.sunset();
    }
    const ready = "ready_to_delete";
    expect(await fleet.sunset()).toEqual({ "find@1": ready, "search@1": ready });
    await fleet.route("find@1", { status: "retired" });
    expect(await fleet.sunset()).toMatchObject({ "search@1": ["in_chain"] });
  });

  test("a replaced tool stays while its replacement serves nothing", async () => {
    const routing = { search: { 1: { status: "shadow" }, 2: { status: "shadow" } } };
    const { fleet } = await running(catalogOf({ tools: replaced, routing }));
    await fleet.pass(31 * DAY);
    expect(await fleet.sunset()).toEqual({ "find@1": ["only_serving_version"] });
  });
});

describe("no data is not zero", () => {
  test("an empty store, and then 7 days of a 30-day window", async () => {
    const fleet = new Fleet();
    expect(await fleet.v1()).toEqual(["short_coverage"]);
    await fleet.deploy();
    await fleet.pass(7 * DAY);
    expect(await fleet.v1()).toEqual(["short_coverage"]);
  });

  test("retention shorter than the window", async () => {
    const { fleet } = await running(catalogOf(), memoryStore({ retentionDays: 7 }));
    await fleet.pass(60 * DAY);
    expect(await fleet.v1()).toEqual(["short_coverage"]);
  });

  test("a long gap starts the window again, at its end or in its middle", async () => {
    const { fleet, toolbox } = await running();
    await fleet.pass(35 * DAY);
    await fleet.stop(toolbox);
    await fleet.pass(2 * HOUR);
    expect(await fleet.v1()).toEqual(["short_coverage"]);
    await fleet.deploy();
    await fleet.pass(29 * DAY);
    expect(await fleet.v1()).toEqual(["short_coverage"]);
    expect(await fleet.v1({ maxGapMs: 3 * HOUR })).toBe("retired");
  });

  test("a restart's short gap is only not counted", async () => {
    const fleet = new Fleet();
    for (let day = 0; day < 30; day++) {
      const toolbox = await fleet.deploy();
      await fleet.pass(DAY - MINUTE);
      await fleet.stop(toolbox);
      await fleet.pass(MINUTE);
    }
    await fleet.deploy();
    expect(await fleet.v1()).toEqual(["short_coverage"]);
    await fleet.pass(30 * MINUTE);
    expect(await fleet.v1()).toBe("retired");
  });

  test("a process that is cut off but still serving", async () => {
    const { fleet } = await running();
    const wire = flaky(fleet.store);
    const cutOff = await fleet.deploy({ store: wire.store });
    await fleet.pass(40 * DAY);
    wire.state = "down";
    await cutOff.dispatch(call("search_v1"));
    await fleet.pass(20 * HOUR);
    expect(await fleet.v1()).toEqual(["silent_processes"]);
    wire.state = "up";
    await fleet.pass(MINUTE);
    expect(await fleet.v1()).toEqual(["recent_calls"]);
  });

  test("after an outage longer than the grace, the first process back does not speak for the rest", async () => {
    const fleet = new Fleet();
    const wires = [flaky(fleet.store), flaky(fleet.store)];
    for (const { store } of wires) await fleet.deploy({ store });
    await fleet.pass(40 * DAY);
    for (const wire of wires) wire.state = "down";
    await fleet.pass(2 * DAY);
    expect(await fleet.v1({ graceMs: DAY })).toEqual(["short_coverage"]);
    wires[0].state = "up";
    await fleet.pass(MINUTE);
    expect(await fleet.v1({ graceMs: DAY })).toEqual(["silent_processes"]);
    wires[1].state = "up";
    await fleet.pass(MINUTE);
    expect(await fleet.v1()).toBe("retired");
  });

  test("a store that lost one batch, as in a failover", async () => {
    const { fleet, toolbox } = await running();
    await fleet.deploy();
    await fleet.pass(40 * DAY);
    vi.spyOn(fleet.store, "write").mockImplementationOnce(async ({ sequence }) => sequence - 1);
    await toolbox.dispatch(call("search_v1"));
    await toolbox.flush();
    await fleet.pass(DAY);
    expect(await fleet.v1()).toEqual(["short_coverage", "unknown_runs"]);
    await fleet.pass(28 * DAY);
    expect(await fleet.v1()).toEqual(["short_coverage"]);
  });

  test("a call that died with its process stays inside the window", async () => {
    const { fleet } = await running();
    const crashing = await fleet.deploy();
    await fleet.pass(40 * DAY);
    fleet.kill(crashing);
    await fleet.pass(30 * DAY);
    expect(await fleet.v1()).toEqual(["silent_processes"]);
    await fleet.pass(HOUR);
    expect(await fleet.v1()).toBe("retired");
  });

  test("constant crashes never shorten the wait; only a shorter grace does, and says so", async () => {
    const { fleet } = await running();
    await fleet.pass(30 * DAY);
    for (let crash = 0; crash < 100; crash++) {
      await fleet.pass(HOUR);
      fleet.kill(await fleet.deploy());
    }
    await fleet.pass(23 * HOUR);
    expect(await fleet.v1()).toEqual(["silent_processes"]);
    expect(await fleet.v1({ graceMs: DAY })).toEqual(["silent_processes"]);
    const { moves } = await sunset({ catalog: fleet.catalog, store: fleet.store, graceMs: HOUR });
    expect(moves[0].evidence).toContain("100 went silent before the grace period");
  });

  test("a call that is served after close is counted", async () => {
    const { fleet } = await running();
    const closed = await fleet.deploy();
    await fleet.pass(40 * DAY);
    await fleet.stop(closed);
    await closed.dispatch(call("search_v1"));
    await fleet.pass(MINUTE);
    expect(await fleet.v1()).toEqual(["recent_calls"]);
  });

  test("serverless instances, which promise no reports, are never silent", async () => {
    const fleet = new Fleet();
    for (let day = 0; day < 31; day++) {
      const instance = await fleet.deploy({
        storeTiming: { flushIntervalMs: 0, pollIntervalMs: 0 },
      });
      await fleet.pass(DAY);
      fleet.kill(instance);
    }
    expect(await fleet.v1()).toBe("retired");
  });
});
