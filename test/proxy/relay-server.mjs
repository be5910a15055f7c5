// An upstream that misbehaves on request: node relay-server.mjs v1|v2 stdio|http
// It notes what it sees in events.jsonl, and a file named "hang" holds a method that it never answers.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";

const [sdk, wire] = process.argv.slice(2);
const note = (event) =>
  appendFileSync("events.jsonl", `${JSON.stringify({ pid: process.pid, ...event })}\n`);
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const never = () => new Promise(() => {});
note({ started: true });

const tools = {
  echo: ({ value }) => text(value),
  die: () => process.exit(3),
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  slow: ({ value }) => sleep(Number(value), text("done")),
  write: ({ value }) => (process.stdout.write(`${value}\n`), never()),
  print: ({ value }) => (process.stdout.write(`${value}\n`), text("printed")),
  fork() {
    const stubborn = 'process.on("SIGTERM", () => {}); console.log(); setInterval(() => {}, 1000)';
    const child = spawn(process.execPath, ["-e", stubborn]);
    return new Promise((resolve) => child.stdout.once("data", () => resolve(text(child.pid))));
  },
  async progress({ value }, { progressToken, notify }) {
    for (const progress of [1, 2]) {
      await notify({
        method: "notifications/progress",
        params: { progressToken, progress, message: value },
      });
      await sleep(30);
    }
    return text(value);
  },
  async wait({ value }, { signal }) {
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    note({ cancelled: value });
    return text("");
  },
  ask: async (_args, { elicit }) =>
    text(
      (await elicit({ message: "Sure?", requestedSchema: { type: "object", properties: {} } }))
        .action,
    ),
  touch: ({ value }, { touch }) => (touch(value), text("")),
};

function fill(McpServer, contextOf) {
  const capabilities = { logging: {}, resources: { subscribe: true } };
  const server = new McpServer({ name: "upstream", version: "1" }, { capabilities });
  const inputSchema = z.object({ value: z.string().meta({ "x-mcp-header": "Value" }).optional() });
  for (const [name, run] of Object.entries(tools))
    server.registerTool(name, { description: `Does ${name}.`, inputSchema }, (args, context) => {
      note({ called: name });
      return run(args, contextOf(context, server.server));
    });
  return server;
}

function listen(handle) {
  const http = createServer((request, response) => {
    note({ headers: request.headers });
    if (!existsSync("deny")) return void handle(request, response);
    response.writeHead(500).end(`Failed on ${request.url} for ${request.headers.authorization}`);
  });
  http.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${http.address().port}/mcp`));
}

if (sdk === "v1") {
  const { McpServer } = await import("@modelcontextprotocol/sdk/server/mcp.js");
  const { SubscribeRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
  const connect = async (transport) => {
    const server = fill(McpServer, (extra, inner) => ({
      progressToken: extra._meta?.progressToken,
      notify: extra.sendNotification,
      signal: extra.signal,
      elicit: (params) => inner.elicitInput(params, { relatedRequestId: extra.requestId }),
    }));
    server.server.setRequestHandler(SubscribeRequestSchema, () => ({}));
    await server.connect(transport);
    const { onmessage } = transport;
    transport.onmessage = (message, extra) => {
      note({ method: message.method, params: message.params });
      if (!existsSync("hang") || readFileSync("hang", "utf8") !== message.method)
        onmessage(message, extra);
    };
    return transport;
  };
  if (wire === "stdio") {
    const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
    await connect(new StdioServerTransport());
  } else {
    const { StreamableHTTPServerTransport } =
      await import("@modelcontextprotocol/sdk/server/streamableHttp.js");
    const sessions = new Map();
    process.on("SIGUSR2", () => (sessions.clear(), note({ expired: true })));
    listen(async (request, response) => {
      const id = request.headers["mcp-session-id"];
      if (id !== undefined && !sessions.has(id)) return response.writeHead(404).end();
      const onsessioninitialized = (opened) => void sessions.set(opened, transport);
      const transport =
        sessions.get(id) ??
        (await connect(
          new StreamableHTTPServerTransport({
            sessionIdGenerator: randomUUID,
            onsessioninitialized,
          }),
        ));
      await transport.handleRequest(request, response);
    });
  }
} else {
  const { McpServer, createMcpHandler } = await import("@modelcontextprotocol/server");
  const factory = () =>
    fill(McpServer, ({ mcpReq }, inner) => ({
      progressToken: mcpReq._meta?.progressToken,
      notify: mcpReq.notify,
      signal: mcpReq.signal,
      touch: (uri) => inner.sendResourceUpdated({ uri }),
    }));
  if (wire === "stdio") (await import("@modelcontextprotocol/server/stdio")).serveStdio(factory);
  else
    listen((await import("@modelcontextprotocol/node")).toNodeHandler(createMcpHandler(factory)));
}
