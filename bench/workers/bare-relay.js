// <revision> <command...>: an SDK Server that hands each request to an SDK Client, and checks no schema of a tool's.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const [revision, command, ...args] = process.argv.slice(2);
const info = { name: "relay", version: "1.0.0" };
const client = new Client(
  info,
  revision === "2026-07-28" ? { versionNegotiation: { mode: "auto" } } : {},
);
await client.connect(new StdioClientTransport({ command, args }));
process.stdin.on("end", () => void client.close());

serveStdio(() => {
  const server = new Server(info, { capabilities: { tools: {} } });
  for (const method of ["tools/list", "tools/call"]) {
    server.setRequestHandler(method, ({ params }) => client.request({ method, params }));
  }
  return server;
});
