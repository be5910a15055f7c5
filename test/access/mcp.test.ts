import { Client } from "@modelcontextprotocol/client";
import {
  createMcpHandler,
  InMemoryTransport,
  McpServer,
  ProtocolError,
  Server,
} from "@modelcontextprotocol/server";
import { Response as UndiciResponse } from "undici";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { onListChange, serve } from "../../dist/runtime/integrations/mcp.js";
import { CLIENTS, connect, errorOf, host, info } from "../integrations/mcp-support.js";
import { generateProject as generateOther } from "../integrations/project.js";
import { generateProject, lateRouting } from "./servers-project.js";

const [suffix, stable, moved, other] = await Promise.all([
  generateProject(),
  generateProject({ scheme: "stable" }),
  generateProject({ scheme: "stable", formerScheme: "major" }),
  generateOther().then((project) => project.load("app.js")),
]);

const eventually = (check) => vi.waitFor(check, 20_000);
const said = (text) => ({ content: [{ type: "text", text }] });
const withTools = { capabilities: { tools: {} } };
const unknownTool = { code: -32602 };

async function link(server) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await server.connect(far);
  const client = new Client(info);
  const heard = [];
  client.setNotificationHandler("notifications/tools/list_changed", () => void heard.push(1));
  await client.connect(near);
  onTestFinished(() => client.close());
  return {
    heard,
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    call: (name, args = {}) => client.callTool({ name, arguments: args }),
  };
}

function served(toolbox, options, server = new Server(info)) {
  server.onerror = vi.fn();
  serve(server, toolbox, options);
  return server;
}

async function overHttp(kind, toolbox, options) {
  const site = await host(createMcpHandler(() => served(toolbox, options)));
  const mcp = await connect(kind, site);
  onTestFinished(() => mcp.close().then(() => site.close()));
  return mcp;
}

describe("names", () => {
  test.each([
    [
      "a suffix project",
      suffix,
      ["pay_v2", "search_v3", "wipe"],
      ["search_v2", "search", "pay_v1"],
    ],
    ["a stable project", stable, ["pay", "search", "wipe"], ["search_v1", "search_v3", "pay_v2"]],
    ["a project that moved", moved, ["pay", "search", "wipe"], ["search_v2", "pay_v1"]],
  ])("that no list of %s has shown are unknown", async (_, open, listed, unlisted) => {
    const { toolbox, ran } = open();
    const server = served(toolbox);
    server.use("tools/call", (message, request, next) =>
      message.params.name === "wipe" ? said("denied") : next(message, request),
    );
    const { names, call } = await link(server);
    expect(await names()).toEqual(listed);
    expect(await call("wipe")).toEqual(said("denied"));
    for (const name of ["wipe_v1", "wipe_v2", ...unlisted]) {
      await expect(call(name), name).rejects.toMatchObject(unknownTool);
    }
    expect(ran).toEqual([]);
  });

  test.each([
    ["suffix", ["wipe", "wipe_v1", "wipe_v2"], ["search"]],
    ["tagged", ["wipe"], ["wipe_v1", "search_v3"]],
  ])("under %s, the unversioned name is among those shown", async (scheme, shown, unlisted) => {
    const { call } = await link(served(suffix().toolbox, { scheme }));
    for (const name of shown) expect((await call(name)).structuredContent).toEqual({ done: true });
    for (const name of unlisted) await expect(call(name)).rejects.toMatchObject(unknownTool);
  });

  test("of the former scheme go on working", async () => {
    const { call } = await link(served(moved().toolbox));
    expect((await call("search_v1", { q: "a" })).structuredContent).toMatchObject({ hits: 1 });
    expect((await call("search_v3", { query: "a" })).structuredContent).toMatchObject({ total: 1 });
  });
});

test.each([
  ["a Response", () => Response.json({}, { status: 401 }), "status 401"],
  ["undici's Response", () => new UndiciResponse(null, { status: 403 }), "status 403"],
  ["a thrown Response", () => Promise.reject(new Response(null, { status: 401 })), "status 401"],
  ["a ProtocolError", () => new ProtocolError(-32600, "Sign in."), "Sign in."],
  ["an Error", () => new Error("secret"), "could not start the call"],
])("nothing runs when context gives %s", async (_, context, message) => {
  const { toolbox, ran } = stable();
  await expect((await link(served(toolbox, { context }))).call("wipe")).rejects.toThrow(message);
  expect(ran).toEqual([]);
});

