// An upstream server at a URL, over the SDK's Streamable HTTP transport.
import { setTimeout as sleep } from "node:timers/promises";
import type {
  JSONRPCMessage,
  JSONRPCRequest,
  RequestId,
  StreamableHTTPClientTransport as HttpTransport,
} from "@modelcontextprotocol/client";
import { isRecord, type Json } from "../../../runtime/core/json.js";
import { paramHeadersFor } from "../../../runtime/integrations/mcp/index.js";
import { describeFailure, hideSecrets, needsPackage, type Endpoint } from "../import/address.js";
import type { Link, LinkEvents, Upstream } from "./link.js";
import { cancelledBy, errorResponse, isMessage, isRequest, isStateless } from "./messages.js";

const CLIENT = "@modelcontextprotocol/client";
const GOODBYE_MS = 500;
/** A shorter value, as in ?v=2, is no credential, and hiding it would garble the server's errors. */
const SHORTEST_SECRET = 6;

export async function remoteUpstream(endpoint: Endpoint): Promise<Upstream> {
  const sdk = await import("@modelcontextprotocol/client").catch(
    needsPackage(CLIENT, "--url", "Reaching a server over HTTP"),
  );
  return {
    kind: "url",
    open: (events) => new RemoteLink(sdk.StreamableHTTPClientTransport, endpoint, events),
  };
}

type Exchange = { request: JSONRPCRequest; transport: HttpTransport };

/** Each request has a transport of its own, since one transport does not say which stream a message came on. */
class RemoteLink implements Link {
  /** Carries the handshake, notifications, responses and the server's standalone stream. */
  readonly #session: HttpTransport;
  readonly #exchanges = new Map<RequestId, Exchange>();
  readonly #secrets: string[];
  /** As the server last listed them, by tool. They say which arguments go in headers too. */
  readonly #inputSchemas = new Map<unknown, unknown>();
  /** A request must not overtake notifications/initialized. */
  #initialized: Promise<void> | undefined;

  constructor(
    private readonly Transport: typeof HttpTransport,
    private readonly endpoint: Endpoint,
    private readonly events: LinkEvents,
  ) {
    this.#secrets = endpoint.secrets.filter(({ length }) => length >= SHORTEST_SECRET);
    this.#session = this.#newTransport();
    this.#session.onerror = (error) => {
      const isOurs = error.message.startsWith("Maximum reconnection attempts");
      if (isOurs && this.#exchanges.size === 0) events.lost("closed its stream of notifications");
    };
  }

  send(message: JSONRPCMessage): void {
    if (isRequest(message)) return void this.#request(message);
    const cancelled = cancelledBy(message);
    const exchange = cancelled === undefined ? undefined : this.#finish(cancelled);
    // Without a session, closing the stream is the cancellation.
    if (exchange !== undefined && isStateless(exchange.request)) return;
    const sent = this.#session.send(message).catch((error: unknown) => {
      if (this.#hasExpired(error)) this.events.lost("ended its session");
    });
    if ("method" in message && message.method === "notifications/initialized")
      this.#initialized = sent;
  }

  async close(): Promise<void> {
    for (const id of this.#exchanges.keys()) this.#finish(id);
    await Promise.race([this.#session.terminateSession().catch(() => {}), sleep(GOODBYE_MS)]);
    await this.#session.close();
  }

  #newTransport(during?: RequestId): HttpTransport {
    const { url, headers } = this.endpoint;
    const { sessionId, protocolVersion } = during === undefined ? {} : this.#session;
    const transport = new this.Transport(url, {
      requestInit: { headers },
      sessionId,
      protocolVersion,
    });
    transport.onmessage = (message) => this.#receive(message, during);
    void transport.start();
    return transport;
  }

  async #request(request: JSONRPCRequest): Promise<void> {
    const { id } = request;
    const transport = request.method === "initialize" ? this.#session : this.#newTransport(id);
    this.#exchanges.set(id, { request, transport });
    const onRequestStreamEnd = (): void => {
      if (this.#finish(id)) this.events.failed(id, "closed the stream without a valid answer");
    };
    try {
      await this.#initialized;
      await transport.send(request, { onRequestStreamEnd, headers: this.#paramHeaders(request) });
    } catch (error) {
      if (this.#finish(id)) this.#report(request, error);
    }
  }

  #paramHeaders(request: JSONRPCRequest): Record<string, string> | undefined {
    if (request.method !== "tools/call" || !isStateless(request)) return undefined;
    const { name, arguments: args } = request.params ?? {};
    return paramHeadersFor(this.#inputSchemas.get(name), (args ?? {}) as Json);
  }

  #finish(id: RequestId): Exchange | undefined {
    const exchange = this.#exchanges.get(id);
    this.#exchanges.delete(id);
    if (exchange?.transport !== this.#session) void exchange?.transport.close();
    return exchange;
  }

  #receive(message: JSONRPCMessage, during?: RequestId): void {
    if ("method" in message || message.id === undefined)
      return this.events.message(message, during);
    const method = this.#exchanges.get(message.id)?.request.method;
    // The stream is left to end by itself, so that its socket is used again.
    this.#exchanges.delete(message.id);
    if ("error" in message)
      return this.events.message({ ...message, error: this.#hide(message.error) });
    const { result } = message;
    if (method === "tools/list" && Array.isArray(result.tools))
      for (const tool of result.tools.filter(isRecord))
        this.#inputSchemas.set(tool.name, tool.inputSchema);
    if (method === "initialize" && typeof result.protocolVersion === "string")
      this.#session.setProtocolVersion(result.protocolVersion);
    this.events.message(
      result.isError === true ? { ...message, result: this.#hide(result) } : message,
    );
  }

  #report(request: JSONRPCRequest, error: unknown): void {
    const { id } = request;
    if (this.#hasExpired(error)) return this.events.lost("ended its session", id);
    const { status, reason } = describeFailure(error);
    if (status === undefined) {
      // A parser's message would quote the body.
      const isNetwork = error instanceof TypeError;
      const text = isNetwork
        ? `could not be reached (${reason})`
        : "sent an answer that is not MCP";
      return this.events.failed(id, hideSecrets(text, this.#secrets));
    }
    const answer = status === 400 || status === 404 ? parseMessage(bodyOf(error)) : undefined;
    if (answer === undefined || !("error" in answer))
      return this.events.failed(id, `answered with ${reason}`, status);
    const { code, message, data } = answer.error;
    this.#receive(errorResponse(id, code, message, data));
  }

  /** The specification says 404. Servers that follow the SDK's first examples say 400. */
  #hasExpired(error: unknown): boolean {
    if (this.#session.sessionId === undefined) return false;
    const { status } = describeFailure(error);
    return status === 404 || (status === 400 && /session|not initialized/i.test(bodyOf(error)));
  }

  #hide<T extends object>(value: T): T {
    if (this.#secrets.length === 0) return value;
    return JSON.parse(JSON.stringify(value), (_key, part: unknown) =>
      typeof part === "string" ? hideSecrets(part, this.#secrets) : part,
    );
  }
}

function bodyOf(error: unknown): string {
  const data = error instanceof Error && "data" in error ? error.data : undefined;
  return isRecord(data) && typeof data.text === "string" ? data.text : "";
}

function parseMessage(text: string): JSONRPCMessage | undefined {
  try {
    const parsed: unknown = JSON.parse(text);
    return isMessage(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}
