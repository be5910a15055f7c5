import { createServer } from "node:http";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

export const info = { name: "test", version: "1" };

export const CLIENTS = ["v1", "v2 on 2025-11-25", "v2 on 2026-07-28"];

/** One face for the real clients. `where` is `{ url }` or `{ command, args }`. */
export async function connect(kind, where) {
  const isV1 = kind === "v1";
  const isModern = kind.endsWith("2026-07-28");
  const client = isV1
    ? new ClientV1(info)
    : new v2.Client(info, isModern ? { versionNegotiation: { mode: "auto" } } : {});
  const [Http, Stdio] = isV1
    ? [HttpV1, StdioV1]
    : [v2.StreamableHTTPClientTransport, StdioClientTransport];
  await client.connect(where.url ? new Http(new URL(where.url)) : new Stdio(where));
  if (!isV1 && !kind.endsWith(client.getNegotiatedProtocolVersion())) {
    throw new Error(`${kind} negotiated ${client.getNegotiatedProtocolVersion()}`);
  }
  return {
    client,
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    call(name, args, options) {
      const params = { name, arguments: args };
      return isV1 ? client.callTool(params, undefined, options) : client.callTool(params, options);
    },
    /** Resolves to an array that gains an entry with each announcement. */
    async listen() {
      const heard = [];
      const method = isV1 ? ToolListChangedNotificationSchema : "notifications/tools/list_changed";
      client.setNotificationHandler(method, () => void heard.push("changed"));
      if (isModern) await client.listen({ toolsListChanged: true });
      return heard;
    },
    close: () => client.close(),
  };
}

/** Puts a Fetch-API handler on a loopback port. */
export async function host(handler) {
  const listener = toNodeHandler(handler);
  const http = createServer((request, response) => void listener(request, response));
  await new Promise((resolve) => http.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${http.address().port}/mcp`,
    async close() {
      await handler.close();
      http.closeAllConnections();
      http.close();
    },
  };
}

export const errorOf = (result) => result.isError && JSON.parse(result.content[0].text);
