// `wrap`, around each SDK's own McpServer in its own process.
import { InMemoryTransport, Client as ClientV2 } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks/index.js";
import { InMemoryTransport as InMemoryV1 } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer as McpServerV1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { CLIENTS, connect, host } from "../integrations/mcp-support.js";
import { info, projectOf, proxyOf } from "./gate-support.js";

const shapes = {
  old: { inputSchema: z.object({ q: z.string() }), outputSchema: z.object({ hits: z.string() }) },
  new: {
    inputSchema: z.object({ query: z.string() }),
    outputSchema: z.object({ found: z.string() }),
  },
};
const resultOf = (value) => ({
  content: [{ type: "text", text: JSON.stringify(value) }],
  structuredContent: value,
  _meta: { trace: "t1" },
});

function serverOf(Server, shape) {
  const server = new Server(info);
  server.registerTool("search", shapes[shape], ({ query }) => resultOf({ found: query }));
  return server;
}

async function connectInMemory(server, client = new ClientV2(info), Transport = InMemoryTransport) {
  const [near, far] = Transport.createLinkedPair();
  await server.connect(far);
  await client.connect(near);
  return client;
}

const listOf = async (shape) =>
  (await (await connectInMemory(serverOf(McpServer, shape))).listTools()).tools;

const { catalog, project } = await projectOf(
  { tools: await listOf("old") },
  {
    tools: await listOf("new"),
    edits(scratch) {
      const file = "definitions/search/tool.ts";
      scratch.edit(file, "{ defineTool }", "{ defineTool, renamed }");
      const changes = '[renamed("q", "query"), renamed("hits", "found", { side: "output" })]';
      scratch.edit(file, "2: {", `2: { changes: ${changes},`);
    },
  },
);

test.each([
  ["v1", McpServerV1],
  ["v2", McpServer],
])("an McpServer of SDK %s answers an old call", async (_, Server) => {
  const client = await connectInMemory(proxyOf(catalog).proxy.wrap(serverOf(Server, "new")));
  onTestFinished(() => client.close());
  const result = await client.callTool({ name: "search", arguments: { q: "vpn" } });
  expect(result).toEqual(resultOf({ hits: "vpn" }));
});

test.each(CLIENTS)("createMcpHandler's servers, one for each request, answer %s", async (kind) => {
  const { proxy, log } = proxyOf(catalog);
  const site = await host(createMcpHandler(() => proxy.wrap(serverOf(McpServer, "new"))));
  const client = await connect(kind, site);
  onTestFinished(() => client.close().then(() => site.close()));
  expect(await client.names()).toEqual(["search"]);
  expect(await client.call("search", { q: "vpn" })).toMatchObject(resultOf({ hits: "vpn" }));
  expect((await client.call("search", { q: 5 })).isError).toBe(true);
  expect(log).toEqual([]);
});

test("a task's later result comes back in the caller's version", async () => {
  const tasks = { requests: { tools: { call: {} } } };
  const taskStore = new InMemoryTaskStore();
  const server = new McpServerV1(info, { capabilities: { tasks }, taskStore });
  server.experimental.tasks.registerToolTask(
    "search",
    { ...shapes.new, execution: { taskSupport: "optional" } },
    {
      async createTask({ query }, { taskStore: store }) {
        const task = await store.createTask({ pollInterval: 1 });
        await store.storeTaskResult(task.taskId, "completed", resultOf({ found: query }));
        return { task };
      },
      getTask: (_, { taskId, taskStore: store }) => store.getTask(taskId),
      getTaskResult: (_, { taskId, taskStore: store }) => store.getTaskResult(taskId),
    },
  );
  const { proxy } = proxyOf(catalog);
  const client = await connectInMemory(proxy.wrap(server), new ClientV1(info), InMemoryV1);
  onTestFinished(() => client.close());
  const params = { name: "search", arguments: { q: "vpn" } };
  const messages = [];
  for await (const message of client.experimental.tasks.callToolStream(params, undefined, {
    task: {},
  }))
    messages.push(message);
  expect(messages[0].type).toBe("taskCreated");
  expect(messages.at(-1).result).toMatchObject(resultOf({ hits: "vpn" }));
});

test("a server that is connected already is refused", async () => {
  const server = serverOf(McpServer, "new");
  await connectInMemory(server);
  expect(() => proxyOf(catalog).proxy.wrap(server)).toThrow("Call wrap before connect");
});

test("either SDK's server and transport keep their types", async () => {
  project.write(
    "app.ts",
    `import { McpServer as V1 } from "@modelcontextprotocol/sdk/server/mcp.js";
    import { StdioServerTransport as StdioV1 } from "@modelcontextprotocol/sdk/server/stdio.js";
    import { Server } from "@modelcontextprotocol/server";
    import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
    import { createProxy } from "toolpin/proxy";
    import { catalog } from "./generated/index.js";
    const [proxy, info] = [createProxy(catalog), { name: "a", version: "1" }];
    await proxy.wrap(new V1(info)).connect(new StdioV1());
    await new Server(info).connect(proxy.pin(new StdioServerTransport()));
    await proxy.wrap(new Server(info)).connect(new StdioServerTransport());`,
  );
  expect(await project.tsc()).toEqual([]);
});
