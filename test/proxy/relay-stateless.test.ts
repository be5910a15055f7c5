import { describe, expect, test, vi } from "vitest";
import { call, child, publishedProject, until } from "./relay-support.js";

vi.setConfig({ testTimeout: 90_000 });
const { events, proxy, httpServer, v1, v2 } = publishedProject("v2");

const upstreamOn = async (kind: string) =>
  kind === "url" ? ["--url", (await httpServer().address()).href] : child("v2");

describe.each(["stdio", "url"])("with an upstream on %s", (kind) => {
  test("clients with the same ids share one upstream, and get only their own messages", async () => {
    const url = await proxy(...(await upstreamOn(kind)), "--port", "0").address();
    const values = ["a", "b", "c"];
    const clients = await Promise.all(values.map(() => v2(url)));
    const heard = clients.map(async (client, index) => {
      expect(client.getNegotiatedProtocolVersion()).toBe("2026-07-28");
      await client.listTools();
      const messages: unknown[] = [];
      const { content } = await client.callTool(
        { name: "progress", arguments: { value: values[index] } },
        { onprogress: ({ message }) => messages.push(message) },
      );
      return [...messages, content[0]?.type === "text" && content[0].text].join("");
    });
    expect(await Promise.all(heard)).toEqual(["aaa", "bbb", "ccc"]);
    expect(events("started")).toHaveLength(1);
    expect(await call(await v1(url), "echo", "older")).toBe("older");
  });

  test("a client that hangs up cancels its call", async () => {
    const client = await v2(await proxy(...(await upstreamOn(kind)), "--port", "0").address());
    await client.listTools();
    const leaving = new AbortController();
    const waiting = client.callTool(
      { name: "wait", arguments: { value: "x" } },
      { signal: leaving.signal },
    );
    await until(() => expect(events("called")).toHaveLength(1));
    leaving.abort();
    await expect(waiting).rejects.toThrow(/abort/i);
    await until(() => expect(events("cancelled")).toMatchObject([{ cancelled: "x" }]));
  });

  test("a client on stdio is served, and a slow call outlasts the timeout", async () => {
    const client = await v2([...(await upstreamOn(kind)), "--timeout", "3"]);
    expect(client.getNegotiatedProtocolVersion()).toBe("2026-07-28");
    expect(await call(client, "slow", "4000")).toBe("done");
  });
});

test("each subscription gets its own updates, also after a restart", async () => {
  const url = await proxy(...child("v2"), "--port", "0").address();
  const heard: string[] = [];
  for (const name of ["a", "b"]) {
    const client = await v2(url);
    client.setNotificationHandler("notifications/resources/updated", ({ params }) => {
      heard.push(`${name} ${params.uri}`);
    });
    await client.listen({ resourceSubscriptions: [`file:///${name}`] });
  }
  const client = await v2(url);
  await client.listTools();
  await call(client, "touch", "file:///a");
  await expect(call(client, "die")).rejects.toThrow("exited with code 3");
  await call(client, "touch", "file:///b");
  await until(() => expect(heard).toEqual(["a file:///a", "b file:///b"]));
});

test("headers are checked against the body, and made anew for the upstream", async () => {
  const url = await proxy(...(await upstreamOn("url")), "--port", "0").address();
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": { name: "raw", version: "1" },
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const params = { name: "echo", arguments: { value: "eu" }, _meta };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 7, method: "tools/call", params });
  const right = {
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": "tools/call",
    "mcp-name": "echo",
    "mcp-param-value": "eu",
  };
  const post = async (headers: Record<string, string>) => {
    const all = { ...headers, "content-type": "application/json", "mcp-param-other": "x" };
    const response = await fetch(url, { method: "POST", headers: all, body });
    return [response.status, await response.json()];
  };
  for (const name of Object.keys(right)) {
    const without = Object.fromEntries(Object.entries(right).filter(([key]) => key !== name));
    for (const headers of [without, { ...right, [name]: "other" }])
      expect(await post(headers), name).toMatchObject([400, { id: 7, error: { code: -32020 } }]);
  }
  expect(events("called")).toEqual([]);
  expect(await post(right)).toMatchObject([200, { id: 7, result: { content: [{ text: "eu" }] } }]);
  const { headers } = events("headers").find(
    (event) => event.headers["mcp-method"] === "tools/call",
  );
  expect(headers).toMatchObject(right);
  expect(headers).not.toHaveProperty("mcp-param-other");
});
