// The same set-ups on both SDKs: alone, beside the server's own tools, and with a filter.
import { createMcpHandler } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { serve } from "../../dist/runtime/integrations/mcp.js";
import { generateProject } from "../access/servers-project.js";
import { link, said, SDKS } from "./mcp-sdks.js";
import { connect, errorOf, host, info } from "./mcp-support.js";
import { generateProject as generateDesk } from "./project.js";

const [open, desk] = await Promise.all([
  generateProject({ scheme: "stable" }),
  generateDesk().then((project) => project.load("app.js")),
]);
const ours = ["pay", "search", "wipe"];
const stated = { authorize: () => true };
const eventually = (check) => vi.waitFor(check, 10_000);

describe.each(Object.entries(SDKS))("on SDK %s", (_, sdk) => {
  const lowLevel = () => new sdk.Server(info, { capabilities: { tools: {} } });
  const highLevel = () => new sdk.McpServer(info);
  const listing = { tools: [{ name: "ping", inputSchema: { type: "object" } }] };
  const register = (mcp) => mcp.registerTool("ping", {}, () => said("pong"));
  const handle = (target) => {
    const server = target.server ?? target;
    server.setRequestHandler(sdk.list, () => listing);
    server.setRequestHandler(sdk.call, () => said("pong"));
  };
  const replace = (mcp) => (register(mcp), handle(mcp));
  const fallBack = (server) => {
    server.fallbackRequestHandler = async ({ method }) =>
      method === "tools/list" ? listing : said("pong");
  };

  test.each([lowLevel, highLevel])("it serves alone, and announces changes (%#)", async (make) => {
    const { toolbox, ran } = open();
    const server = make();
    serve(server, toolbox);
    const { client, names, call } = await link(server);
    expect(await names()).toEqual(ours);
    await call("pay", { amount: 2 });
    expect(ran).toMatchObject([{ args: { cents: 200 } }]);
    await expect(call("serch")).rejects.toThrow('mean "search"');
    await expect(call("wipe", "{}")).rejects.toMatchObject({ code: -32602 });
    await expect(client.listTools({ cursor: "x" })).rejects.toMatchObject({ code: -32602 });
    const heard = vi.fn();
    client.setNotificationHandler("notifications/tools/list_changed", heard);
    toolbox.setRouting({ pay: { 2: { killed: "temporary" } } });
    await eventually(() => expect(heard).toHaveBeenCalledOnce());
  });

  describe.each([
    ["registerTool", highLevel, register, false],
    ["its own handlers", lowLevel, handle, true],
    ["handlers in place of registerTool's", highLevel, replace, true],
    ["a fallback", lowLevel, fallBack, true],
  ])("beside %s", (_, make, addOwn, needsAuthorize) => {
    describe.each(["before", "after"])("set %s serve", (when) => {
      async function start(toolbox, options) {
        const server = make();
        if (when === "before") addOwn(server);
        serve(server, toolbox, options);
        if (when === "after") addOwn(server);
        return link(server);
      }

      test("both kinds of tool are listed and called", async () => {
        const { names, call } = await start(open(needsAuthorize ? stated : {}).toolbox);
        expect(await names()).toEqual([...ours, "ping"]);
        expect((await call("wipe")).structuredContent).toEqual({ done: true });
        expect(await call("ping")).toEqual(said("pong"));
        await expect(call("toolpin_handler_probe")).rejects.toMatchObject({ code: -32602 });
      });

      test.runIf(needsAuthorize)("no call runs without authorize", async () => {
        const { toolbox, ran } = open();
        const wipe = start(toolbox).then(({ call }) => call("wipe"));
        await expect(wipe).rejects.toThrow(/authorize|not set up/);
        expect(ran).toEqual([]);
      });

      test.each(["wipe", "ping"])("a filter takes %s away", async (hidden) => {
        const { toolbox, ran } = open(stated);
        const { names, call } = await start(toolbox, { filter: async (tool) => tool !== hidden });
        const left = [...ours, "ping"].filter((name) => name !== hidden);
        expect(await names()).toEqual(left);
        await expect(call(hidden)).rejects.toThrow(`There is no tool named "${hidden}"`);
        expect(ran).toEqual([]);
        expect((await call(left.at(-1))).isError).toBeUndefined();
      });
    });
  });

  test("a tool of the server's that passes the filter can still be cancelled", async () => {
    const mcp = highLevel();
    const signals = [];
    mcp.registerTool("wait", {}, (request) => {
      signals.push((request.mcpReq ?? request).signal);
      return new Promise(() => {});
    });
    serve(mcp, open().toolbox, { filter: () => true });
    const controller = new AbortController();
    (await link(mcp)).call("wait", {}, { signal: controller.signal }).catch(() => {});
    await eventually(() => expect(signals).toHaveLength(1));
    controller.abort();
    await eventually(() => expect(signals[0].aborted).toBe(true));
  });
});

describe("a filter", () => {
  function filtered(toolbox, options) {
    const server = new SDKS.v2.Server(info);
    serve(server, toolbox, options);
    return server;
  }

  test("is asked of the tool that a replaced name reaches", async () => {
    const toolbox = desk.createToolbox({ handlers: desk.handlers });
    const only = await link(filtered(toolbox, { filter: (tool) => tool === "issue_read" }));
    expect(await only.names()).toEqual(["issue_read_v1"]);
    expect((await only.call("get_issue", { number: 7 })).structuredContent.number).toBe(7);
    const without = await link(filtered(toolbox, { filter: (tool) => tool !== "issue_read" }));
    for (const name of ["get_issue", "issue_read_v1", "issue_read_v2"]) {
      await expect(without.call(name, { number: 7 })).rejects.toThrow(
        `There is no tool named "${name}". Call "act_v1" or "ticket_v2".`,
      );
    }
  });

  test("narrows an agent's tools, and its hints", async () => {
    const options = { agent: "research", filter: (tool) => tool !== "search" };
    const { names, call } = await link(filtered(open().toolbox, options));
    expect(await names()).toEqual([]);
    for (const name of ["search", "wipe"]) await expect(call(name)).rejects.toThrow("No tool is");
  });

  test.each([() => "yes", () => Promise.reject(new Error("secret"))])(
    "allows nothing unless it gives true (%#)",
    async (filter) => {
      const { toolbox, ran } = open();
      const { call } = await link(filtered(toolbox, { filter }));
      await expect(call("wipe")).rejects.toThrow(/no tool named|could not tell/);
      expect(ran).toEqual([]);
    },
  );

  test.each([
    [{}, "public"],
    [{ filter: () => true }, "private"],
    [{ agent: () => "research" }, "private"],
  ])("or an agent keeps a list out of shared caches (%#)", async (options, cacheScope) => {
    const { toolbox } = open();
    const cacheHints = { "tools/list": { ttlMs: 5000, cacheScope: "public" } };
    const site = await host(
      createMcpHandler(() => {
        const server = new SDKS.v2.McpServer(info, { cacheHints });
        serve(server, toolbox, options);
        return server;
      }),
    );
    const mcp = await connect("v2 on 2026-07-28", site);
    onTestFinished(() => mcp.close().then(() => site.close()));
    expect(await mcp.client.listTools()).toMatchObject({ ttlMs: 5000, cacheScope });
  });

  test("leaves a switched-off tool its own refusal", async () => {
    const { toolbox } = open();
    toolbox.setRouting({ wipe: { 1: { killed: "temporary" }, 2: { killed: "temporary" } } });
    const { call } = await link(filtered(toolbox, { filter: () => true }));
    expect(errorOf(await call("wipe")).error).toBe("schema_version_killed");
  });
});
