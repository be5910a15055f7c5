// Serves the conformance suite's features on a loopback port, and prints the address. Clients
// before 2026-07-28 get sessions, since the server has requests of its own for them.
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { buildServer } from "./conformance-features.js";

const stateless = createMcpHandler(() => buildServer(stateless.notify));
const sessions = new Map();

/** An event's id is its place in the list. */
function eventStore() {
  const events = [];
  return {
    storeEvent: async (stream, message) => String(events.push({ stream, message }) - 1),
    async replayEventsAfter(last, { send }) {
      const { stream } = events[last];
      for (const [id, event] of events.entries()) {
        if (id > Number(last) && event.stream === stream) await send(String(id), event.message);
      }
      return stream;
    },
  };
}

async function inSession(request) {
  const id = request.headers.get("mcp-session-id");
  if (id !== null)
    return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 });
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => crypto.randomUUID(),
    eventStore: eventStore(),
    retryInterval: 100,
    onsessioninitialized: (opened) => void sessions.set(opened, transport),
    onsessionclosed: (closed) => void sessions.delete(closed),
  });
  await buildServer(stateless.notify).connect(transport);
  return transport.handleRequest(request);
}

const listener = toNodeHandler({
  async fetch(request) {
    if (!request.headers.get("host").startsWith("127.0.0.1:"))
      return new Response(null, { status: 403 });
    return (await isLegacyRequest(request)) ? inSession(request) : stateless.fetch(request);
  },
});
const http = createServer((request, response) => void listener(request, response));
http.listen(0, "127.0.0.1", () => console.error(`http://127.0.0.1:${http.address().port}/mcp`));
