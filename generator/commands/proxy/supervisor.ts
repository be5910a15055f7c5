// Joins one client to the upstream server, and keeps that server running.
import type {
  JSONRPCMessage,
  JSONRPCRequest,
  JSONRPCResponse,
  RequestId,
  Transport,
} from "@modelcontextprotocol/client";
import { INTERNAL_ERROR } from "../../../runtime/integrations/mcp/index.js";
import { messageOf } from "../../support/problem.js";
import type { Link, Upstream } from "./link.js";
import {
  cancellation,
  cancelledBy,
  CLIENT_CAPABILITIES,
  CLIENT_INFO,
  errorResponse,
  isRequest,
  isStateless,
  LIST_CHANGED,
  LISTEN,
  PROTOCOL_VERSION,
  type Log,
} from "./messages.js";
import { Questions } from "./questions.js";
import { Setup } from "./setup.js";
import { Watchdog, type InFlight } from "./watchdog.js";

export type SupervisorOptions = { upstream: Upstream; timeoutMs: number; log: Log };

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 10_000;
/** A server that ran this long was healthy, so the delay starts from the shortest again. */
const HEALTHY_MS = 10_000;
const RELISTEN_MS = 1000;
const OWN_ID = "toolpin-relay-";
const REPLAYED_HANDSHAKE = `${OWN_ID}initialize`;

export class Supervisor {
  readonly #inFlight = new Map<RequestId, InFlight>();
  /** Requests that wait for the next server. */
  readonly #held = new Map<RequestId, InFlight>();
  readonly #setup = new Setup();
  readonly #questions = new Questions();
  readonly #watchdog: Watchdog;
  readonly #closing = new Set<Promise<void>>();
  #link: Link | undefined;
  /** Why there is no server to send to. */
  #outage: string | undefined;
  #hasListed = false;
  #openedAt = 0;
  #delayMs = 0;
  #ownRequests = 0;
  #watching: NodeJS.Timeout | undefined;
  #restart: NodeJS.Timeout | undefined;

  /** `client` is the pinned transport: the gate's own requests come from it too. */
  constructor(
    private readonly client: Transport,
    private readonly options: SupervisorOptions,
  ) {
    this.#watchdog = new Watchdog(options.timeoutMs);
  }

  async start(): Promise<void> {
    this.client.onmessage = (message) => this.#fromClient(message);
    this.#watching = setInterval(() => this.#watch(), Math.min(this.options.timeoutMs / 10, 1000));
    this.#open();
    await this.client.start();
  }

