import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { ToolError, withContent } from "../../runtime/index.js";
import { Scratch } from "../support/scratch.js";
import { generateProject, newTicket, oldTicket, recorded } from "./project.js";

let createToolbox;
beforeAll(async () => ({ createToolbox } = await (await generateProject()).load()));
const open = (options) => recorded(createToolbox, options);

describe("with no run", () => {
  test("an old call reaches the newest handler, and is answered in its own version", async () => {
    const { toolbox, seen } = open();
    const result = await toolbox.dispatch(oldTicket);
    expect(seen[0].args).toEqual({ title: "VPN", details: "Down.", priority: "medium" });
    expect(result).toMatchObject({ ok: true, tool: "ticket", schema_version: 1 });
    expect(result.result).toEqual({ id: "T1" });
    expect(result.warnings.map(({ code }) => code)).toEqual(["backfilled", "deprecated"]);
    expect(await toolbox.dispatch(newTicket)).toStrictEqual({
      ok: true,
      tool: "ticket",
      schema_version: 2,
      result: { id: "T1", queue: "it" },
    });
  });

  test.each([
    [{ name: "search_v2", arguments: '{"q":"a"}' }, 2],
    [{ name: "search_v2", arguments: { q: "a" }, schema_version: 2 }, 2],
    [{ name: "search", arguments: { q: "a" }, schema_version: 1 }, 1],
    [{ name: "search", arguments: { q: "a" }, schema_version: "2" }, 2],
    [{ name: "search", arguments: { q: "a", schema_version: 2 } }, 2],
    [{ name: "search", arguments: { q: "a", schema_version: 2 }, schema_version: 2 }, 2],
    [{ name: "order", arguments: { orderId: "a" } }, 1],
    [{ name: "order", arguments: { order_id: "a" }, schema_version: null }, 2],
  ])("%j is served as version %i", async (call, schema_version) => {
    expect(await open().toolbox.dispatch(call)).toMatchObject({ ok: true, schema_version });
  });

  test.each([
    [{ name: "serch_v3" }, "unknown_tool", 404, '"search_v3"'],
    [{ name: "search_v9" }, "unknown_tool", 404, '"search_v3"'],
    [{ name: "constructor" }, "unknown_tool", 404, '"ticket_v2"'],
    [{ name: "search", arguments: { q: "a" } }, "missing_schema_version", 400, "schema_version"],
    [{ name: "search", schema_version: 9 }, "unknown_schema_version", 400, '"search_v3"'],
    [{ name: "search", schema_version: "two" }, "unknown_schema_version", 400, "v3"],
    [{ name: "search_v1", schema_version: 2 }, "unknown_schema_version", 400, "v3"],
    [
      { name: "search", arguments: { q: "a", schema_version: 1 }, schema_version: 2 },
      "unknown_schema_version",
      400,
      "v3",
    ],
    [{ type: "tool_use", name: "search_v1", input: { q: "a" } }, "invalid_json", 400, "arguments"],
    [{ name: "order", args: { orderId: "a" } }, "invalid_json", 400, "arguments"],
    [{ name: "search_v1", _meta: {} }, "schema_mismatch", 400, '"q"'],
    [{ name: "search_v1", arguments: '{"q":"a' }, "arguments_truncated", 400, "again"],
  ])("%j is refused as %s", async (call, error, http_status, hint) => {
    const { toolbox, seen } = open();
    const result = await toolbox.dispatch(call);
    expect(result).toMatchObject({ ok: false, error, http_status });
    expect(result.hint).toContain(hint);
    expect(seen).toEqual([]);
  });

  test("a bare call that fits no unversioned shape is explained against the nearest", async () => {
    const { toolbox } = open();
    const refusal = (args) => toolbox.dispatch({ name: "order", arguments: args });
    expect(await refusal({ orderId: 7 })).toMatchObject({
      error: "schema_mismatch",
      schema_version: 1,
    });
    expect(await refusal({ order_id: 7 })).toMatchObject({
      error: "schema_mismatch",
      schema_version: 2,
    });
    expect(await refusal({ order_id: "a", orderId: "b" })).toMatchObject({
      error: "schema_mismatch",
    });
  });

  test("under major, a name means the newest version under it that is served", async () => {
    const { toolbox } = open();
    const versionOf = async (scheme, extra = {}) => {
      const call = { name: "search_v1", arguments: { q: "a" }, ...extra };
      const result = await toolbox.dispatch(call, { scheme });
      return result.ok ? result.schema_version : result.error;
    };
    expect([await versionOf("suffix"), await versionOf("major")]).toEqual([1, 2]);
    expect(await versionOf("major", { schema_version: 1 })).toBe(1);
    expect(await versionOf("major", { schema_version: 3 })).toBe("unknown_schema_version");
    expect(await versionOf("mayor")).toBe("handler_error");
    toolbox.setRouting({ search: { 2: { killed: "temporary" } } });
    expect(await versionOf("major")).toBe(1);
    toolbox.setRouting({ search: { 1: { killed: "temporary" }, 2: { status: "shadow" } } });
    expect(await versionOf("major")).toBe("schema_version_killed");
  });

  test("has knows every spelling, and nothing else", () => {
    const { has } = open().toolbox;
    const names = ["search", "search_v1", "get_issue", "search_v4", "toString"];
    expect(names.map(has)).toEqual([true, true, true, false, false]);
  });
});

