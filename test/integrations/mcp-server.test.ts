import { Client } from "@modelcontextprotocol/client";
import {
  createMcpHandler,
  InMemoryTransport,
  McpServer,
  ProtocolError,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { toTools } from "../../dist/runtime/integrations/ai.js";
import { onListChange, serve } from "../../dist/runtime/integrations/mcp.js";
import { Scratch } from "../support/scratch.js";
import { CLIENTS, connect, errorOf, host, info } from "./mcp-support.js";
import { generateProject, newTicket, oldTicket } from "./project.js";

const project = await generateProject();
const { createToolbox, handlers, seen } = await project.load("app.js");

const eventually = (check) => vi.waitFor(check, { timeout: 10_000 });
const withTools = (options) => new Server(info, { capabilities: { tools: {} }, ...options });
const said = (text) => ({ content: [{ type: "text", text }] });
const tool = (name) => ({ name, inputSchema: { type: "object" } });
const killTicket = { ticket: { 2: { killed: "temporary" } } };

async function link(server) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await server.connect(far);
  const client = new Client(info);
  await client.connect(near);
  onTestFinished(() => client.close());
  return client;
}

function served(server = new Server(info), options = {}, toolbox = createToolbox({ handlers })) {
  serve(server, toolbox, options);
  return server;
}

/** A server with its own tools/call handler has to state who may call the toolbox. */
const besideOwnHandler = (server) =>
  served(server, {}, createToolbox({ handlers, authorize: () => true }));

async function overHttp(kind, handler) {
  const site = await host(handler);
  const mcp = await connect(kind, site);
  onTestFinished(() => mcp.close().then(() => site.close()));
  return mcp;
}

test("joins a low-level server's pages, and takes over the names that it owns", async () => {
  const server = besideOwnHandler(withTools());
  server.setRequestHandler("tools/list", ({ params }) =>
    params?.cursor === ""
      ? { tools: [tool("ticket"), tool("second")] }
      : { tools: [tool("first")], nextCursor: "" },
  );
  server.setRequestHandler("tools/call", ({ params }) => said(`own ${params.name}`));
  const client = await link(server);
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual(["act_v1", "issue_read_v1", "ticket_v2", "first", "second"]);
  expect(await client.callTool({ name: "second" })).toEqual(said("own second"));
  const moved = await client.callTool({ name: "ticket", arguments: oldTicket });
  expect(moved.structuredContent).toEqual({ id: "T1" });
});

const ownHandlers = {
  "tools/list": () => ({ tools: [tool("own")] }),
  "tools/call": ({ params }) => said(`own ${params.name}`),
};

async function expectBoth(client, listed = ["own"]) {
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual(["act_v1", "issue_read_v1", "ticket_v2", ...listed]);
  expect(await client.callTool({ name: "own" })).toEqual(said("own own"));
  const ours = await client.callTool({ name: "ticket_v2", arguments: newTicket });
  expect(ours.structuredContent).toEqual({ id: "T1", queue: "it" });
  const malformed = client.callTool({ name: "ticket_v2", arguments: "{}" });
  await expect(malformed).rejects.toMatchObject({ code: -32602 });
}

test("joins a gateway that answers through its fallback handler", async () => {
  const server = besideOwnHandler();
  server.fallbackRequestHandler = async (request) => ownHandlers[request.method](request);
  await expectBoth(await link(server));
});

test("joins handlers that are set after the server connects", async () => {
  const server = besideOwnHandler();
  const client = await link(server);
  for (const entry of Object.entries(ownHandlers)) server.setRequestHandler(...entry);
  await expectBoth(client);
});

test("joins a server that answers calls but lists nothing", async () => {
  const server = besideOwnHandler();
  server.setRequestHandler("tools/call", ownHandlers["tools/call"]);
  await expectBoth(await link(server), []);
});

test("answers as if alone beside a fallback that is for other methods", async () => {
  const server = served();
  server.fallbackRequestHandler = () => Promise.reject(new ProtocolError(-32601, "No method."));
  const client = await link(server);
  expect((await client.listTools()).tools).toHaveLength(3);
  await expect(client.callTool({ name: "tickets_v2" })).rejects.toThrow('mean "ticket_v2"');
});

test.each([false, true])("runs behind middleware added later (own tools: %s)", async (hasOwn) => {
  const mcp = new McpServer(info);
  served(mcp);
  if (hasOwn) mcp.registerTool("own", {}, () => said("own"));
  mcp.server.use("tools/call", () => said("denied"));
  const client = await link(mcp);
  expect(await client.callTool({ name: "ticket_v2", arguments: newTicket })).toEqual(
    said("denied"),
  );
});

test.each([
  ["suffix", "act_v2", { name: "ticket_v1", arguments: oldTicket }],
  ["tagged", "act", { name: "ticket", arguments: { ...oldTicket, schema_version: 1 } }],
])("serves the %s scheme", async (scheme, first, call) => {
  const client = await link(served(undefined, { scheme }));
  expect((await client.listTools()).tools[0].name).toBe(first);
  // A plain request, since this client holds today's list and the call is from an older one.
  const result = await client.request({ method: "tools/call", params: call });
  expect(result.structuredContent).toEqual({ id: "T1" });
});

