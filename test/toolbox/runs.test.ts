import { beforeAll, describe, expect, test } from "vitest";
import { memoryStore } from "../../runtime/store/memory.js";
import { generateProject, newTicket, oldTicket, recorded } from "./project.js";

let createToolbox;
beforeAll(async () => ({ createToolbox } = await (await generateProject()).load()));
const open = (options) => recorded(createToolbox, options);
const stored = (value) => JSON.parse(JSON.stringify(value));

describe("starting", () => {
  test.each([
    ["suffix", ["search_v2", "ticket_v1"], {}],
    ["tagged", ["search", "ticket"], { schema_version: 2 }],
    ["plain", ["search", "ticket"], {}],
    ["major", ["search_v1", "ticket_v1"], {}],
  ])("under %s the model sees %j, and is answered in its pin", async (scheme, names, tag) => {
    const run = await open().toolbox.start({ agent: "support", scheme });
    expect(run.tools.map((tool) => tool.name)).toEqual(names);
    expect(run.names).toEqual({ search: names[0], ticket: names[1] });
    expect(await run.dispatch({ name: names[0], arguments: { q: "a", ...tag } })).toMatchObject({
      schema_version: 2,
      result: { query: "a", limit: 10 },
    });
  });

  test.each([
    ["suffix", newTicket],
    ["suffix", { ...oldTicket, schema_version: 2 }],
    ["plain", { ...newTicket, name: "ticket", schema_version: 2 }],
    ["plain", newTicket],
    ["tagged", { name: "ticket", arguments: { ...newTicket.arguments, schema_version: 2 } }],
  ])("under %s, a pin on v1 refuses %j", async (scheme, call) => {
    const { toolbox, seen } = open();
    const result = await (await toolbox.start({ agent: "support", scheme })).dispatch(call);
    expect(result).toMatchObject({ error: "unknown_schema_version", supported_versions: [1] });
    expect(result.hint).toContain("v1");
    expect(seen).toEqual([]);
  });

  test("pins are the whole tool set, and a handoff gets the same bundle", async () => {
    const { toolbox } = open();
    const run = await toolbox.start({ agent: "support" });
    const handoff = await toolbox.start({ agent: "helper", pins: { ticket: 1, search: 2 } });
    expect(handoff.bundleId).toBe(run.bundleId);
    expect(handoff.id).not.toBe(run.id);
    const subset = await toolbox.start({ pins: { search: run.pins.search } });
    expect(await subset.dispatch(oldTicket)).toMatchObject({ error: "unknown_tool" });
  });

  test("pins do not move when the default does", async () => {
    const { toolbox } = open({ routing: { ticket: { 2: { status: "shadow" } } } });
    const run = await toolbox.start({ scheme: "plain" });
    toolbox.setRouting({ ticket: { 2: { status: "active" }, 1: { status: "retired" } } });
    expect(await run.dispatch({ ...oldTicket, name: "ticket" })).toMatchObject({ ok: true });
    expect([run.pins.ticket, (await toolbox.start()).pins.ticket]).toEqual([1, 2]);
  });

  test("a change to one run's list reaches no other", async () => {
    const { toolbox } = open();
    const [first, second] = [await toolbox.start(), await toolbox.start()];
    const before = JSON.stringify(first.tools);
    first.tools[0].cache_control = { type: "ephemeral" };
    first.tools[1].inputSchema.required.pop();
    expect(first.tools[0].cache_control).toBeDefined();
    expect(JSON.stringify(second.tools)).toBe(before);
    expect(JSON.stringify((await toolbox.start({ strict: true })).tools)).toBe(before);
  });

  test.each([
    [{ agent: "suport" }, "unknown_agent", '"support"'],
    [{ agent: "constructor" }, "unknown_agent", '"support"'],
    [{ pins: { serch: 1 } }, "pin_refused", 'Did you mean "search"?'],
    [{ pins: { search: 9 } }, "pin_refused", "Pin search v3"],
    [{ pins: { search: "1" } }, "pin_refused", "must be a number"],
    [{ pins: null }, "pin_refused", "must be an object"],
    ["support", "invalid_options", '{ agent: "support" }'],
    [{ format: "openai" }, "invalid_options", "openai-chat"],
  ])("%j throws %s", async (options, code, text) => {
    const message = expect.stringContaining(text);
    await expect(open().toolbox.start(options)).rejects.toMatchObject({ code, message });
  });

  test("a strict model's null is absent, and takes the default", async () => {
    const run = await open().toolbox.start({ format: "openai-chat", strict: true });
    const result = await run.dispatch({
      name: "search_v3",
      arguments: '{"query":"cats","limit":null}',
    });
    expect(result.result).toEqual({ query: "cats", limit: 10 });
  });
});

