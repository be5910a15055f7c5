// Mistakes in a server's own code run no call, and are told to the server and not to the client.
import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, Server } from "@modelcontextprotocol/server";
import { Hono } from "hono";
import { expect, onTestFinished, test, vi } from "vitest";
import { createHandler } from "../../runtime/integrations/http.js";
import { serve } from "../../runtime/integrations/mcp.js";
import { call, toolboxOf } from "../store/fixture.js";

const post = { method: "POST", body: JSON.stringify(call("search_v2")) };

test("over HTTP, a context of false runs nothing, and one of null is a context", async () => {
  const search = vi.fn(() => "found");
  const toolbox = toolboxOf({ handlers: { search } });
  const send = (context) =>
    createHandler(toolbox, { context: async () => context })(new Request("http://localhost", post));
  await expect(send(false)).rejects.toThrow("returned false");
  expect(search).not.toHaveBeenCalled();
  expect((await send(null)).status).toBe(200);
});

test("over MCP, a context of false runs nothing", async () => {
  const search = vi.fn(() => "found");
  const info = { name: "test", version: "1" };
  const server = new Server(info);
  server.onerror = vi.fn();
  serve(server, toolboxOf({ handlers: { search } }), { context: () => false });
  const client = new Client(info);
  const [near, far] = InMemoryTransport.createLinkedPair();
  await server.connect(far);
  await client.connect(near);
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  await expect(client.callTool(call(tools[0].name))).rejects.toThrow("nothing was done");
  expect(search).not.toHaveBeenCalled();
  expect(server.onerror.mock.calls[0][0].message).toContain("returned false");
});

test.each([
  ["read", (c) => c.req.json(), 500, "read request.clone()"],
  ["cloned", (c) => c.req.raw.clone().json(), 200, "found"],
])("a body that Hono's middleware has %s", async (_, read, status, words) => {
  const handler = createHandler(toolboxOf());
  const app = new Hono()
    .onError((error, c) => c.text(error.message, 500))
    .use((c, next) => read(c).then(next))
    .all("/", (c) => handler(c.req.raw));
  const response = await app.request("/", post);
  expect(response.status).toBe(status);
  expect(await response.text()).toContain(words);
});