describe("handlers", () => {
  test("a missing one is named at once; a replaced tool needs none", () => {
    expect(() => createToolbox({ handlers: { ticket() {}, order() {} } })).toThrow(
      expect.objectContaining({
        code: "invalid_options",
        message: expect.stringContaining("for issue_read, search."),
      }),
    );
  });

  test("they are told the context, signal, id, agent and the version sent", async () => {
    const { toolbox, seen } = open();
    const { signal } = new AbortController();
    const run = await toolbox.start({ agent: "support" });
    await run.dispatch({ ...oldTicket, id: "c1" }, { context: { user: 7 }, signal });
    await run.dispatch(oldTicket);
    expect(seen[0].call).toEqual({
      context: { user: 7 },
      signal,
      runId: run.id,
      id: "c1",
      agent: "support",
      calledAs: { tool: "ticket", version: 1 },
    });
    expect(seen[1].call.signal.aborted).toBe(false);
  });

  test("a call that is already cancelled does not start", async () => {
    const { toolbox, seen } = open();
    const result = await toolbox.dispatch(newTicket, { signal: AbortSignal.abort() });
    expect(result).toMatchObject({ error: "tool_error", retryable: true });
    expect(seen).toEqual([]);
  });

  test.each([
    [(signal) => sleep(60_000, 0, { signal }), "tool_error"],
    [(signal) => sleep(0).then(() => signal.throwIfAborted()), "tool_error"],
    [() => sleep(0).then(() => JSON.parse("{")), "handler_error"],
  ])("a handler that stops because it is cancelled is not at fault (%#)", async (work, error) => {
    const { toolbox } = open({ handlers: { ticket: (_, { signal }) => work(signal) } });
    const controller = new AbortController();
    const result = toolbox.dispatch(newTicket, { signal: controller.signal });
    controller.abort(new Error("The user left."));
    expect(await result).toMatchObject({ error, retryable: false });
  });

  test("a ToolError that quotes a huge argument stays small", async () => {
    const order = ({ order_id }) => Promise.reject(new ToolError(order_id, { hint: order_id }));
    const call = { name: "order_v2", arguments: { order_id: "x".repeat(900_000) } };
    const { message, hint } = await open({ handlers: { order } }).toolbox.dispatch(call);
    expect([message, hint]).toEqual([`${"x".repeat(4000)}…`, `${"x".repeat(1000)}…`]);
  });

  test.each([newTicket, oldTicket, { name: "order_v2", arguments: { order_id: "a" } }])(
    "a failure returned in MCP's way is a failure of $name, and is reported as one",
    async (call) => {
      const fail = () => ({ isError: true, content: [{ type: "text", text: "Not found." }, null] });
      const { toolbox, eventsOf } = open({ handlers: { ticket: fail, order: fail } });
      expect(await toolbox.dispatch(call)).toMatchObject({
        error: "tool_error",
        message: "Not found.",
      });
      expect(eventsOf("call")).toMatchObject([{ ok: false, error: "tool_error" }]);
    },
  );

  test.each([
    { isError: true, content: "log line" },
    { isError: false, content: [], total: 0 },
  ])("%j is a result", async (result) => {
    const { toolbox } = open({ handlers: { order: () => result } });
    const call = { name: "order_v2", arguments: { order_id: "a" } };
    expect(await toolbox.dispatch(call)).toMatchObject({ ok: true, result });
  });

  test("an output that declares isError has it as data", async () => {
    const project = new Scratch();
    project.tool(
      "relay",
      `versions: { 1: {
        input: Type.Object({}),
        output: Type.Object({ isError: Type.Boolean(), content: Type.Array(Type.Unknown()) }),
      } }`,
    );
    await project.must("gen");
    const result = { isError: true, content: [] };
    const toolbox = (await project.load()).createToolbox({ handlers: { relay: () => result } });
    expect(await toolbox.dispatch({ name: "relay_v1" })).toMatchObject({ ok: true, result });
  });

  test("a ToolError is shown to the model; any other goes only to onEvent", async () => {
    const crash = new Error("password=hunter2");
    const { toolbox, events } = open({
      handlers: {
        order: () => Promise.reject(new ToolError("No such order.", { hint: "Ask for the id." })),
        ticket() {
          throw crash;
        },
      },
    });
    expect(await toolbox.dispatch({ name: "order", arguments: { orderId: "a" } })).toMatchObject({
      error: "tool_error",
      http_status: 422,
      message: "No such order.",
      hint: "Ask for the id.",
    });
    const result = await toolbox.dispatch({ ...oldTicket, id: "c1" }, { agent: "cron" });
    expect(result).toMatchObject({ error: "handler_error", http_status: 500, retryable: false });
    expect(JSON.stringify(result)).not.toContain("hunter2");
    expect(events[1]).toMatchObject({
      type: "call",
      id: "c1",
      agent: "cron",
      name: "ticket_v1",
      schema_version: 1,
      steps: [{ from: { tool: "ticket", version: 1 }, to: { tool: "ticket", version: 2 } }],
      cause: crash,
    });
  });

  test("rich content passes through, while its result is checked and converted", async () => {
    const content = [{ type: "image", data: "AAAA", mimeType: "image/png" }];
    const answer = (result) =>
      open({ handlers: { ticket: () => withContent(result, content) } }).toolbox.dispatch(
        oldTicket,
      );
    const { result, ...rest } = await answer({ id: "T1", queue: "it" });
    expect([result, rest.content]).toEqual([{ id: "T1" }, content]);
    expect(await answer({ id: 1 })).toMatchObject({ error: "result_invalid", retryable: false });
  });

  test("a listener that throws or rejects harms nothing", async () => {
    for (const onEvent of [() => JSON.parse("{"), () => Promise.reject(new Error("x"))]) {
      expect(await open({ onEvent }).toolbox.dispatch(newTicket)).toMatchObject({ ok: true });
    }
  });

  test("limits and lenient reach the call", async () => {
    const { toolbox } = open({ lenient: true, limits: { maxBytes: 40 } });
    const send = (args) => toolbox.dispatch({ name: "search_v3", arguments: args });
    expect(await send({ query: "a", limit: "12" })).toMatchObject({ result: { limit: 12 } });
    expect(await send({ query: "a".repeat(40) })).toMatchObject({ http_status: 413 });
    expect(() => open({ limits: { maxDepth: Number.NaN } })).toThrow("limits.maxDepth");
  });
});

