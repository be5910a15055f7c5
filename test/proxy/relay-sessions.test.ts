import { request } from "node:http";
import type { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, test, vi } from "vitest";
import { call, child, isAlive, publishedProject, until } from "./relay-support.js";

vi.setConfig({ testTimeout: 90_000 });
const { project, events, proxy, httpServer, v1, v2 } = publishedProject("v1");
const json = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const initialize = JSON.stringify({
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "raw", version: "1" },
  },
});

function statusOf(url: URL, headers: object, body = initialize) {
  return new Promise((resolve, reject) => {
    request(url, { method: "POST", headers: { ...json, ...headers } }, (response) =>
      response.resume().on("end", () => resolve(response.statusCode)),
    )
      .on("error", reject)
      .end(body);
  });
}

test("each session has its own child, which ends with it", async () => {
  const running = proxy(...child("v1"), "--port", "0");
  const url = await running.address();
  expect(url.hostname).toBe("127.0.0.1");
  await until(() => expect(events("method").map(({ method }) => method)).toContain("tools/list"));

  const clients = [await v1(url), await v1(url)];
  const actions = ["decline", "cancel"] as const;
  clients.forEach((client, index) =>
    client.setRequestHandler(ElicitRequestSchema, () => ({ action: actions[index]! })),
  );
  expect(await Promise.all(clients.map((client) => call(client, "ask")))).toEqual(actions);
  const pids = events("called").map(({ pid }) => pid);
  expect(new Set(pids).size).toBe(2);

  await (clients[0]!.transport as StreamableHTTPClientTransport).terminateSession();
  await until(() => expect(pids.filter(isAlive)).toHaveLength(1));
  running.process.kill();
  await running.exited;
  expect(
    events("started")
      .map(({ pid }) => pid)
      .filter(isAlive),
  ).toEqual([]);
});

test("progress comes on its request's stream", async () => {
  const url = await proxy(...child("v1"), "--port", "0").address();
  const headers = { ...json, "mcp-session-id": (await v1(url)).transport!.sessionId! };
  const streams = ["a", "b"].map(async (value) => {
    const params = { name: "progress", arguments: { value }, _meta: { progressToken: value } };
    const body = JSON.stringify({ jsonrpc: "2.0", id: value, method: "tools/call", params });
    const text = await (await fetch(url, { method: "POST", headers, body })).text();
    return [...text.matchAll(/"progressToken":"(.)"/g)].map((match) => match[1]).join("");
  });
  expect(await Promise.all(streams)).toEqual(["aa", "bb"]);
});

test("a foreign Host or Origin, a huge body and an unknown session are refused", async () => {
  const url = await proxy(...child("v1"), "--port", "0", "--allow-host", "tools.example").address();
  expect(await statusOf(url, { host: "other.example" })).toBe(403);
  expect(await statusOf(url, { origin: "https://other.example" })).toBe(403);
  expect(await statusOf(url, {}, " ".repeat(5 * 2 ** 20))).toBe(413);
  expect(await statusOf(url, {}, "{")).toBe(400);
  expect(await statusOf(url, { "mcp-session-id": "none" })).toBe(404);
  expect(await statusOf(url, { host: "tools.example", origin: "https://tools.example" })).toBe(200);
});

test("past 64 sessions, the idle one that was used longest ago makes room", async () => {
  const url = await proxy("--url", (await httpServer().address()).href, "--port", "0").address();
  const active = await v1(url);
  const ids: string[] = [];
  while (ids.length < 64) {
    const response = await fetch(url, { method: "POST", headers: json, body: initialize });
    await response.text();
    ids.push(response.headers.get("mcp-session-id")!);
  }
  const ping = JSON.stringify({ jsonrpc: "2.0", id: 2, method: "ping" });
  expect(await statusOf(url, { "mcp-session-id": ids[0] }, ping)).toBe(404);
  expect(await statusOf(url, { "mcp-session-id": ids[1] }, ping)).toBe(200);
  expect(await call(active, "echo", "hi")).toBe("hi");
});

test.each(["stdio", "url"])(
  "a client that negotiates falls back for an older server on %s",
  async (kind) => {
    const upstream = kind === "url" ? ["--url", (await httpServer().address()).href] : child("v1");
    const client = await v2(await proxy(...upstream, "--port", "0").address());
    expect(client.getNegotiatedProtocolVersion()).toBe("2025-11-25");
    expect(await call(client, "echo", "hi")).toBe("hi");
  },
);

test("an expired upstream session is opened again", async () => {
  const server = httpServer();
  const client = await v1(["--url", (await server.address()).href]);
  expect(await call(client, "echo", "one")).toBe("one");
  server.process.kill("SIGUSR2");
  await until(() => expect(events("expired")).toHaveLength(1));
  await expect(call(client, "echo", "two")).rejects.toThrow(/ended its session.*did not run/);
  expect(await call(client, "echo", "three")).toBe("three");
  server.process.kill("SIGUSR2");
  await until(() => expect(events("expired")).toHaveLength(2));
  expect(await client.ping()).toEqual({});
  expect(events("called")).toHaveLength(2);
});

test("credentials stay on their own side", async () => {
  const address = `${(await httpServer().address()).href}?key=query-secret`;
  const running = proxy(
    "--url",
    address,
    "--header",
    "Authorization: Bearer header-secret",
    "--port",
    "0",
  );
  const client = await v1(await running.address(), {
    authorization: "Bearer of-client",
    cookie: "a=of-client",
  });
  expect(await call(client, "echo", "hi")).toBe("hi");
  expect(new Set(events("headers").map(({ headers }) => headers.authorization))).toEqual(
    new Set(["Bearer header-secret"]),
  );
  expect(project.read("events.jsonl")).not.toContain("of-client");

  project.write("deny", "");
  const error = await call(client, "echo").catch((thrown) => `${thrown} ${JSON.stringify(thrown)}`);
  expect(error).toContain("HTTP 500");
  expect(error + running.output.stderr).not.toContain("-secret");
});