  async close(): Promise<void> {
    clearInterval(this.#watching);
    clearTimeout(this.#restart);
    this.#outage = "is being shut down";
    this.#dropLink();
    await Promise.all([this.client.close(), ...this.#closing]);
  }

  #fromClient(message: JSONRPCMessage): void {
    if (isRequest(message)) return this.#request({ request: message, since: 0 });
    if ("method" in message) {
      const cancelled = cancelledBy(message);
      if (cancelled !== undefined) this.#held.delete(cancelled);
      if (cancelled !== undefined && !this.#inFlight.delete(cancelled)) return;
      if (this.#outage === undefined) this.#link?.send(message);
      return;
    }
    const id = message.id === undefined ? undefined : this.#questions.settle(message.id);
    if (id !== undefined) this.#link?.send({ ...message, id });
  }

  #request(entry: InFlight): void {
    const { request } = entry;
    if (request.method === "tools/list") this.#hasListed = true;
    if (this.#outage === undefined) this.#send(entry);
    // A call was adapted to the last server's version, which the next one may not have.
    else if (request.method === "tools/call") this.#fail(request, this.#outage, false);
    else this.#held.set(request.id, entry);
  }

  #send(entry: InFlight): void {
    entry.since = performance.now();
    this.#inFlight.set(entry.request.id, entry);
    this.#link?.send(entry.request);
  }

  /** Sends a request whose answer matters only as a sign of life. */
  #sendOwn({ method, params }: Pick<JSONRPCRequest, "method" | "params">): void {
    this.#link?.send({ jsonrpc: "2.0", id: `${OWN_ID}${++this.#ownRequests}`, method, params });
  }

  #fromServer(message: JSONRPCMessage, during?: RequestId): void {
    this.#watchdog.reset();
    if (!("method" in message)) return this.#answer(message);
    let related = during;
    if (message.method === "notifications/progress") {
      const token = message.params?.progressToken;
      const entry = [...this.#inFlight.values()].find(
        ({ request }) => token !== undefined && request.params?._meta?.progressToken === token,
      );
      if (entry) Object.assign(entry, { since: performance.now(), sawStrayText: false });
      related ??= entry?.request.id;
    }
    const forClient = this.#questions.toClient(message);
    if (forClient !== undefined) this.#toClient(forClient, related);
  }

  #answer(response: JSONRPCResponse): void {
    const entry = response.id === undefined ? undefined : this.#inFlight.get(response.id);
    if (entry === undefined) return;
    this.#inFlight.delete(entry.request.id);
    if (response.id === REPLAYED_HANDSHAKE) return this.#finishHandshake(response);
    if ("result" in response) this.#setup.record(entry.request, response.result);
    this.#toClient(response);
  }

  #toClient(message: JSONRPCMessage, relatedRequestId?: RequestId): void {
    this.client
      .send(message, relatedRequestId === undefined ? undefined : { relatedRequestId })
      .catch((error: unknown) =>
        this.options.log(`A message did not reach the client: ${messageOf(error)}`),
      );
  }