test("suggests the nearest name, and refuses a cursor that it never gave", async () => {
  const client = await link(served());
  await expect(client.callTool({ name: "tickets_v2" })).rejects.toThrow('mean "ticket_v2"');
  await expect(client.listTools({ cursor: "x" })).rejects.toMatchObject({ code: -32602 });
  expect(errorOf(await client.callTool({ name: "ticket_v2" })).error).toBe("schema_mismatch");
});

test.each([
  [new ProtocolError(-32600, "Sign in first."), "Sign in first.", 0],
  [new Error("password=hunter2"), "could not start the call", 1],
])("runs no handler when context throws %s", async (error, shown, reported) => {
  const server = served(undefined, { context: () => Promise.reject(error) });
  server.onerror = vi.fn();
  const client = await link(server);
  const before = seen.length;
  await expect(client.callTool({ name: "ticket_v2", arguments: newTicket })).rejects.toThrow(shown);
  expect(seen).toHaveLength(before);
  expect(server.onerror).toHaveBeenCalledTimes(reported);
});

test("labels calls by their request, and keeps the server's cache hints", async () => {
  const cacheHints = { "tools/list": { ttlMs: 5000 } };
  const agent = ({ http }) => http.req.headers.get("mcp-name");
  const handler = createMcpHandler(() => served(withTools({ cacheHints }), { agent }));
  const mcp = await overHttp("v2 on 2026-07-28", handler);
  expect((await mcp.client.listTools()).ttlMs).toBe(5000);
  expect((await mcp.call("act_v1", { do: "context" })).structuredContent.agent).toBe("act_v1");
});

test("says what is wrong with how it was set up", async () => {
  expect(() => served(undefined, { scheme: "plain" })).toThrow("major, suffix, tagged");
  expect(() => served({})).toThrow("from @modelcontextprotocol/server");
  const connected = withTools();
  await link(connected);
  expect(() => served(connected)).toThrow("before connect");
});

test.each(CLIENTS.slice(0, 2))("announces and cancels in an HTTP session of %s", async (kind) => {
  const toolbox = createToolbox({ handlers });
  const server = served(undefined, {}, toolbox);
  const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => "s" });
  await server.connect(transport);
  const streams = [];
  const mcp = await overHttp(kind, {
    async fetch(request) {
      const response = await transport.handleRequest(request);
      if (request.method === "GET") streams.push(response);
      return response;
    },
    close: () => server.close(),
  });
  const heard = await mcp.listen();
  await eventually(() => expect(streams).toHaveLength(1));
  toolbox.setRouting(killTicket);
  await eventually(() => expect(heard).toHaveLength(1));

  const controller = new AbortController();
  const call = mcp.call("act_v1", { do: "wait" }, { signal: controller.signal }).catch(() => {});
  await eventually(() => expect(seen.at(-1)).toBe("waiting"));
  controller.abort();
  await call;
  await eventually(() => expect(seen.at(-1)).toBe("aborted"));
});

test.each(CLIENTS.slice(0, 2))("cancels when %s closes a sessionless request", async (kind) => {
  const mcp = await overHttp(
    kind,
    createMcpHandler(() => served()),
  );
  const call = mcp.call("act_v1", { do: "wait" }).catch(() => {});
  await eventually(() => expect(seen.at(-1)).toBe("waiting"));
  await mcp.close();
  await call;
  await eventually(() => expect(seen.at(-1)).toBe("aborted"));
});

