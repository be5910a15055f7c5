import { inspect } from "node:util";
import * as v1 from "@modelcontextprotocol/sdk/types.js";
import * as v2 from "@modelcontextprotocol/server";
import { describe, expect, test, vi } from "vitest";
import { asMcpResult, McpProtocolError, ToolError, withContent } from "../../runtime/index.js";
import { McpTools } from "../../runtime/integrations/mcp/tools.js";
import { CLIENTS, connect, host, info } from "../integrations/mcp-support.js";
import { Scratch } from "../support/scratch.js";
import { serve } from "../../runtime/integrations/mcp.js";

const project = new Scratch();
const none = "input: Type.Object({})";
const onOutput = '{ side: "output" }';
/** Version 2 renames a field inside `key`, or at the root. */
const renaming = (wrap, path) => `versions: {
  1: { ${none}, output: ${wrap("Type.Object({ n: Type.Number(), b: Type.Optional(Type.Number()) })")} },
  2: { ${none}, output: ${wrap("Type.Object({ count: Type.Number(), b: Type.Optional(Type.Number()) })")},
       changes: [renamed("${path}n", "${path}count", ${onOutput})] },
}`;
const TOOLS = {
  count: renaming((item) => item, ""),
  items: renaming((item) => `Type.Object({ result: Type.Array(${item}) })`, "result[]."),
  read: `annotations: { readOnlyHint: true }, versions: {
    1: { ${none}, output: Type.Object({ content: Type.String() }) },
    2: { ${none}, output: Type.Object({ content: Type.String() }), impact: "breaking" },
  }`,
  media: `versions: { 1: { ${none}, output: Type.Object({ content: Type.Array(Type.Unknown()) }) } }`,
  free: `versions: {
    1: { input: Type.Object({ old: Type.Optional(Type.String()) }) },
    2: { ${none}, changes: [dropped("old", { ignore: true })] },
  }`,
  gained: `versions: { 1: { ${none} }, 2: { ${none}, output: Type.Object({ n: Type.Number() }) } }`,
  lost: `versions: { 1: { ${none}, output: Type.Object({ n: Type.Number() }) }, 2: { ${none} } }`,
};
for (const [name, body] of Object.entries(TOOLS)) project.tool(name, body);
const adapter = (tool, downgrade) =>
  project.write(
    `definitions/${tool}/adapters/v1-to-v2.ts`,
    `export const upgrade = (args) => args;\nexport const downgrade = ${downgrade};\n`,
  );
// It changes the object that it is given.
adapter("read", "(result) => Object.assign(result, { content: `> ${result.content}` })");
adapter("lost", "(result) => ({ n: result.count })");
await project.must("gen");
const { createToolbox } = await project.load();

const text = (said) => ({ type: "text", text: said });
const image = { type: "image", data: "AAAA", mimeType: "image/png" };
const _meta = { token: "private" };
const stamp = "2026-01-01T00:00:00Z";
const task = { taskId: "t", status: "working", createdAt: stamp, lastUpdatedAt: stamp };
const TASKS = [{ task: { ...task, ttl: null } }, { resultType: "task", ...task, ttlMs: null }];
const asking = v2.inputRequired({ requestState: "private" });
const elicitations = [{ mode: "url", elicitationId: "e", url: "https://a.test/", message: "Go" }];

function open(handler, options = {}) {
  const events = [];
  const handlers = Object.fromEntries(Object.keys(TOOLS).map((name) => [name, handler]));
  const toolbox = createToolbox({ handlers, onEvent: (each) => events.push(each), ...options });
  return { toolbox, events, tools: new McpTools(toolbox, "suffix") };
}
const sent = async (name, returned, args) =>
  (await open(() => returned).tools.call({ name, arguments: args })).result;
const throwing = (error) => () => Promise.reject(error);
const failureIn = (result) => JSON.parse(result.content[0].text);

