import { describe, expect, test } from "vitest";
import { findTarget, route } from "../../generator/commands/fleet/route.js";
import { memoryStore } from "../../runtime/store/memory.js";
import { call, catalogOf, toolboxOf, toolEntry } from "../store/fixture.js";

async function fleetOf(catalog, options = {}) {
  const store = memoryStore();
  const storeTiming = { flushIntervalMs: 0, pollIntervalMs: 0 };
  const toolbox = toolboxOf({ store, storeTiming, ...options }, catalog);
  await toolbox.flush();
  return {
    change: async (target, row, reset = false) => {
      const request = { ...findTarget(catalog, target), row, reset, by: "oncall" };
      const { warnings } = await route(catalog, store, request);
      await toolbox.flush();
      return warnings;
    },
    errorOf: async (name) => (await toolbox.dispatch(call(name))).error,
  };
}

const killed = { killed: "temporary" };

describe("a kill of a tool that replaced others", () => {
  const catalog = catalogOf({
    tools: [
      toolEntry("look", 1, { replacedBy: { tool: "find", version: 1 } }),
      toolEntry("find", 2, { replacedBy: { tool: "search", version: 1 } }),
      toolEntry("search", 2),
      toolEntry("other", 1),
    ],
  });

  test("names what still reaches the handler, and commands that stop it", async () => {
    const { change, errorOf } = await fleetOf(catalog);
    expect(await change("search@2", killed)).toEqual([]);
    const warnings = await change("search@1", killed);
    expect(warnings).toEqual([
      "search has no version left for new runs.",
      expect.stringContaining("Calls in find@1, find@2 still reach the handler of search"),
      expect.stringContaining("Calls in look@1 still reach the handler of search"),
    ]);
    const errors = () => Promise.all(["look_v1", "find_v1", "find_v2"].map(errorOf));
    expect(await errors()).toEqual([undefined, undefined, undefined]);

    for (const [, target] of warnings.join().matchAll(/toolpin route (\S+) --kill/g))
      await change(target, killed);
    expect(await errors()).toEqual(Array(3).fill("schema_version_killed"));
    expect(await change("search@1-2", killed)).toHaveLength(1);
  });

  test("leaves out versions that refuse calls or have their own handler", async () => {
    const { change } = await fleetOf(catalog);
    await change("look@1", { status: "rejecting" });
    await change("find@1", { handler: "own" });
    expect((await change("search@1-2", killed)).slice(1)).toEqual([
      expect.stringMatching(/^Calls in find@2 still .* toolpin route find@2 --kill/),
    ]);
  });

  test("names a version that only a split sends calls into", async () => {
    const splitting = {
      name: "issues",
      versions: [{ version: 1, next: { branches: [{ tool: "look", version: 1 }] } }],
    };
    const routing = { look: { 1: { status: "rejecting" } } };
    const project = { ...catalog, routing, tools: [...catalog.tools, splitting] };
    const request = { ...findTarget(project, "find@1-2"), row: killed, reset: false, by: "oncall" };
    expect((await route(project, memoryStore(), request)).warnings).toContainEqual(
      expect.stringContaining("Calls in look@1 still reach the adapters of find"),
    );
  });
});

describe("a revival", () => {
  const standing = expect.stringContaining("The store now lifts any kill of search@2");
  const lifted =
    "In 1 process, this lifts a permanent kill of search@2 in the routing option or routing.json.";
  const routing = { search: { 2: { killed: "permanent" } } };

  test("says that it lifts a kill in a process's routing option, and how to undo that", async () => {
    const { change, errorOf } = await fleetOf(catalogOf(), { routing });
    expect(await change("search@2", { killed: null })).toEqual([standing, lifted]);
    expect(await errorOf("search_v2")).toBeUndefined();
    await change("search@2", {}, true);
    expect(await errorOf("search_v2")).toBe("schema_version_killed");
  });

  test("says so too where the store's kill hid that one", async () => {
    const { change } = await fleetOf(catalogOf(), { routing });
    await change("search@2", killed);
    expect(await change("search@2", { killed: null })).toEqual([lifted]);
  });

  test("of the store's kill alone needs no warning", async () => {
    const { change } = await fleetOf(catalogOf());
    await change("search@2", killed);
    expect(await change("search@2", { killed: null })).toEqual([]);
  });
});