describe("a replaced tool", () => {
  const call = { name: "get_issue", arguments: { number: 4 } };

  test("is served by its replacement's handler, under its own name", async () => {
    const { toolbox, seen } = open();
    expect(await toolbox.dispatch(call)).toMatchObject({ ok: true, tool: "get_issue" });
    expect(seen).toMatchObject([{ tool: "issue_read", args: { method: "get", number: 4 } }]);
  });

  test("is listed only while its replacement cannot be", async () => {
    const { toolbox } = open();
    expect((await toolbox.list()).pins).toEqual({ issue_read: 1, order: 2, search: 3, ticket: 2 });
    toolbox.setRouting({ issue_read: { 1: { status: "shadow" } } });
    expect((await toolbox.list()).pins).toEqual({ get_issue: 1, order: 2, search: 3, ticket: 2 });
  });

  test("cannot dodge an approval rule", async () => {
    const { toolbox, seen, events } = open();
    const run = await toolbox.start({ pins: { get_issue: 1 }, scheme: "plain" });
    expect(run.prepare(call)).toMatchObject({
      ok: true,
      tool: "issue_read",
      arguments: { method: "get", number: 4 },
      calledAs: { tool: "get_issue", version: 1 },
    });
    expect([seen, events]).toEqual([[], []]);
  });

  test("names its replacement when it is refused", async () => {
    const { toolbox } = open({ routing: { get_issue: { 1: { status: "rejecting" } } } });
    expect((await toolbox.dispatch(call)).hint).toContain('"issue_read_v1"');
    const inRun = await (await toolbox.start()).dispatch(call);
    expect(inRun).toMatchObject({ error: "unknown_tool", hint: 'Call "issue_read_v1".' });
  });
});