describe("with tools of other shapes", async () => {
  const outputs: Record<string, [schema: string, result: object]> = {
    price: [
      `Type.Object({
        multipleOf: Type.Integer({ multipleOf: 5 }),
        items: Type.Array(Type.Tuple([Type.String(), Type.Number({ multipleOf: 0.01 })])),
      })`,
      { multipleOf: 10, items: [["tea", 19.99]] },
    ],
    same_id_a: [`Type.Object({ a: Type.Number() }, { $id: "Result" })`, { a: 1 }],
    same_id_b: [`Type.Object({ b: Type.Number() }, { $id: "Result" })`, { b: 2 }],
    escapes: [
      `Type.Object({
        slug: Type.String({ pattern: odd, not: { pattern: "^\\\\_" } }),
        map: Type.Record(Type.String({ pattern: odd }), Type.Number(), { additionalProperties: false }),
        one: Type.Unsafe({ oneOf: [{ type: "string", pattern: odd }, { const: "A" }] }),
      })`,
      { slug: "a_b", map: { a_b: 1 }, one: "A" },
    ],
  };
  const shapes = new Scratch().tool(
    "search",
    `unversioned: [1], versions: {
      1: { input: Type.Object({ q: Type.String() }), output: Type.Object({ hits: Type.Number() }) },
      2: {
        input: Type.Object({ q: Type.String(), limit: Type.Optional(Type.Integer()) }),
        output: Type.Object({ hits: Type.Integer() }),
      },
    }`,
  );
  const handlers = { search: ({ limit = 9 }) => ({ hits: limit }) };
  for (const [name, [output, result]] of Object.entries(outputs)) {
    const versions = `versions: { 1: { verbatim: true, input: Type.Object({}), output: ${output} } }`;
    shapes.tool(name, versions, String.raw`const odd = "^[a-z\\_]+$";`);
    handlers[name] = () => result;
  }
  await shapes.must("gen");
  const toolbox = (await shapes.load()).createToolbox({ handlers });
  const client = (kind) =>
    overHttp(
      kind,
      createMcpHandler(() => served(undefined, {}, toolbox)),
    );
  const listed = async (mcp, name) =>
    (await mcp.client.listTools()).tools.find((each) => each.name === name);

  test.each(CLIENTS)("%s accepts every valid result", async (kind) => {
    const mcp = await client(kind);
    const { outputSchema } = await listed(mcp, "price_v1");
    expect(outputSchema.properties.multipleOf).toEqual({ type: "integer", multipleOf: 5 });
    for (const [name, [, result]] of Object.entries(outputs)) {
      expect((await mcp.call(`${name}_v1`, {})).structuredContent).toEqual(result);
    }
  });

  test.each(CLIENTS)("after a rollback, %s is served with either list", async (kind) => {
    onTestFinished(() => toolbox.setRouting({}));
    const [yesterday, today] = [await client(kind), await client(kind)];
    expect((await listed(yesterday, "search")).inputSchema.properties).toHaveProperty("limit");
    const answer = (hits) => [{ type: "text", text: JSON.stringify({ hits }) }];
    for (const status of ["deprecated", "retired"]) {
      toolbox.setRouting({ search: { 1: { status: "active" }, 2: { status } } });
      expect((await listed(today, "search")).inputSchema.properties).not.toHaveProperty("limit");
      expect((await today.call("search", { q: "a" })).content).toEqual(answer(9));
      expect((await yesterday.call("search", { q: "a", limit: 2 })).content).toEqual(answer(2));
    }

    toolbox.setRouting({ search: { 1: { status: "active" }, 2: { killed: "temporary" } } });
    expect((await yesterday.call("search", { q: "a" })).content).toEqual(answer(9));
    const refused = errorOf(await yesterday.call("search", { q: "a", limit: 2 }));
    expect(refused).toMatchObject({ error: "schema_mismatch", details: [{ path: "limit" }] });

    toolbox.setRouting({ search: { 2: { status: "deprecated" } } });
    // A new list would bring nothing else.
    expect((await today.call("search", { q: "a" })).content).toHaveLength(1);
  });
});

test.each(CLIENTS)("leaves no listener behind the requests of %s", async (kind) => {
  const toolbox = createToolbox({ handlers });
  const listeners = { made: 0, open: 0 };
  const counting = {
    ...toolbox,
    onRoutingChange(listener) {
      listeners.made++;
      listeners.open++;
      const unsubscribe = toolbox.onRoutingChange(listener);
      return () => {
        listeners.open--;
        unsubscribe();
      };
    },
  };
  const handler = createMcpHandler(() => served(undefined, {}, counting));
  const mcp = await overHttp(kind, handler);
  await mcp.listen();
  await Promise.all(Array.from({ length: 10 }, () => mcp.call("ticket_v2", newTicket)));
  await mcp.call("nothing", {}).catch(() => {});
  expect(listeners.made).toBeGreaterThan(10);
  await eventually(() => expect(listeners.open).toBe(0));
});

test("onListChange outlives a listener that throws, and stops when told to", async () => {
  const toolbox = createToolbox({ handlers });
  const [stopped, failing] = [vi.fn(), vi.fn(() => Promise.reject(new Error("gone")))];
  const stop = onListChange(toolbox, stopped);
  onListChange(toolbox, failing);
  toolbox.setRouting(killTicket);
  stop();
  toolbox.setRouting({});
  await eventually(() => expect(failing).toHaveBeenCalledTimes(2));
  expect(stopped).not.toHaveBeenCalled();
});

test("a result that cannot be sent is one failed call, however it was asked for", async () => {
  const onEvent = vi.fn();
  const toolbox = createToolbox({ handlers, onEvent });
  const call = { name: "act_v1", arguments: { do: "map" } };
  await (await link(served(undefined, {}, toolbox))).callTool(call);
  const run = await toolbox.start({ pins: { act: 1 } });
  await run.respond(call);
  await expect(toTools(run).act_v1.execute(call.arguments, {})).rejects.toThrow("result_invalid");
  const failure = [{ ok: false, error: "result_invalid", cause: expect.any(TypeError) }];
  expect(onEvent.mock.calls).toMatchObject([failure, failure, failure]);
});
