import { createMcpHandler } from "@modelcontextprotocol/server";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { Scratch } from "../support/scratch.js";
import { CLIENTS, connect, errorOf, host } from "./mcp-support.js";
import { generateProject, newTicket, oldTicket, PIXEL } from "./project.js";

const project = await generateProject({
  // With `beside`, the server has a tool of its own, through which a test changes routing.
  "server.js": `
import { McpServer, Server } from "@modelcontextprotocol/server";
import { serve } from "toolpin/mcp";
import { z } from "zod";
import { createToolbox, handlers } from "./app.js";

export { onListChange } from "toolpin/mcp";
export const toolbox = createToolbox({ handlers });
export function build(beside) {
  const server = new (beside ? McpServer : Server)({ name: "desk", version: "1" });
  serve(server, toolbox, { agent: "desk", context: ({ mcpReq }) => mcpReq.method });
  if (!beside) return server;
  server.registerTool("route", { inputSchema: z.object({ table: z.any() }) }, ({ table }) => {
    toolbox.setRouting(table);
    return { content: [] };
  });
  return server;
}`,
  "stdio.js": `
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { build } from "./server.js";
serveStdio(() => build(process.argv[2] === "beside"));`,
});
const script = await project.bundle("stdio.js");
const { build, toolbox, onListChange } = await project.load("server.js");
const hosts = {};
for (const mode of ["alone", "beside"]) {
  const handler = createMcpHandler(() => build(mode === "beside"));
  onListChange(toolbox, () => handler.notify.toolsChanged());
  hosts[mode] = await host(handler);
}
afterAll(() => Promise.all(Object.values(hosts).map((each) => each.close())));

const eventually = (check) => vi.waitFor(check, { timeout: 10_000 });
const listed = ["act_v1", "issue_read_v1", "ticket_v2"];
const cases = CLIENTS.flatMap((kind) => [
  [kind, "HTTP", "alone"],
  [kind, "HTTP", "beside"],
  [kind, "stdio", "beside"],
]);

describe.each(cases)("client %s over %s, %s", (kind, transport, mode) => {
  // The SDK's HTTP handler keeps no session for the older revision, so nothing links two requests.
  const isStateless = transport === "HTTP" && !kind.endsWith("2026-07-28");
  let mcp;
  const route = async (table) =>
    transport === "HTTP" ? toolbox.setRouting(table) : mcp.call("route", { table });
  beforeAll(async () => {
    const stdio = { command: process.execPath, args: [script, mode] };
    mcp = await connect(kind, transport === "HTTP" ? hosts[mode] : stdio);
    return () => mcp.close();
  }, 60_000);

  test("lists the default versions, with their annotations and output schemas", async () => {
    expect(await mcp.names()).toEqual(mode === "beside" ? [...listed, "route"] : listed);
    expect((await mcp.client.listTools()).tools[2]).toMatchObject({
      title: "Ticket",
      description: "Open a ticket.",
      annotations: { destructiveHint: false },
      _meta: { "example.com/team": "it" },
      inputSchema: { required: ["title", "details"] },
      outputSchema: { required: ["id", "queue"] },
    });
  });

  test("completes a loop: call, mismatch, correction, result", async () => {
    const mismatch = await mcp.call("ticket_v2", oldTicket);
    expect(errorOf(mismatch).error).toBe("schema_mismatch");
    expect(errorOf(mismatch).hint).toContain("details");
    expect(await mcp.call("ticket_v2", newTicket)).toMatchObject({
      content: [{ type: "text", text: '{"id":"T1","queue":"it"}' }],
      structuredContent: { id: "T1", queue: "it" },
    });
  });

  test("answers yesterday's list in yesterday's shape", async () => {
    await route({ ticket: { 1: { status: "active" }, 2: { status: "shadow" } } });
    const { tools } = await mcp.client.listTools();
    const { outputSchema } = tools.find(({ name }) => name === "ticket");
    expect(outputSchema).toMatchObject({ required: ["id"], additionalProperties: false });
    await route({});
    const result = await mcp.call("ticket", oldTicket);
    expect(result.structuredContent).toEqual({ id: "T1" });
    expect(JSON.parse(result.content[0].text)).toEqual({ id: "T1" });
    expect(result.content[1].text).toMatch(/deprecated.*List the tools again, and use "ticket_v2"/);
    const merged = await mcp.call("get_issue", { number: 7 });
    expect(merged.structuredContent).toEqual({ method: "get", number: 7 });
  });

  test("shows the model what replaced a version that is refused", async () => {
    await route({ ticket: { 1: { status: "rejecting" } } });
    const refused = errorOf(await mcp.call("ticket", oldTicket));
    await route({});
    expect(refused.error).toBe("unknown_schema_version");
    expect(refused.hint).toContain('"ticket_v2"');
  });

  test("carries rich content, other results, failures and context", async () => {
    const act = (action) => mcp.call("act_v1", { do: action });
    expect((await act("image")).content).toEqual([
      { type: "text", text: '{"shown":true}' },
      { type: "image", mimeType: "image/png", data: PIXEL },
      { type: "resource_link", uri: "file:///report.txt", name: "report" },
    ]);
    expect((await act("list")).content).toEqual([{ type: "text", text: '["a","b"]' }]);
    expect(errorOf(await act("refuse"))).toMatchObject({ error: "tool_error", hint: "Use it." });
    expect(errorOf(await act("bigint")).error).toBe("result_invalid");
    expect(JSON.stringify(await act("crash"))).not.toContain("secret");
    const { structuredContent } = await act("context");
    expect(structuredContent).toEqual({ context: "tools/call", agent: "desk" });
  });

  test("refuses an unknown tool, malformed arguments and a rounded integer", async () => {
    await expect(mcp.call("tickets_v2", {})).rejects.toMatchObject({ code: -32602 });
    await expect(mcp.call("act_v1", '{"do":"list"}')).rejects.toMatchObject({ code: -32602 });
    expect((await mcp.call("get_issue", { number: 2 ** 53 + 2 })).isError).toBe(true);
  });

  test.skipIf(isStateless)("passes cancellation to the handler", async () => {
    const last = async () =>
      (await mcp.call("act_v1", { do: "seen" })).structuredContent.seen.at(-1);
    const controller = new AbortController();
    const call = mcp.call("act_v1", { do: "wait" }, { signal: controller.signal }).catch(() => {});
    await eventually(async () => expect(await last()).toBe("waiting"));
    controller.abort();
    await call;
    await eventually(async () => expect(await last()).toBe("aborted"));
  });

  test.skipIf(isStateless)("announces a change of the list, and no other change", async () => {
    const heard = await mcp.listen();
    await route({ ticket: { 1: { status: "retired" } } });
    await route({ ticket: { 2: { killed: "temporary" } } });
    await eventually(() => expect(heard).not.toEqual([]));
    expect(await mcp.names()).toContain("ticket");
    expect(heard).toHaveLength(1);
    await route({});
    await eventually(() => expect(heard).toHaveLength(2));
  });
});

test.each([
  ["--stdio", `"${process.execPath}" "${script}"`],
  ["--url", hosts.alone.url],
])("toolpin import %s reads back what is served", async (flag, source) => {
  const copy = new Scratch();
  await copy.must("import", flag, source);
  await copy.must("gen");
  const { createToolbox } = await copy.load();
  const imported = createToolbox({
    handlers: Object.fromEntries(listed.map((name) => [name, () => {}])),
  });
  const style = { format: "mcp", scheme: "major" };
  expect((await imported.list(style)).tools).toEqual((await toolbox.list(style)).tools);
});
