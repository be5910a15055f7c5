// Clients of the 2025 revisions over HTTP. Each session has an upstream connection of its own.
import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type {
  JSONRPCMessage,
  RequestId,
  Transport,
  TransportSendOptions,
} from "@modelcontextprotocol/client";
import {
  isInitializeRequest,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { REQUEST_CANCELLED, SESSION_NOT_FOUND } from "../../../runtime/integrations/mcp/index.js";
import { EventLog } from "./event-log.js";
import { asFetchRequest, headerOf, refuse, sendFetchResponse } from "./http-io.js";
import { cancelledBy, isMessage, isRequest } from "./messages.js";
import type { Supervisor } from "./supervisor.js";

const MAX_SESSIONS = 64;
const IDLE_MS = 10 * 60_000;
const MAX_WAITING = 100;
const RETRY_MS = 1000;

/** These notifications concern the whole server, so they belong on the standalone stream. */
const UNRELATED = /\/list_changed$|^notifications\/(resources\/updated|tasks\/status)$/;

export class Sessions {
  /** The one that was used longest ago comes first. */
  readonly #sessions = new Map<string, Session>();
  readonly #closing = new Set<Promise<void>>();

  constructor(
    private readonly join: (client: Transport) => Supervisor,
    /** Whether a request's own messages come marked as such, as they do from a server at a URL. */
    private readonly hasStreams: boolean,
  ) {}

  async handle(request: IncomingMessage, response: ServerResponse, body: unknown): Promise<void> {
    const id = headerOf(request, "mcp-session-id");
    if (id === undefined) return this.#open(request, response, body);
    const session = this.#sessions.get(id);
    if (session === undefined)
      return refuse(response, {
        status: 404,
        code: SESSION_NOT_FOUND,
        message: "Session not found",
      });
    this.#sessions.delete(id);
    this.#sessions.set(id, session);
    await session.handle(request, response, body);
  }

  async close(): Promise<void> {
    for (const session of this.#sessions.values()) session.end();
    await Promise.all(this.#closing);
  }

  async #open(request: IncomingMessage, response: ServerResponse, body: unknown): Promise<void> {
    if (!isMessage(body) || !isRequest(body) || !isInitializeRequest(body)) {
      const message = "Bad Request: send initialize first, and then its Mcp-Session-Id header.";
      return refuse(response, { status: request.method === "POST" ? 400 : 405, message });
    }
    // Many clients leave without a DELETE. One that comes back gets 404, and starts anew.
    if (this.#sessions.size >= MAX_SESSIONS)
      [...this.#sessions.values()].find(({ isIdle }) => isIdle)?.end();
    if (this.#sessions.size >= MAX_SESSIONS) {
      const message = `All of the proxy's ${MAX_SESSIONS} sessions are in use. Try again later.`;
      return refuse(response, { status: 503, message }, body.id);
    }
    const id = randomUUID();
    const session = new Session(id, this.hasStreams, () => {
      if (!this.#sessions.delete(id)) return;
      const closed = supervisor.close().finally(() => this.#closing.delete(closed));
      this.#closing.add(closed);
    });
    const supervisor = this.join(session);
    this.#sessions.set(id, session);
    await Promise.all([supervisor.start(), session.handle(request, response, body)]);
    if (!session.isInitialized) session.end();
  }
}

/** The SDK's transport, with a choice of stream for each message that the server sends. */
class Session implements Transport {
  onmessage: Transport["onmessage"];
  onclose: Transport["onclose"];
  isInitialized = false;
  readonly #http: WebStandardStreamableHTTPServerTransport;
  readonly #events = new EventLog();
  /** The requests whose streams are open, oldest first. */
  readonly #listening = new Set<RequestId | undefined>();
  readonly #unanswered = new Set<RequestId | undefined>();
  /** Messages that came while the client had no stream open. */
  readonly #waiting: JSONRPCMessage[] = [];
  readonly #idleTimer: NodeJS.Timeout;
  readonly #started: Promise<void>;
  #markStarted = (): void => {};
  #exchanges = 0;
  #standaloneStreams = 0;

  constructor(
    readonly sessionId: string,
    private readonly hasStreams: boolean,
    readonly end: () => void,
  ) {
    this.#started = new Promise((resolve) => (this.#markStarted = resolve));
    this.#http = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => sessionId,
      eventStore: this.#events,
      retryInterval: RETRY_MS,
    });
    this.#http.onclose = end;
    this.#http.onmessage = (message) => {
      if (isRequest(message)) {
        this.#listening.add(message.id);
        this.#unanswered.add(message.id);
      }
      const cancelled = cancelledBy(message);
      if (cancelled !== undefined && this.#unanswered.delete(cancelled)) this.#cancel(cancelled);
      this.onmessage?.(message);
    };
    this.#idleTimer = setTimeout(() => this.isIdle && end(), IDLE_MS);
  }

  get isIdle(): boolean {
    return this.#exchanges === 0;
  }

  async start(): Promise<void> {
    await this.#http.start();
    this.#markStarted();
  }

  async close(): Promise<void> {
    clearTimeout(this.#idleTimer);
    await this.#http.close();
    this.onclose?.();
  }

  async handle(request: IncomingMessage, response: ServerResponse, body: unknown): Promise<void> {
    this.#exchanges += 1;
    let isStandalone = false;
    try {
      await this.#started;
      const lastEvent = request.method === "GET" ? headerOf(request, "last-event-id") : undefined;
      // 204 tells an SSE client to stop reconnecting.
      if (lastEvent && !this.#events.continuesAfter(lastEvent))
        return void response.writeHead(204).end();
      const answer = await this.#http.handleRequest(asFetchRequest(request), { parsedBody: body });
      isStandalone = request.method === "GET" && !lastEvent && answer.ok;
      if (isStandalone) this.#standaloneStreams += 1;
      for (const message of this.#waiting.splice(0)) void this.send(message).catch(() => {});
      await sendFetchResponse(response, answer);
    } finally {
      if (isStandalone) this.#standaloneStreams -= 1;
      for (const message of [body].flat())
        if (
          response.destroyed &&
          !response.writableFinished &&
          isMessage(message) &&
          isRequest(message)
        )
          this.#listening.delete(message.id);
      this.#exchanges -= 1;
      this.#idleTimer.refresh();
    }
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!("method" in message)) {
      this.#unanswered.delete(message.id);
      this.#listening.delete(message.id);
      // The first answer is the handshake's.
      this.isInitialized ||= "result" in message;
      return this.#http.send(message);
    }
    const relatedRequestId = this.#streamFor(message.method, options?.relatedRequestId);
    if (relatedRequestId !== undefined || this.#standaloneStreams > 0)
      return this.#http.send(message, { relatedRequestId });
    if (this.#waiting.push(message) > MAX_WAITING) this.#waiting.shift();
  }

  /** The server never answers a cancelled request, so nothing else would end its stream. */
  #cancel(id: RequestId): void {
    this.#listening.delete(id);
    this.#http.closeSSEStream(id);
    // Only an answer makes the SDK forget the request. This one reaches no client.
    this.#events.cancel(id);
    const error = { code: REQUEST_CANCELLED, message: "Request cancelled" };
    void this.#http.send({ jsonrpc: "2.0", id, error }).catch(() => {});
  }

  /** A child process does not say which request a message is for. The newest is the likeliest. */
  #streamFor(method: string, related: RequestId | undefined): RequestId | undefined {
    if (this.#listening.has(related)) return related;
    const isUnrelated = this.hasStreams || UNRELATED.test(method);
    return isUnrelated && this.#standaloneStreams > 0 ? undefined : [...this.#listening].at(-1);
  }
}
