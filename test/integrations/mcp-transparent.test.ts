// One function is a tool under `registerTool` and under `serve`, and the clients see the same.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTaskStore as TaskStoreV1 } from "@modelcontextprotocol/sdk/experimental/tasks";
import * as v1 from "@modelcontextprotocol/sdk/types.js";
import * as v2 from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { McpProtocolError } from "../../dist/runtime/index.js";
import { serve } from "../../dist/runtime/integrations/mcp.js";
import { Scratch } from "../support/scratch.js";
import { link, said, SDKS } from "./mcp-sdks.js";
import { CLIENTS, host, info } from "./mcp-support.js";

const project = new Scratch({ "toolpin.config.json": '{ "scheme": "stable" }' })
  .tool("act", "versions: { 1: { input: Type.Object({}) } }")
  .tool(
    "count",
    `versions: {
      1: {
        input: Type.Object({ zone: Type.Optional(Type.String({ "x-mcp-header": "Zone" })) }),
        output: Type.Object({ hits: Type.Integer() }),
      },
      2: {
        input: Type.Object({ region: Type.Optional(Type.String({ "x-mcp-header": "Region" })) }),
        output: Type.Object({ total: Type.Integer() }),
        changes: [renamed("zone", "region"), renamed("hits", "total", { side: "output" })],
      },
    }`,
  );
await project.must("gen");
const { createToolbox } = await project.load();

function toolboxOf(run, options) {
  const handler = (_, call) => run(call.mcp);
  return createToolbox({ handlers: { act: handler, count: handler }, ...options });
}

const form = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };
const question = { messages: [{ role: "user", content: said("Hi").content[0] }], maxTokens: 9 };
const answer = { model: "none", role: "assistant", content: said("Hello").content[0] };
const signIn = [{ mode: "url", message: "Sign in", url: "https://a.test/", elicitationId: "1" }];
const rich = {
  content: [{ type: "image", data: "AAAA", mimeType: "image/png" }],
  structuredContent: { shown: true },
  _meta: { private: 1 },
};
const progress = ({ progressToken }) => ({
  method: "notifications/progress",
  params: { progressToken, progress: 1 },
});
const told = (value) => said(JSON.stringify(value));

/** Each has the tool on v1, the tool on v2, and text that shows that it took effect. */
const ABILITIES = {
  "its own content": [() => rich, () => rich, '"private":1'],
  "an error with content": [...Array(2).fill(() => ({ ...rich, isError: true })), "image/png"],
  progress: [
    (extra) => extra.sendNotification(progress(extra._meta)).then(settle),
    ({ mcpReq }) => mcpReq.notify(progress(mcpReq._meta)).then(settle),
    '"progress":1',
  ],
  logging: [
    (extra) =>
      extra
        .sendNotification({ method: "notifications/message", params: { level: "info", data: "x" } })
        .then(settle),
    ({ mcpReq }) => mcpReq.log("info", "x").then(settle),
    '"level":"info"',
  ],
  elicitation: [
    (extra) =>
      extra
        .sendRequest({ method: "elicitation/create", params: form }, v1.ElicitResultSchema)
        .then(told),
    ({ mcpReq }) => mcpReq.elicitInput(form).then(told),
    "accept",
    "not on 2026-07-28",
  ],
  sampling: [
    (extra) =>
      extra
        .sendRequest(
          { method: "sampling/createMessage", params: question },
          v1.CreateMessageResultSchema,
        )
        .then(told),
    ({ mcpReq }) => mcpReq.requestSampling(question).then(told),
    "Hello",
    "not on 2026-07-28",
  ],
  "a URL elicitation error": [
    () => Promise.reject(new v1.UrlElicitationRequiredError(signIn)),
    () => Promise.reject(new v2.UrlElicitationRequiredError(signIn)),
    "-32042",
  ],
  "another of the SDK's errors": [
    () => Promise.reject(new v1.McpError(-32602, "No.")),
    () => Promise.reject(new v2.ProtocolError(-32602, "No.")),
    '"isError":true',
  ],
  inputRequired: [undefined, confirm, "verified asked"],
};

function confirm({ mcpReq }) {
  if (mcpReq.inputResponses) return told([mcpReq.inputResponses, mcpReq.requestState()]);
  const inputRequests = { sure: v2.inputRequired.elicit(form) };
  return v2.inputRequired({ inputRequests, requestState: "asked" });
}

/** A client handles a notification a turn later, and drops progress once it has the result. */
const settle = () => new Promise((resolve) => setTimeout(resolve, 20, said("done")));

const serverOptions = {
  capabilities: { logging: {} },
  requestState: { verify: (state) => `verified ${state}` },
};

