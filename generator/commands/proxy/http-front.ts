// The proxy's Streamable HTTP server: who may ask, and which protocol revision a request is in.
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { isIPv6 } from "node:net";
import {
  classifyInboundRequest,
  isJsonContentType,
  localhostAllowedHostnames,
  validateHostHeader,
  validateOriginHeader,
} from "@modelcontextprotocol/server";
import { isRecord } from "../../../runtime/core/json.js";
import { PARSE_ERROR } from "../../../runtime/integrations/mcp/index.js";
import { messageOf } from "../../support/problem.js";
import { headerOf, readBody, refuse, type Refusal } from "./http-io.js";
import { isId } from "./messages.js";
import { Multiplexer } from "./multiplexer.js";
import { Sessions } from "./sessions.js";
import { SharedUpstream, type SharedOptions } from "./shared-upstream.js";
import { serveStateless } from "./stateless.js";

export type Listening = { port: number; host: string; allowedHosts: string[] };

type Options = Listening & SharedOptions;

const MAX_BODY_MIB = 4;

export class HttpFront {
  readonly #server: Server;
  readonly #sessions: Sessions;
  readonly #shared: SharedUpstream;
  readonly #hostnames: string[];

  constructor(private readonly options: Options) {
    const { host, allowedHosts, join, upstream, log } = options;
    const named = [host, ...allowedHosts].filter((name) => !["0.0.0.0", "::"].includes(name));
    this.#hostnames = [...localhostAllowedHostnames(), ...named.map(asInUrl)];
    this.#sessions = new Sessions(join, upstream.kind === "url");
    this.#shared = new SharedUpstream(options);
    this.#server = createServer((request, response) => {
      this.#handle(request, response).catch((error: unknown) => {
        if (!response.destroyed) log(`An HTTP request failed: ${messageOf(error)}`);
        response.destroy();
      });
    });
  }

  async start(): Promise<void> {
    const { port, host, log } = this.options;
    await once(this.#server.listen(port, host), "listening");
    const bound = this.#server.address();
    if (bound === null || typeof bound === "string") return;
    log(`Listening on http://${asInUrl(host)}:${bound.port}/mcp`);
    if (!/^127\.|^::1$/.test(bound.address))
      log("This address is not loopback, and the proxy asks its clients for no credentials.");
    void this.#shared.listToolsOnce();
  }

  async close(): Promise<void> {
    this.#server.close();
    this.#server.closeAllConnections();
    await Promise.all([this.#sessions.close(), this.#shared.close()]);
  }

  async #handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refusal = this.#admit(request);
    if (refusal !== undefined) return refuse(response, refusal);
    if (request.method !== "POST") return this.#sessions.handle(request, response, undefined);
    const text = await readBody(request, MAX_BODY_MIB * 2 ** 20);
    if (text === undefined)
      return refuse(response, { status: 413, message: `The body is over ${MAX_BODY_MIB} MiB.` });
    let body: unknown;
    try {
      body = JSON.parse(text);
    } catch {
      return refuse(response, {
        status: 400,
        code: PARSE_ERROR,
        message: "Parse error: Invalid JSON",
      });
    }
    const route = classifyInboundRequest({
      httpMethod: "POST",
      protocolVersionHeader: headerOf(request, "mcp-protocol-version"),
      mcpMethodHeader: headerOf(request, "mcp-method"),
      mcpNameHeader: headerOf(request, "mcp-name"),
      body,
    });
    if (route.kind === "legacy") return this.#sessions.handle(request, response, body);
    if (route.kind === "reject") {
      const id = isRecord(body) && isId(body.id) ? body.id : undefined;
      return refuse(response, { ...route, status: route.httpStatus }, id);
    }
    // Nothing says whose request a stateless notification is about. A client cancels by hanging up.
    if (route.messageKind !== "request") return void response.writeHead(202).end();
    const shared = await this.#shared.connection();
    if (!(shared instanceof Multiplexer)) return refuse(response, shared, route.message.id);
    serveStateless(shared, route.message, request, response);
  }

  #admit(request: IncomingMessage): Refusal | undefined {
    const { host, origin, "content-type": contentType } = request.headers;
    for (const check of [
      validateHostHeader(host, this.#hostnames),
      validateOriginHeader(origin, this.#hostnames),
    ])
      if (!check.ok)
        return { status: 403, message: `${check.message}. See the proxy's --allow-host.` };
    if (!/^\/(mcp\/?)?(\?|$)/.test(request.url ?? ""))
      return { status: 404, message: "MCP is served at /mcp." };
    if (!["GET", "POST", "DELETE"].includes(request.method ?? ""))
      return { status: 405, message: "Method not allowed." };
    if (request.method === "POST" && !isJsonContentType(contentType))
      return {
        status: 415,
        message: "Unsupported Media Type: Content-Type must be application/json",
      };
    return undefined;
  }
}

function asInUrl(host: string): string {
  return isIPv6(host) ? `[${host}]` : host.toLowerCase();
}
