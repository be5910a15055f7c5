// Between Node's HTTP server, JSON-RPC and the Fetch API that the SDK's transport speaks.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { RequestId } from "@modelcontextprotocol/client";
import { SERVER_ERROR } from "../../../runtime/integrations/mcp/index.js";

export type Refusal = { status: number; code?: number; message: string; data?: unknown };

export function headerOf(request: IncomingMessage, name: string): string | undefined {
  const value = request.headers[name.toLowerCase()];
  return Array.isArray(value) ? value.join(", ") : value;
}

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.statusCode = status;
  response.setHeader("content-type", "application/json").end(JSON.stringify(body));
}

export function refuse(response: ServerResponse, refusal: Refusal, id?: RequestId): void {
  const { status, code = SERVER_ERROR, message, data } = refusal;
  sendJson(response, status, { jsonrpc: "2.0", id: id ?? null, error: { code, message, data } });
}

/** `undefined` past the limit, in which case the rest is read and dropped. */
export function readBody(request: IncomingMessage, maxBytes: number): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= maxBytes) return void chunks.push(chunk);
      chunks.length = 0;
      resolve(undefined);
    });
    request.on("end", () => resolve(Buffer.concat(chunks).toString())).on("error", reject);
  });
}

const PROTOCOL_HEADERS = [
  "accept",
  "content-type",
  "mcp-session-id",
  "mcp-protocol-version",
  "last-event-id",
];

/** With no body, and none of the client's credentials. */
export function asFetchRequest(request: IncomingMessage): Request {
  const headers = new Headers();
  for (const name of PROTOCOL_HEADERS) {
    const value = headerOf(request, name);
    if (value !== undefined) headers.set(name, value);
  }
  return new Request("http://localhost/mcp", { method: request.method, headers });
}

export async function sendFetchResponse(response: ServerResponse, answer: Response): Promise<void> {
  response.writeHead(answer.status, Object.fromEntries(answer.headers));
  const reader = answer.body?.getReader();
  if (reader !== undefined) {
    if (response.destroyed) return reader.cancel();
    response.flushHeaders();
    response.on("close", () => void reader.cancel().catch(() => {}));
    for (let read = await reader.read(); !read.done; read = await reader.read())
      response.write(read.value);
  }
  response.end();
}