test("an error result from context is the answer", async () => {
  const { toolbox, ran } = stable();
  const refusal = { ...said("Sign in."), isError: true };
  const { call } = await link(served(toolbox, { context: () => refusal }));
  expect([await call("wipe"), ran]).toEqual([refusal, []]);
});

describe("a server with its own tools/call handler", () => {
  const deny = (server) =>
    (server.server ?? server).setRequestHandler("tools/call", () => said("no"));
  const ping = (mcp) => mcp.registerTool("ping", {}, () => said("pong"));
  const servers = {
    Server: () => new Server(info, withTools),
    McpServer() {
      const mcp = new McpServer(info);
      mcp.server.registerCapabilities(withTools.capabilities);
      return mcp;
    },
  };

  describe.each(Object.entries(servers))("as a %s", (_, make) => {
    test("does not start, whenever the handler is set", async () => {
      const { toolbox } = stable();
      for (const steps of [
        [deny, (server) => serve(server, toolbox)],
        [(server) => serve(server, toolbox), deny, link],
        [(server) => serve(server, toolbox), link, deny],
      ]) {
        const server = make();
        const start = async () => {
          for (const step of steps) await step(server);
        };
        await expect(start()).rejects.toThrow("authorize");
      }
    });

    test("starts once access is stated", async () => {
      const server = make();
      deny(server);
      serve(server, stable({ authorize: ({ tool }) => tool !== "wipe" }).toolbox);
      const { call } = await link(server);
      expect(errorOf(await call("wipe")).error).toBe("not_authorized");
      expect((await call("pay", { amount: 1 })).structuredContent).toEqual({ done: true });
      expect(await call("other")).toEqual(said("no"));
    });
  });

  test("may be any handler, where serve is given an McpServer's Server", () => {
    const mcp = new McpServer(info);
    serve(mcp.server, stable().toolbox);
    expect(() => ping(mcp)).toThrow("pass serve the McpServer");
  });

  test("cannot replace registerTool's after serve", () => {
    const mcp = served(stable().toolbox, {}, new McpServer(info));
    ping(mcp);
    expect(() => deny(mcp)).toThrow("authorize");
  });

  test.each([
    ["replaced registerTool's before serve", (mcp) => (ping(mcp), deny(mcp))],
    ["is its fallback", (mcp) => (mcp.server.fallbackRequestHandler = async () => said("no"))],
  ])("that %s lets no call run", async (_, setUp) => {
    const { toolbox, ran } = stable();
    const mcp = new McpServer(info);
    setUp(mcp);
    serve(mcp, toolbox);
    mcp.server.onerror = vi.fn();
    await expect((await link(mcp)).call("wipe")).rejects.toThrow("not set up");
    expect(mcp.server.onerror.mock.calls[0][0].message).toContain("authorize");
    expect(ran).toEqual([]);
  });

  test.each([
    ["before serve", (mcp, toolbox) => (ping(mcp), serve(mcp, toolbox))],
    ["after serve", (mcp, toolbox) => (serve(mcp, toolbox), ping(mcp))],
  ])("is not one that calls registerTool %s", async (_, setUp) => {
    const mcp = new McpServer(info);
    setUp(mcp, stable().toolbox);
    const { names, call } = await link(mcp);
    expect(await names()).toEqual(["pay", "search", "wipe", "ping"]);
    expect((await call("wipe")).structuredContent).toEqual({ done: true });
    expect(await call("ping")).toEqual(said("pong"));
  });

  test.each([false, true])("is not one with two toolboxes (own tools: %s)", async (hasOwn) => {
    const mcp = new McpServer(info);
    if (hasOwn) ping(mcp);
    serve(mcp, stable().toolbox);
    serve(mcp, other.createToolbox({ handlers: other.handlers }));
    const { call } = await link(mcp);
    expect((await call("wipe")).structuredContent).toEqual({ done: true });
    expect((await call("act_v1", { do: "context" })).isError).toBeUndefined();
  });
});