async function observe(kind, build) {
  const heard = [];
  const capabilities = { elicitation: { form: {}, url: {} }, sampling: {} };
  const isModern = kind.endsWith("2026-07-28");
  const negotiation = isModern && { versionNegotiation: { mode: "auto" } };
  const client = new (kind === "v1" ? ClientV1 : Client)(info, { capabilities, ...negotiation });
  const name = (schema) => (kind === "v1" ? schema : schema.shape.method.value);
  client.setRequestHandler(name(v1.ElicitRequestSchema), () => ({ action: "accept", content: {} }));
  client.setRequestHandler(name(v1.CreateMessageRequestSchema), () => answer);
  client.setNotificationHandler(name(v1.LoggingMessageNotificationSchema), ({ params }) => {
    heard.push(params);
  });
  if (isModern) {
    const site = await host(v2.createMcpHandler(build));
    await client.connect(new StreamableHTTPClientTransport(new URL(site.url)));
    onTestFinished(() => client.close().then(() => site.close()));
  } else await link(build(), client);
  const params = { name: "act", _meta: { "io.modelcontextprotocol/logLevel": "info" } };
  const options = { onprogress: (event) => heard.push(event) };
  const outcome = await client
    .callTool(params, ...(kind === "v1" ? [undefined, options] : [options]))
    .catch(({ code, message, data }) => ({ code, message, data }));
  return { outcome, heard };
}

const pairs = [
  ...CLIENTS.slice(0, 2).map((kind) => ["v1", kind]),
  ...CLIENTS.map((kind) => ["v2", kind]),
];

describe.each(pairs)("SDK %s, with client %s", (version, kind) => {
  const { Server, McpServer } = SDKS[version];
  const abilities = Object.entries(ABILITIES).flatMap(([name, [onV1, onV2, proof, legacyOnly]]) => {
    const run = version === "v1" ? onV1 : onV2;
    return run && !(legacyOnly && kind.endsWith("2026-07-28")) ? [[name, run, proof]] : [];
  });
  const withTool = (name, run) => {
    const mcp = new McpServer(info, serverOptions);
    mcp.registerTool(name, {}, run);
    return mcp;
  };

  test.each(abilities)("%s", async (_, run, proof) => {
    const direct = await observe(kind, () => withTool("act", run));
    expect(JSON.stringify(direct)).toContain(proof);
    const toolbox = toolboxOf(run);
    for (const make of [() => new Server(info, serverOptions), () => withTool("own", run)]) {
      const build = () => {
        const server = make();
        serve(server, toolbox);
        return server;
      };
      expect(await observe(kind, build)).toEqual(direct);
    }
  });
});

describe.each(Object.entries(SDKS))("on SDK %s, beside a tool of its own", (_, sdk) => {
  function start(run) {
    const mcp = new sdk.McpServer(info);
    mcp.registerTool("own", {}, () => said("own"));
    serve(mcp, toolboxOf(run));
    return link(mcp);
  }

  test("a protocol error reaches the client", async () => {
    const error = new McpProtocolError(-32602, "No.", { a: 1 });
    const { call } = await start(() => Promise.reject(error));
    await expect(call("act")).rejects.toMatchObject({ code: -32602, data: { a: 1 } });
  });

  test("a cancellation reaches the handler", async () => {
    let signal;
    const { call } = await start((request) => {
      ({ signal } = request.mcpReq ?? request);
      return new Promise(() => {});
    });
    const controller = new AbortController();
    call("act", {}, { signal: controller.signal }).catch(() => {});
    await vi.waitFor(() => expect(signal).toBeDefined(), 10_000);
    controller.abort();
    await vi.waitFor(() => expect(signal.aborted).toBe(true), 10_000);
  });
});

test.each([
  ["v1", "after", "v1 has no inputRequired"],
  ["v2", "before", "call serve before"],
  ["v2", "after", undefined],
])("inputRequired on %s, with a handler set %s serve", async (version, when, reported) => {
  const sdk = SDKS[version];
  const server = new sdk.Server(info, { ...serverOptions, capabilities: { tools: {} } });
  server.onerror = vi.fn();
  const run = (request) => confirm({ mcpReq: {}, ...request });
  const steps = [
    () => server.setRequestHandler(sdk.call, () => said("own")),
    () => serve(server, toolboxOf(run, { authorize: () => true })),
  ];
  for (const step of when === "before" ? steps : steps.toReversed()) step();
  const { outcome } = await observe("v1", () => server);
  expect(JSON.stringify(outcome)).toContain(reported ? "not set up to ask" : "verified asked");
  expect(server.onerror.mock.calls.flat().join()).toContain(reported ?? "");
});

const counted = (key) => ({ ...told({ [key]: 3 }), structuredContent: { [key]: 3 } });
const majors = [
  [{}, "hits"],
  [{ schema_version: 2 }, "total"],
];