describe("respond", () => {
  const response = (stop_reason) => ({
    stop_reason,
    content: [{ type: "tool_use", id: "c1", name: "ticket_v1", input: oldTicket.arguments }],
  });

  test("dispatches with the context", async () => {
    const { toolbox, seen } = open();
    const run = await toolbox.start({ agent: "support", format: "anthropic" });
    const [message] = await run.respond(response("tool_use"), { context: "ctx" });
    expect(message.content[0]).toMatchObject({ type: "tool_result", tool_use_id: "c1" });
    expect(seen[0].call).toMatchObject({ context: "ctx", id: "c1" });
  });

  test("reports a cut-off call under its version", async () => {
    const { toolbox, seen, events } = open();
    const run = await toolbox.start({ agent: "support", format: "anthropic" });
    await run.respond(response("max_tokens"));
    expect(seen).toEqual([]);
    expect(events).toMatchObject([
      { error: "arguments_truncated", tool: "ticket", schema_version: 1 },
    ]);
  });
});

describe("resuming", () => {
  const options = { agent: "support", format: "openai-chat", scheme: "major", strict: true };

  test("a checkpoint restores the bytes, the agent and the run's id, in any key order", async () => {
    const run = await open().toolbox.start(options);
    const reversed = JSON.parse(JSON.stringify(run.checkpoint()), (_, value) =>
      typeof value === "object" ? Object.fromEntries(Object.entries(value).toReversed()) : value,
    );
    const resumed = await open().toolbox.resume(reversed);
    expect(JSON.stringify(resumed.tools)).toBe(JSON.stringify(run.tools));
    expect(resumed).toMatchObject({ id: run.id, agent: "support", bundleId: run.bundleId });
    expect(resumed.checkpoint()).toEqual(run.checkpoint());
  });

  test("a checkpoint with any field edited or removed is refused", async () => {
    const { toolbox } = open();
    const saved = stored((await toolbox.start(options)).checkpoint());
    const edits = {
      format: 3,
      renderer: 1,
      tool_format: "mcp",
      scheme: "plain",
      strict: false,
      pins: { ...saved.pins, ticket: 2 },
      hashes: { ...saved.hashes, ticket: "0" },
      names: { ...saved.names, ticket: "search_v1" },
      bundle_id: "0".repeat(16),
      run_id: "other",
      agent: "research",
      checksum: "0",
    };
    expect(Object.keys(edits)).toEqual(Object.keys(saved));
    const damaged = Object.entries(edits).flatMap(([key, value]) => [
      { ...saved, [key]: value },
      { ...saved, [key]: undefined },
    ]);
    for (const checkpoint of [...damaged, null, [], JSON.stringify(saved)]) {
      await expect(toolbox.resume(checkpoint)).rejects.toMatchObject({
        code: "invalid_checkpoint",
      });
    }
    await expect(toolbox.resume({ format: 3 })).rejects.toThrow("Upgrade toolpin");
  });

  test("a bundle id is enough where there is a store", async () => {
    const store = memoryStore();
    const [first, second] = [open({ store }).toolbox, open({ store }).toolbox];
    const run = await first.start(options);
    const resumed = await second.resume(run.bundleId, { agent: "support" });
    expect(resumed).toMatchObject({ tools: run.tools, agent: "support" });
    await expect(open().toolbox.resume(run.bundleId)).rejects.toMatchObject({
      code: "bundle_unavailable",
    });
    await Promise.all([first.close(), second.close()]);
  });
});

describe("with a store", () => {
  test("a run holds one lease until it ends, wherever it is resumed; a list holds none", async () => {
    const store = memoryStore();
    const [first, second] = [open({ store }).toolbox, open({ store }).toolbox];
    await first.list();
    const saved = (await first.start()).checkpoint();
    await first.close();
    const resumed = await second.resume(saved);
    await second.flush();
    expect(await store.readEntries("lease")).toHaveLength(1);
    await resumed.end();
    await second.close();
    expect(await store.readEntries("lease")).toEqual([]);
  });

  test("calls count under what they were sent in, and invented names under nothing", async () => {
    const store = memoryStore();
    const { toolbox } = open({ store });
    await toolbox.dispatch({ name: "get_issue", arguments: { number: 1 } });
    await toolbox.dispatch({ name: "ticket_v1" }, { agent: "cron" });
    await toolbox.dispatch({ name: "ticket", schema_version: 77 });
    await toolbox.dispatch({ name: "made_up" });
    await toolbox.close();
    const counts = (await store.readCounts(0)).map(
      ({ key, amount }) => `${JSON.parse(key)}=${amount}`,
    );
    expect(counts.toSorted()).toEqual([
      ",0,,calls=1",
      ",0,,error:unknown_tool=1",
      "get_issue,1,,calls=1",
      "ticket,0,,calls=1",
      "ticket,0,,error:unknown_schema_version=1",
      "ticket,1,cron,calls=1",
      "ticket,1,cron,error:schema_mismatch=1",
    ]);
  });
});