describe("an agent that the server names", () => {
  test.each(["research", async () => "research"])("has only its tools", async (agent) => {
    const { toolbox, ran } = stable();
    const { names, call } = await link(served(toolbox, { agent }));
    expect(await names()).toEqual(["search"]);
    expect(errorOf(await call("wipe")).error).toBe("unknown_tool");
    await call("search", { schema_version: 3, query: "a" });
    expect(ran).toEqual([{ tool: "search", args: { query: "a" }, agent: "research" }]);
  });

  test.each(["reserch", "guest", "", null])("gets nothing as %j", async (agent) => {
    const { toolbox, ran } = stable();
    expect(() => served(toolbox, { agent })).toThrow("not in agents.ts");
    const server = served(toolbox, { agent: () => agent });
    const { names, call } = await link(server);
    await expect(names()).rejects.toThrow("could not list");
    await expect(call("wipe")).rejects.toThrow("could not start");
    expect(server.onerror.mock.calls[0][0].message).toContain("not in agents.ts");
    expect(ran).toEqual([]);
  });

  test("is not needed for a label", async () => {
    const { toolbox, ran } = stable();
    await (await link(served(toolbox, { label: () => "desktop" }))).call("wipe");
    expect(ran).toEqual([{ tool: "wipe", args: {}, agent: "desktop" }]);
  });

  test("hears only of changes to its own list", async () => {
    const { toolbox } = stable();
    const research = await link(served(toolbox, { agent: "research" }));
    const anyone = await link(served(toolbox));
    toolbox.setRouting({ pay: { 2: { killed: "temporary" } } });
    await eventually(() => expect(anyone.heard).toHaveLength(1));
    await research.names();
    expect(research.heard).toEqual([]);
  });
});

describe("a stable project", () => {
  test.each(CLIENTS)("gives %s each major's result, whichever list it holds", async (kind) => {
    const { toolbox } = stable();
    const mcp = await overHttp(kind, toolbox);
    const rollback = { search: { 2: { status: "active" }, 3: { status: "deprecated" } } };
    for (const [routing, first] of [
      [{}, "total"],
      [rollback, "hits"],
    ]) {
      toolbox.setRouting(routing);
      const { outputSchema } = (await mcp.client.listTools()).tools[1];
      expect(outputSchema.anyOf.map(({ required }) => required[0])).toHaveLength(2);
      expect(outputSchema.anyOf[0].required).toContain(first);
      const top = { below: [{ below: [] }] };
      expect((await mcp.call("search", { q: "a" })).structuredContent).toEqual({ hits: 1, top });
      const tagged = await mcp.call("search", { schema_version: 3, query: "a" });
      expect(tagged.structuredContent).toEqual({ total: 1, top });
    }
  });

  test("gives notice to an older major, and none after a rollback within one", async () => {
    const { toolbox } = stable();
    const { call, heard } = await link(served(toolbox));
    expect((await call("pay", { amount: 1 })).content[1].text).toContain("deprecated");
    expect((await call("pay", { schema_version: 2, cents: 1 })).content).toHaveLength(1);
    toolbox.setRouting({ wipe: { 1: { status: "active" }, 2: { status: "deprecated" } } });
    await eventually(() => expect(heard).toHaveLength(1));
    expect((await call("wipe")).content).toHaveLength(1);
  });
});

test("refuses lists and calls until routing has been read, and then announces the list", async () => {
  const { options, arrive } = lateRouting();
  const { toolbox, ran } = stable(options);
  const listener = vi.fn();
  onListChange(toolbox, listener);
  const { names, call, heard } = await link(served(toolbox));
  const data = { error: "routing_unavailable", retryable: true };
  await expect(names()).rejects.toMatchObject({ code: -32603, data });
  expect(errorOf(await call("wipe")).error).toBe("routing_unavailable");
  expect(ran).toEqual([]);
  arrive();
  await eventually(() => expect([heard.length, listener.mock.calls.length]).toEqual([1, 1]));
  expect(await names()).toEqual(["pay", "search", "wipe"]);
});