describe("an MCP client", () => {
  test.each([
    [
      "count_v2",
      { content: [text('{ "count":  1 }'), image], structuredContent: { count: 1 }, _meta },
    ],
    ["count_v2", { content: [], structuredContent: { count: 1 }, isError: false, extra: 1 }],
    ["count_v1", { content: [text("x".repeat(9000)), image], isError: true, _meta }],
    ["count_v1", { content: [], structuredContent: { why: "no" }, isError: true }],
    ["media_v1", { content: [image], structuredContent: { content: [image] } }],
    ["read_v2", { content: [text("a")], structuredContent: { content: "a" } }],
    ["read_v2", { content: [text("ENOENT")], isError: true }],
    ["free_v1", { content: [{ ...text(""), _meta }, image] }],
    ["gained_v1", { content: [text('{"n": 1}')], structuredContent: { n: 1 } }],
    ["count_v1", asking],
    ...TASKS.map((created) => ["count_v1", created]),
  ])("gets %s's result as it was returned (%#)", async (name, returned) => {
    expect(await sent(name, structuredClone(returned))).toStrictEqual(returned);
    expect(await sent(name, asMcpResult(structuredClone(returned)))).toStrictEqual(returned);
  });

  test.each([
    ["media_v1", { content: [text("a")] }],
    ["free_v2", { content: [], totalElements: 0 }],
    ["free_v2", { content: [{ type: "paragraph" }] }],
    ["free_v2", { role: "assistant", content: [text("a")] }],
    ["free_v2", { task: { taskId: "1", status: "open" } }],
  ])("gets %s's %j as data", async (name, data) => {
    const content = [text(JSON.stringify(data))];
    expect(await sent(name, data)).toEqual({ content, structuredContent: data });
  });

  const list = { result: [{ count: 1 }, { count: 2 }] };
  const oldList = { result: [{ n: 1 }, { n: 2 }] };
  test.each([
    [
      "count_v1",
      { count: 1 },
      ['{\n  "count": 1\n}', "count is 1"],
      { n: 1 },
      ['{\n  "n": 1\n}', "count is 1"],
    ],
    [
      "count_v1",
      { count: 1, b: 2 },
      ['{"b": 2, "count": 1.0}', "1"],
      { n: 1, b: 2 },
      [expect.stringContaining('"n":1'), "1"],
    ],
    ["items_v1", list, ['{"count": 1}', '{"count": 2}'], oldList, ['{"n":1}', '{"n":2}']],
    ["items_v1", list, [JSON.stringify(list.result)], oldList, [JSON.stringify(oldList.result)]],
    ["read_v1", { content: "a" }, ["a", "b"], { content: "> a" }, ["> a", "b"]],
    ["lost_v1", undefined, ['{"count": 1}'], { n: 1 }, ['{"n":1}']],
  ])(
    "gets %s's %j downgraded, with the text that repeats it",
    async (name, value, texts, older, olderTexts) => {
      const returned = { content: texts.map(text), structuredContent: value, _meta };
      const before = structuredClone(returned);
      const content = olderTexts.map(text);
      expect(await sent(name, returned)).toEqual({ content, structuredContent: older, _meta });
      expect(returned).toEqual(before);
    },
  );

  test.each([
    ["count_v2", { content: [image] }],
    ["count_v2", { content: [], structuredContent: { count: "1" } }],
    ["count_v2", { structuredContent: { count: 1n } }],
    ["count_v1", { content: [], structuredContent: { count: 1, more: new Map() } }],
    ["free_v2", { content: [], isError: true, _meta: { id: 1n } }],
    ["lost_v1", { content: [text("One.")] }],
  ])("is told that %s's result is invalid (%#)", async (name, returned) => {
    expect(failureIn(await sent(name, returned)).error).toBe("result_invalid");
  });

  test("is told that an argument was ignored", async () => {
    const { content } = await sent("free_v1", { content: [image] }, { old: "a" });
    expect(content).toEqual([image, text(expect.stringMatching(/^Warning: .*old/))]);
  });

  test("gets an image that withContent's result repeats only as an image", async () => {
    const structuredContent = { content: [image] };
    const result = await sent("media_v1", withContent(structuredContent, [image]));
    expect(result).toEqual({ content: [image], structuredContent });
  });

  test.each(TASKS)(
    "gets a task's result in its version, as often as it asks (%#)",
    async (created) => {
      const { tools, events } = open(() => created);
      const { finish } = await tools.call({ name: "read_v1" });
      const later = { content: [text("a")], structuredContent: { content: "a" }, _meta };
      const older = { content: [text("> a")], structuredContent: { content: "> a" }, _meta };
      expect([finish(later), finish(later)]).toEqual([older, older]);
      expect(events.map(({ ok, pending }) => [ok, pending])).toEqual([
        [true, "task"],
        [true, undefined],
      ]);
      expect(finish({ content: [], _meta })).toMatchObject({ isError: true, _meta });
    },
  );

  test("gets any McpProtocolError as a JSON-RPC error", async () => {
    const thrown = new McpProtocolError(-32603, "Down.", { retry: true });
    const { tools, events } = open(throwing(thrown));
    const error = { code: -32603, message: "Down.", data: { retry: true } };
    expect(await tools.call({ name: "free_v2" })).toEqual({ error, thrown });
    expect(events).toMatchObject([{ error: "handler_error", cause: thrown }]);
  });

  test("gets SDK v1's errors as its registerTool sends them", async () => {
    const call = (error) => open(throwing(error)).tools.call({ name: "free_v2" });
    const asked = await call(new v1.UrlElicitationRequiredError(elicitations));
    expect(asked.error).toMatchObject({ code: -32042, data: { elicitations } });
    const { result } = await call(new v1.McpError(-32602, "Bad."));
    expect(result).toEqual({ content: [text("MCP error -32602: Bad.")], isError: true });
    const other = Object.assign(new Error("private"), { name: "ProtocolError", code: -32042 });
    expect(failureIn((await call(other)).result).error).toBe("handler_error");
  });

  test("with an allow-list is shown, and may call, only those tools", async () => {
    const { tools } = open(() => "ran");
    const allowed = new Set(["free"]);
    expect((await tools.list(undefined, allowed)).map(({ name }) => name)).toEqual(["free_v2"]);
    expect((await tools.call({ name: "free_v2" }, { allowed })).result.content).toEqual([
      text("ran"),
    ]);
    expect((await tools.call({ name: "count_v2" }, { allowed })).error.code).toBe(-32602);
  });
});

