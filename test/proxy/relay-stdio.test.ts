import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { Scratch } from "../support/scratch.js";
import { call, child, isAlive, publishedProject, until } from "./relay-support.js";

vi.setConfig({ testTimeout: 90_000 });
const { project, events, proxy, v1, v2 } = publishedProject("v1");
const impatient = [...child("v1"), "--timeout", "3"];

describe("a child that fails", () => {
  test("is started again as the client set it up, and its call is not repeated", async () => {
    const client = await v1(child("v1"));
    await client.setLoggingLevel("error");
    await client.subscribeResource({ uri: "file:///a" });
    await expect(call(client, "die")).rejects.toThrow(/exited with code 3.*not repeated/);
    expect(await call(client, "echo", "back")).toBe("back");

    expect(events("called").map(({ called }) => called)).toEqual(["die", "echo"]);
    const second = events("method").filter(({ pid }) => pid === events("started")[1].pid);
    expect(second.slice(0, 5)).toMatchObject([
      { method: "initialize", params: { clientInfo: { name: "test" } } },
      { method: "notifications/initialized" },
      { method: "logging/setLevel", params: { level: "error" } },
      { method: "resources/subscribe", params: { uri: "file:///a" } },
      { method: "tools/list" },
    ]);
  });

  test.each([
    ["freeze", undefined, /not even a ping/],
    ["write", '{"jsonrpc":"2.0","id":', /not valid JSON-RPC/],
    ["write", "Segmentation fault", /text that is not MCP/],
  ])("on %s %s gives a clear error, and is replaced", async (tool, value, error) => {
    const client = await v1(impatient);
    await expect(call(client, tool, value)).rejects.toThrow(error);
    await until(async () => expect(await call(client, "echo", "back")).toBe("back"));
    expect(isAlive(events("started")[0].pid)).toBe(false);
  });

  test("at the handshake, or to start at all, says so", async () => {
    project.write("hang", "initialize");
    await expect(v1(impatient)).rejects.toThrow("did not answer initialize within 3 s");
    const error = await v1(["--stdio", "./no-such-server --key s3cret"]).catch(String);
    expect(error).toContain("could not be started (ENOENT)");
    expect(error).not.toContain("s3cret");
  });

  test("to list its tools is replaced", async () => {
    project.write("hang", "tools/list");
    const client = await v1(impatient);
    void client.listTools().catch(() => {});
    await until(() => expect(events("started")).toHaveLength(2));
    project.remove("hang");
    await until(async () => expect(await call(client, "echo", "back")).toBe("back"));
  });
});

test("--lenient repairs a call that is otherwise refused", async () => {
  const sent = { name: "echo", arguments: { value: null } };
  const strict = await v1(child("v1"));
  expect(JSON.parse((await strict.callTool(sent)).content[0].text).error).toBe("schema_mismatch");
  const lenient = await v1([...child("v1"), "--lenient"]);
  expect((await lenient.callTool(sent)).isError).toBeFalsy();
  expect(events("called")).toHaveLength(1);
});

test("a call outlasts the timeout while its server answers pings or waits for the client", async () => {
  const client = await v1(impatient);
  expect(await call(client, "print", "A banner")).toBe("printed");
  expect(await call(client, "slow", "4000")).toBe("done");
  project.write("hang", "ping");
  client.setRequestHandler(ElicitRequestSchema, () => sleep(4000, { action: "decline" as const }));
  expect(await call(client, "ask")).toBe("decline");
  expect(events("started")).toHaveLength(1);
});

test("a late answer to a dead server's question does not answer the next server's", async () => {
  const client = await v1(child("v1"));
  const asked: (string | number)[] = [];
  client.setRequestHandler(ElicitRequestSchema, (_request, { requestId }) => {
    asked.push(requestId);
    return new Promise(() => {});
  });
  const first = call(client, "ask").catch(String);
  await until(() => expect(asked).toHaveLength(1));
  await call(client, "die").catch(String);
  expect(await first).toContain("exited with code 3");
  const second = call(client, "ask");
  await until(() => expect(asked).toHaveLength(2));
  for (const [index, action] of ["accept", "decline"].entries())
    await client.transport?.send({ jsonrpc: "2.0", id: asked[index]!, result: { action } });
  expect(await second).toBe("decline");
});