describe("whatever is sent", () => {
  test("something that is no call gets a small failure", async () => {
    const unreadable = new Proxy({}, { get: () => JSON.parse("{") });
    const names = [{ name: Symbol() }, { name: "x".repeat(1e6) }];
    for (const call of [null, undefined, 7, {}, unreadable, ...names]) {
      const { toolbox, events } = open();
      const result = await toolbox.dispatch(call);
      expect(result.ok).toBe(false);
      expect(JSON.stringify([result, events]).length).toBeLessThan(1200);
    }
  });

  test("dispatch never throws, and the handler gets only valid, newest arguments", async () => {
    const field = fc.oneof({ arbitrary: fc.constantFrom("a", "low"), weight: 6 }, fc.jsonValue());
    const shaped = (keys) =>
      fc.record(
        { ...Object.fromEntries(keys.map((key) => [key, field])), schema_version: fc.nat(3) },
        { requiredKeys: keys, noNullPrototype: true },
      );
    const value = fc.oneof(
      fc.jsonValue(),
      shaped(["title", "body"]),
      shaped(["title", "details", "priority"]),
    );
    const call = fc.record(
      {
        name: fc.oneof(
          fc.constantFrom("ticket", "ticket_v1", "ticket_v2"),
          fc.constant("ticket"),
          fc.string(),
        ),
        arguments: fc.oneof(
          value,
          { arbitrary: value.map(JSON.stringify), weight: 3 },
          fc.string(),
          fc.anything(),
        ),
        schema_version: fc.oneof(
          { arbitrary: fc.constant(null), weight: 3 },
          fc.nat(3),
          fc.anything(),
        ),
      },
      { requiredKeys: ["name", "arguments"] },
    );
    const { toolbox, seen } = open({ lenient: true });
    const callers = [toolbox, await toolbox.start({ agent: "support", scheme: "tagged" })];
    const property = fc.asyncProperty(fc.constantFrom(...callers), call, async (caller, sent) => {
      const before = seen.length;
      const result = await caller.dispatch(sent);
      expect(seen.length - before).toBe(result.ok ? 1 : 0);
      if (!result.ok) expect(result.http_status).toBeLessThan(500);
    });
    await fc.assert(property, { seed: 4, numRuns: 3000 });
    expect(seen.length).toBeGreaterThan(50);
    for (const { args } of seen) {
      expect(args).toStrictEqual({
        title: expect.any(String),
        details: expect.any(String),
        priority: expect.stringMatching(/^(low|medium|high)$/),
      });
    }
  });
});