test.each(CLIENTS)("client %s gets from serve what it gets from registerTool", async (kind) => {
  const behaviours = [
    () => ({ content: [image, text("a")], structuredContent: { a: 1 }, _meta }),
    () => ({ structuredContent: { a: 1 } }),
    () => ({ content: [image], isError: true, _meta }),
    () => ({ isError: true }),
    ({ mcpReq }) => (mcpReq.requestState() ? { content: [text("Second round.")] } : asking),
    throwing(new v2.UrlElicitationRequiredError(elicitations)),
    throwing(new v2.ProtocolError(-32602, "Bad.")),
    throwing(new v2.ProtocolError(-32021, "No sampling.", { requiredCapabilities: {} })),
  ];
  let behave;
  const { toolbox } = open((_, call) => behave(call.mcp));
  const hosting = (addTool) =>
    host(
      v2.createMcpHandler(() => {
        const server = new v2.McpServer(info);
        addTool(server);
        return server;
      }),
    );
  const hosts = [
    await hosting((server) => serve(server, toolbox, { scheme: "suffix" })),
    await hosting((server) => server.registerTool("free_v2", {}, (request) => behave(request))),
  ];
  const [served, direct] = await Promise.all(hosts.map((each) => connect(kind, each)));
  const outcomeOf = (client) =>
    client.call("free_v2", {}).catch(({ code, message, data }) => ({ code, message, data }));
  try {
    for (behave of behaviours) expect(await outcomeOf(served)).toEqual(await outcomeOf(direct));
  } finally {
    for (const each of [served, direct, ...hosts]) await each.close();
  }
});