  #fail(request: JSONRPCRequest, reason: string, mayHaveRun: boolean, status?: number): void {
    if (request.id === REPLAYED_HANDSHAKE) return;
    const outcome = mayHaveRun
      ? "The call may have taken effect, and was not repeated."
      : "The call did not run. Try it again.";
    const text = `The upstream server ${reason}. ${request.method === "tools/call" ? outcome : "Try again."}`;
    const data = { toolpin: "upstream_failed", status };
    this.#toClient(errorResponse(request.id, INTERNAL_ERROR, text, data));
  }

  /** Makes the gate read the list again before it lets another call through. */
  #distrustList(): void {
    if (this.#hasListed) this.#toClient({ jsonrpc: "2.0", method: LIST_CHANGED });
  }

  #open(): void {
    const ifCurrent =
      <Args extends unknown[]>(handle: (...args: Args) => void) =>
      (...args: Args): void => {
        if (this.#link === link) handle(...args);
      };
    const link: Link = this.options.upstream.open({
      message: ifCurrent((message, during) => this.#fromServer(message, during)),
      failed: ifCurrent((id, reason, status) => this.#failed(id, reason, status)),
      lost: ifCurrent((reason, unread) => this.#lost(reason, unread)),
      strayText: ifCurrent(() => {
        for (const entry of this.#inFlight.values()) entry.sawStrayText = true;
      }),
    });
    this.#link = link;
    this.#openedAt = performance.now();
    this.#watchdog.reset();
    const { handshake } = this.#setup;
    if (handshake) this.#send({ request: { ...handshake, id: REPLAYED_HANDSHAKE }, since: 0 });
    else if (this.#outage !== undefined) this.#resume();
  }

  #finishHandshake(response: JSONRPCResponse): void {
    if (!("result" in response)) return this.#lost("refused the client's handshake");
    if (response.result.protocolVersion !== this.#setup.protocolVersion)
      return this.#lost("now speaks another protocol revision, so the client must connect again");
    this.#link?.send({ jsonrpc: "2.0", method: "notifications/initialized" });
    for (const request of this.#setup.settings) this.#sendOwn(request);
    this.#resume();
  }

  #resume(): void {
    this.#outage = undefined;
    const held = [...this.#held.values()];
    this.#held.clear();
    for (const entry of held) this.#send(entry);
    this.#distrustList();
  }

  #failed(id: RequestId, reason: string, status?: number): void {
    const entry = this.#inFlight.get(id);
    if (entry === undefined) return;
    if (id === REPLAYED_HANDSHAKE) return this.#lost(reason);
    const { request } = entry;
    const wasTurnedDown = status !== undefined && status < 500;
    if (request.method === LISTEN && !wasTurnedDown) {
      const listenAgain = (): void => {
        if (this.#inFlight.get(id) !== entry || this.#link === undefined) return;
        this.#send(entry);
        this.#distrustList();
      };
      return void setTimeout(listenAgain, RELISTEN_MS).unref();
    }
    this.#inFlight.delete(id);
    this.options.log(`The upstream server ${reason}, on ${request.method}.`);
    // The next server to answer at this address may be another release.
    if (!wasTurnedDown && request.method !== "tools/list") this.#distrustList();
    this.#fail(request, reason, !wasTurnedDown, status);
  }

  #lost(reason: string, unread?: RequestId): void {
    const wasServing = this.#outage === undefined;
    const [sent, unsent] = [[...this.#inFlight.values()], [...this.#held.values()]];
    this.#inFlight.clear();
    this.#held.clear();
    this.#outage = reason;
    this.#dropLink();

    const wasHealthy = performance.now() - this.#openedAt > HEALTHY_MS;
    const doubled = Math.max(wasHealthy ? 0 : this.#delayMs * 2, FIRST_DELAY_MS);
    this.#delayMs = Math.min(doubled, LONGEST_DELAY_MS);
    this.options.log(
      `The upstream server ${reason}. Trying it again in ${this.#delayMs / 1000} s.`,
    );
    this.#restart = setTimeout(() => void this.#reopen(), this.#delayMs);

    for (const id of this.#questions.abandon())
      this.#toClient(cancellation(id, `The upstream server ${reason}.`));
    if (wasServing) this.#distrustList();
    for (const { request, isRepeat } of [...sent, ...unsent]) {
      const isUnread = request.id === unread;
      if (request.method === LISTEN || (isUnread && !isRepeat && request.method !== "tools/call"))
        this.#held.set(request.id, { request, since: 0, isRepeat: true });
      else this.#fail(request, reason, !isUnread);
    }
  }

  /** The last server may hold a lock or a port, so it ends before the next one starts. */
  async #reopen(): Promise<void> {
    const outage = this.#outage;
    await Promise.all(this.#closing);
    if (this.#outage === outage) this.#open();
  }

  #dropLink(): void {
    const closed = this.#link?.close();
    this.#link = undefined;
    if (closed === undefined) return;
    this.#closing.add(closed);
    void closed.then(() => this.#closing.delete(closed));
  }

  #watch(): void {
    if (this.#link === undefined) return;
    if (this.#questions.isAnyOpen) {
      this.#watchdog.reset();
      // Nor can a call be late while its server waits for the client.
      for (const entry of this.#inFlight.values())
        if (entry.request.method === "tools/call") entry.since = performance.now();
    }
    const verdict = this.#watchdog.check(this.#inFlight.values());
    if (verdict?.kind === "ping") this.#sendOwn(pingFor(verdict.about));
    else if (verdict?.kind === "hung") this.#lost(verdict.reason);
    else if (verdict?.kind === "overdue") {
      this.#link.send(cancellation(verdict.request.id, "It took too long."));
      this.#failed(verdict.request.id, verdict.reason);
    }
  }
}

/** Revision 2026-07-28 has no ping, and server/discover does as well. */
function pingFor(request: JSONRPCRequest): Pick<JSONRPCRequest, "method" | "params"> {
  if (!isStateless(request)) return { method: "ping" };
  const keys = [PROTOCOL_VERSION, CLIENT_INFO, CLIENT_CAPABILITIES];
  const _meta = Object.fromEntries(keys.map((key) => [key, request.params?._meta?.[key]]));
  return { method: "server/discover", params: { _meta } };
}
