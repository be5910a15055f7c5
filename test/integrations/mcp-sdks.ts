// One face for the servers of both SDKs.
import { Client } from "@modelcontextprotocol/client";
import { Server as ServerV1 } from "@modelcontextprotocol/sdk/server/index.js";
import { McpServer as McpServerV1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { InMemoryTransport, McpServer, Server } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { info } from "./mcp-support.js";

export const said = (text) => ({ content: [{ type: "text", text }] });

export const SDKS = {
  v1: {
    Server: ServerV1,
    McpServer: McpServerV1,
    list: ListToolsRequestSchema,
    call: CallToolRequestSchema,
  },
  v2: { Server, McpServer, list: "tools/list", call: "tools/call" },
};

export async function link(server, client = new Client(info)) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await server.connect(far);
  await client.connect(near);
  onTestFinished(() => client.close());
  return {
    client,
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    call: (name, args = {}, options?) => client.callTool({ name, arguments: args }, options),
  };
}