describe("outside MCP", () => {
  const dispatch = (name, handler) =>
    open(handler).toolbox.dispatch({ name }, { scheme: "suffix" });

  test("a result gives its value and its other content, and no _meta", async () => {
    const resource = { uri: "a:b", text: "b" };
    const answer = await dispatch("count_v1", () => ({
      content: [
        text('{"count":1}'),
        { ...image, _meta },
        { type: "resource", resource: { ...resource, _meta } },
      ],
      structuredContent: { count: 1 },
      _meta,
    }));
    const content = [image, { type: "resource", resource }];
    expect(answer).toEqual({
      warnings: [expect.objectContaining({ code: "deprecated" })],
      ok: true,
      tool: "count",
      schema_version: 1,
      result: { n: 1 },
      content,
    });
  });

  test("a model gets an image as an image, and not as text too", async () => {
    const { toolbox } = open(() => ({
      content: [image],
      structuredContent: { content: [image] },
      _meta,
    }));
    const run = await toolbox.start({ format: "anthropic" });
    const use = { type: "tool_use", id: "1", name: run.names.media, input: {} };
    const [reply] = await run.respond({
      role: "assistant",
      stop_reason: "tool_use",
      content: [use],
    });
    expect(reply.content[0].content.map(({ type }) => type)).toEqual(["image"]);
  });

  test.each([
    () => asking,
    ...TASKS.map((created) => () => created),
    () => ({ isError: true, _meta }),
    throwing(new v1.UrlElicitationRequiredError(elicitations, "private")),
    throwing(new v2.UrlElicitationRequiredError(elicitations, "private")),
    throwing(new v2.ProtocolError(-32602, "private")),
  ])("what only an MCP client can take further is a failure (%#)", async (handler) => {
    const answer = await dispatch("free_v2", handler);
    expect(answer).toMatchObject({ ok: false, retryable: false });
    expect(inspect(answer)).not.toContain("private");
  });

  test("an exception's answer claims only what is known", async () => {
    const [read, write] = await Promise.all(
      ["read_v2", "free_v2"].map((name) => dispatch(name, throwing(new Error("ENOENT")))),
    );
    expect(read).toMatchObject({
      error: "handler_error",
      message: "The tool failed while it was running.",
    });
    expect(read.hint).not.toContain("effect");
    expect(write.hint).toContain("may have partly taken effect");
  });
});

test("a shadow gets no copy of a call that only asked for input, and no call.mcp", async () => {
  const done = () => ({ content: [text('{"count":1}')], structuredContent: { count: 1 } });
  const shadow = vi.fn(done);
  const { tools, events } = open(vi.fn(done).mockReturnValueOnce(asking), {
    shadowHandlers: { count: shadow },
    routing: { count: { 2: { status: "shadow" } } },
  });
  for (const _round of [1, 2]) await tools.call({ name: "count_v1" }, { mcp: {} });
  await vi.waitUntil(() => events.some(({ type }) => type === "shadow"));
  expect(events).toMatchObject([{ pending: "input_required" }, { ok: true }, { agreed: true }]);
  expect(shadow.mock.calls.map(([, call]) => call.mcp)).toEqual([undefined]);
});

describe("mapError", () => {
  const cause = new Error("ENOENT");
  const call = { name: "free_v1" };

  test("makes a ToolError of an exception, whose event keeps the exception", async () => {
    const mapError = (error, { tool, version }) =>
      new ToolError(`${tool} ${version}: ${error.message}`);
    const { tools, events } = open(throwing(cause), { mapError });
    const failure = failureIn((await tools.call(call)).result);
    expect(failure).toMatchObject({ error: "tool_error", message: "free 2: ENOENT" });
    expect(events).toMatchObject([{ error: "tool_error", cause }]);
  });

  test.each([() => undefined, (error) => error, (error) => error.no.field])(
    "that gives no ToolError leaves the exception hidden (%#)",
    async (mapError) => {
      const { result } = await open(throwing(cause), { mapError }).tools.call(call);
      expect(failureIn(result).error).toBe("handler_error");
      expect(inspect(result, { depth: null })).not.toContain("ENOENT");
    },
  );

  test("does not take an elicitation from the client", async () => {
    const handler = throwing(new v2.UrlElicitationRequiredError(elicitations));
    const { tools } = open(handler, { mapError: () => new ToolError("Failed.") });
    expect((await tools.call(call)).error.code).toBe(-32042);
  });

  test("must be a function", () => {
    expect(() => open(() => {}, { mapError: {} })).toThrow("mapError must be a function");
  });
});
