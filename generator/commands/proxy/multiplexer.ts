import type {
  JSONRPCMessage,
  JSONRPCNotification,
  JSONRPCRequest,
  RequestId,
  Transport,
  TransportSendOptions,
} from "@modelcontextprotocol/client";
import { isRecord } from "../../../runtime/core/json.js";
import { INTERNAL_ERROR, METHOD_NOT_FOUND } from "../../../runtime/integrations/mcp/index.js";
import {
  cancellation,
  cancelledBy,
  errorResponse,
  isRequest,
  LIST_CHANGED,
  LISTEN,
  SUBSCRIPTION,
} from "./messages.js";

type Exchange = { request: JSONRPCRequest; deliver: (message: JSONRPCMessage) => void };

/**
 * Many clients' stateless requests as one connection. Each gets a number of its own, which stands
 * for its id, its progress token and its subscription. A message that names none is given to nobody.
 */
export class Multiplexer implements Transport {
  onmessage: Transport["onmessage"];
  onclose: Transport["onclose"];
  readonly #exchanges = new Map<unknown, Exchange>();
  #count = 0;

  async start(): Promise<void> {}

  async close(): Promise<void> {
    for (const id of this.#exchanges.keys())
      void this.send(
        errorResponse(Number(id), INTERNAL_ERROR, "The proxy has closed its upstream connection."),
      );
    this.onclose?.();
  }

  /** `deliver` gets the request's notifications, and last its response. Returns what cancels it. */
  request(request: JSONRPCRequest, deliver: Exchange["deliver"], extra?: object): () => void {
    const id = ++this.#count;
    this.#exchanges.set(id, { request, deliver });
    const { params } = request;
    const hasToken = params?._meta?.progressToken !== undefined;
    this.onmessage?.(
      hasToken
        ? { ...request, id, params: { ...params, _meta: { ...params._meta, progressToken: id } } }
        : { ...request, id },
      extra,
    );
    return () => {
      if (this.#exchanges.delete(id)) this.onmessage?.(cancellation(id, "The client went away."));
    };
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (isRequest(message)) {
      const text = "On this protocol revision a server sends no requests.";
      return this.onmessage?.(errorResponse(message.id, METHOD_NOT_FOUND, text));
    }
    if ("method" in message) return this.#notify(message, options?.relatedRequestId);
    const exchange = this.#exchanges.get(message.id);
    if (exchange === undefined) return;
    this.#exchanges.delete(message.id);
    const { id } = exchange.request;
    exchange.deliver(
      "result" in message
        ? { ...message, id, result: restamped(message.result, id) }
        : { ...message, id },
    );
  }

  #notify(message: JSONRPCNotification, related: RequestId | undefined): void {
    const { method, params = {} } = message;
    const cancelled = cancelledBy(message);
    if (cancelled !== undefined)
      return void this.send(
        errorResponse(cancelled, INTERNAL_ERROR, "The upstream server ended this request."),
      );
    const isProgress = method === "notifications/progress";
    const owner = related ?? (isProgress ? params.progressToken : params._meta?.[SUBSCRIPTION]);
    if (owner === undefined && method === LIST_CHANGED) return this.#announceTools();
    const exchange = this.#exchanges.get(owner);
    if (exchange === undefined) return;
    const { id, params: asked } = exchange.request;
    const progressToken = asked?._meta?.progressToken;
    if (!isProgress) exchange.deliver({ ...message, params: restamped(params, id) });
    else if (progressToken !== undefined)
      exchange.deliver({ ...message, params: { ...params, progressToken } });
  }

  #announceTools(): void {
    for (const { request, deliver } of this.#exchanges.values()) {
      const wanted = request.method === LISTEN ? request.params?.notifications : undefined;
      if (isRecord(wanted) && wanted.toolsListChanged === true)
        deliver({
          jsonrpc: "2.0",
          method: LIST_CHANGED,
          params: { _meta: { [SUBSCRIPTION]: request.id } },
        });
    }
  }
}

/** With the client's own id as the subscription's, if it names one. */
function restamped<T extends { _meta?: Record<string, unknown> }>(part: T, id: RequestId): T {
  if (part._meta?.[SUBSCRIPTION] === undefined) return part;
  return { ...part, _meta: { ...part._meta, [SUBSCRIPTION]: id } };
}