test("a client that negotiates falls back to an older server's handshake", async () => {
  const client = await v2(child("v1"));
  expect(client.getNegotiatedProtocolVersion()).toBe("2025-11-25");
  expect(await call(client, "echo", "hi")).toBe("hi");
});

test.each(["stdin", "SIGINT", "SIGTERM", "SIGHUP"] as const)(
  "%s ends the child and its children",
  async (how) => {
    const running = proxy(...child("v1"));
    const params = {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: { name: "raw", version: "1" },
    };
    const send = (message: object) =>
      running.process.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const answers = () =>
      running.output.stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    send({ id: 1, method: "initialize", params });
    await until(answers);
    send({ method: "notifications/initialized" });
    send({ id: 2, method: "tools/call", params: { name: "fork", arguments: {} } });
    const grandchild = await until(() =>
      Number(answers().find(({ id }) => id === 2).result.content[0].text),
    );
    expect(isAlive(grandchild)).toBe(true);

    if (how === "stdin") running.process.stdin.end();
    else running.process.kill(how);
    expect(await running.exited).toEqual([0, null]);
    await until(() => expect([grandchild, events("started")[0].pid].filter(isAlive)).toEqual([]));
  },
);

describe("the project", () => {
  const first =
    "1: { description: 'Does echo.', input: Type.Object({ value: Type.Optional(Type.String()) }) }";

  test("must have something published", async () => {
    const empty = await new Scratch().cli("proxy", ...child("v1"));
    expect(empty).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining("--project"),
    });
    const drafts = await new Scratch()
      .tool("echo", `versions: { ${first} }`)
      .cli("proxy", ...child("v1"));
    expect(drafts).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining("toolpin publish"),
    });
  });

  test.each([
    ["no adapter", undefined],
    ["an adapter that does not compile", "export const = ;"],
  ])("is served without its draft that has %s, and nothing is written", async (_, adapter) => {
    const own = new Scratch({ "events.jsonl": "" }).tool("echo", `versions: { ${first} }`);
    await own.must("publish");
    own.tool(
      "echo",
      `versions: { ${first}, 2: { description: 'Draft.', input: Type.Object({ count: Type.Number() }) } }`,
    );
    if (adapter) own.write("definitions/echo/adapters/v1-to-v2.ts", adapter);
    const before = own.snapshot();
    const client = await v1([...child("v1"), "--project", own.root]);
    const { tools } = await client.listTools();
    expect(tools.map(({ description }) => description)).toEqual(["Does echo."]);
    expect({ ...own.snapshot(), "events.jsonl": "" }).toEqual(before);
  });

  test("is narrowed by --agent, and obeys a kill in --store", async () => {
    const own = new Scratch({
      "events.jsonl": "",
      "toolpin.config.json": '{ "scheme": "stable" }',
      "definitions/agents.ts": `import { defineAgents } from "toolpin";
        export default defineAgents({ reader: { echo: 1 } });`,
    });
    own.tool("echo", `versions: { ${first} }`).tool("write", `versions: { ${first} }`);
    await own.must("publish");
    await own.must("route", "echo@1", "--kill", "temporary", "--store", "fleet.db", "--create");
    const connect = (...flags) => v1([...child("v1"), "--project", own.root, ...flags]);
    const names = async (client) => (await client.listTools()).tools.map(({ name }) => name);

    const everyone = await connect();
    expect((await names(everyone)).toSorted()).toEqual(["echo", "write"]);
    expect(await call(everyone, "echo", "hello")).toBe("hello");
    expect(await names(await connect("--agent", "reader"))).toEqual(["echo"]);
    const killed = await connect("--store", "fleet.db");
    const { content } = await killed.callTool({ name: "echo", arguments: { value: "hello" } });
    expect(JSON.parse(content[0].text).error).toBe("schema_version_killed");
  });
});