test.each(majors)("a v1 task for %j ends in its caller's shape", async (args, key) => {
  const taskStore = new TaskStoreV1();
  onTestFinished(() => taskStore.cleanup());
  const capabilities = { tasks: { requests: { tools: { call: {} } } } };
  const mcp = new SDKS.v1.McpServer(info, { taskStore, capabilities });
  mcp.registerTool("own", {}, () => said("own"));
  const toolbox = toolboxOf(async (extra) => {
    const task = await extra.taskStore.createTask({ ttl: 60_000, pollInterval: 5 });
    setTimeout(() => extra.taskStore.storeTaskResult(task.taskId, "completed", counted("total")));
    return { task };
  });
  serve(mcp, toolbox);
  const { client, call } = await link(mcp, new ClientV1(info));
  const begin = (sent) =>
    client.request(
      { method: "tools/call", params: { name: "count", arguments: sent, task: {} } },
      v1.CreateTaskResultSchema,
    );
  const { taskId } = (await begin(args)).task;
  expect(await client.experimental.tasks.getTaskResult(taskId, v1.CallToolResultSchema)).toEqual({
    ...counted(key),
    _meta: { [v1.RELATED_TASK_META_KEY]: { taskId } },
  });
  expect(await call("count", args)).toMatchObject(counted(key));
  await expect(begin({ ...args, stray: 1 })).rejects.toThrow("schema_mismatch");
});

/** Sends one request of revision 2026-07-28. */
async function post(handler, method, params, headers) {
  const _meta = {
    [v2.PROTOCOL_VERSION_META_KEY]: "2026-07-28",
    [v2.CLIENT_INFO_META_KEY]: info,
    [v2.CLIENT_CAPABILITIES_META_KEY]: { extensions: { "io.modelcontextprotocol/tasks": {} } },
  };
  const request = new Request("http://127.0.0.1/mcp", {
    method: "POST",
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } }),
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": method,
      "mcp-name": params.name ?? params.taskId,
      ...headers,
    },
  });
  const response = await handler.fetch(request);
  return { status: response.status, ...(await response.json()) };
}

function handlerOf(toolbox, make) {
  const handler = v2.createMcpHandler(() => {
    const server = make();
    serve(server, toolbox);
    return server;
  });
  onTestFinished(() => handler.close());
  return handler;
}

test.each(majors)("a v2 task for %j ends in its caller's shape", async (args, key) => {
  const store = new InMemoryTaskStore();
  onTestFinished(() => store.close());
  const tasks = new TasksExtension(store);
  const handler = handlerOf(
    toolboxOf((request) => tasks.create(request)),
    () => new v2.McpServer(info, { extensions: [tasks] }),
  );
  const { result } = await post(handler, "tools/call", { name: "count", arguments: args });
  const get = async () => (await post(handler, "tasks/get", { taskId: result.taskId })).result;
  expect((await get()).status).toBe("working");
  await store.handle(result.taskId.split(".")[0]).complete(counted("total"));
  for (const each of [await get(), await get()]) {
    expect(each.result).toEqual({ resultType: "complete", ...counted(key) });
  }
});

test.each(majors)(
  "another process returns a task for %j only if it is newest",
  async (args, key) => {
    const store = new InMemoryTaskStore();
    onTestFinished(() => store.close());
    const tasks = new TasksExtension(store);
    const [first, second] = [1, 2].map(() =>
      handlerOf(
        toolboxOf((request) => tasks.create(request)),
        () => new v2.McpServer(info, { extensions: [tasks] }),
      ),
    );
    const { taskId } = (await post(first, "tools/call", { name: "count", arguments: args })).result;
    await store.handle(taskId.split(".")[0]).complete(counted("total"));
    const { result } = await post(second, "tasks/get", { taskId });
    expect(result.taskId).toBe(taskId);
    expect(result.result).toMatchObject(key === "total" ? counted(key) : { isError: true });
  },
);

describe.each([v2.Server, v2.McpServer])("x-mcp-header on a $name", (Server) => {
  test.each([
    [{ schema_version: 2, region: "eu" }, { "mcp-param-region": "eu" }, 200],
    [{ schema_version: 2, region: "eu" }, { "mcp-param-region": "us" }, 400],
    [{ schema_version: 2, region: "eu" }, { "mcp-param-zone": "eu" }, 400],
    [{ schema_version: 2 }, {}, 200],
    [{ zone: "eu" }, { "mcp-param-zone": "eu" }, 200],
    [{ zone: "eu" }, { "mcp-param-zone": "us" }, 400],
    [{ zone: "eu" }, {}, 400],
    [{ zone: "é" }, { "mcp-param-zone": "=?base64?w6k=?=" }, 200],
    [{ zone: "é" }, { "mcp-param-zone": "=?base64?w6k?=" }, 400],
  ])("%j with %j gets %i", async (args, headers, status) => {
    const run = vi.fn(() => ({ total: 3 }));
    const handler = handlerOf(toolboxOf(run), () => new Server(info));
    const reply = await post(handler, "tools/call", { name: "count", arguments: args }, headers);
    expect([reply.status, reply.error?.code, run.mock.calls.length]).toEqual(
      status === 200 ? [200, undefined, 1] : [400, -32020, 0],
    );
  });
});
