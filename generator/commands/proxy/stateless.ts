// One HTTP request of revision 2026-07-28, from its headers to its answer.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { JSONRPCMessage, JSONRPCRequest } from "@modelcontextprotocol/client";
import {
  HEADER_MISMATCH,
  METHOD_NOT_FOUND,
  MISSING_CAPABILITY,
  UNSUPPORTED_VERSION,
} from "../../../runtime/integrations/mcp/index.js";
import { headerOf, refuse, sendJson } from "./http-io.js";
import type { Multiplexer } from "./multiplexer.js";

const KEEP_ALIVE_MS = 15_000;

/** The errors for which the specification sets an HTTP status. */
const STATUSES = new Map([
  [METHOD_NOT_FOUND, 404],
  [HEADER_MISMATCH, 400],
  [MISSING_CAPABILITY, 400],
  [UNSUPPORTED_VERSION, 400],
]);

/** The parameter that Mcp-Name repeats. */
const NAMED_BY = new Map([
  ["resources/read", "uri"],
  ...["tools/call", "prompts/get"].map((method) => [method, "name"] as const),
  ...["get", "update", "cancel"].map((verb) => [`tasks/${verb}`, "taskId"] as const),
  ...["poll", "stream", "subscribe", "unsubscribe"].map(
    (verb) => [`events/${verb}`, "name"] as const,
  ),
]);

/** What the SDK's `classifyInboundRequest` leaves unchecked: absent headers, and Mcp-Name. */
function standardHeaderFault(
  http: IncomingMessage,
  { method, params }: JSONRPCRequest,
): string | undefined {
  const field = NAMED_BY.get(method);
  const name = field === undefined ? undefined : params?.[field];
  const required = [
    "MCP-Protocol-Version",
    "Mcp-Method",
    ...(typeof name === "string" ? ["Mcp-Name"] : []),
  ];
  const absent = required.find((header) => headerOf(http, header) === undefined);
  if (absent !== undefined) return `the ${absent} header is absent`;
  if (typeof name !== "string") return undefined;
  const sent = headerOf(http, "mcp-name") ?? "";
  const encoded = /^=\?base64\?(.*)\?=$/.exec(sent)?.[1];
  const agrees =
    encoded === undefined ? sent === name : encoded === Buffer.from(name).toString("base64");
  return agrees ? undefined : `the Mcp-Name header differs from params.${field}`;
}

/** Answers with plain JSON, unless a notification or a long wait comes first. */
export function serveStateless(
  upstream: Multiplexer,
  request: JSONRPCRequest,
  http: IncomingMessage,
  response: ServerResponse,
): void {
  if (response.destroyed) return;
  const fault = standardHeaderFault(http, request);
  if (fault !== undefined) {
    const message = `Bad Request: the request headers and body disagree: ${fault}.`;
    return refuse(response, { status: 400, code: HEADER_MISMATCH, message }, request.id);
  }
  // Only the gate knows which version a call is in, and so which arguments have headers.
  const headers = { get: (name: string): string | undefined => headerOf(http, name) };
  const stream = (frame: string): void => {
    if (!response.headersSent)
      response.writeHead(200, {
        "content-type": "text/event-stream",
        "cache-control": "no-cache, no-transform",
        "x-accel-buffering": "no",
      });
    response.write(frame);
  };
  const keepAlive = setInterval(() => stream(": keepalive\n\n"), KEEP_ALIVE_MS);
  const deliver = (message: JSONRPCMessage): void => {
    const isLast = !("method" in message);
    if (isLast) clearInterval(keepAlive);
    if (isLast && !response.headersSent)
      return sendJson(
        response,
        ("error" in message && STATUSES.get(message.error.code)) || 200,
        message,
      );
    stream(`event: message\ndata: ${JSON.stringify(message)}\n\n`);
    if (isLast) response.end();
  };
  const cancel = upstream.request(request, deliver, { headers });
  response.on("close", () => {
    clearInterval(keepAlive);
    cancel();
  });
}
