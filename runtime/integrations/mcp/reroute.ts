// SDK v1 has no middleware. This gives it some, at the transport.
import type { Id } from "./json-rpc.js";
import { McpProtocolError } from "./tools.js";
import {
  handles,
  identityOf,
  type Arrival,
  type Deliver,
  type Handler,
  type Message,
  type Middleware,
  type Send,
  type Server,
} from "./sdk.js";

type Forwarded = { clientsId: Id; settle(response: Message): void };

export class Rerouter {
  readonly #forwarded = new Map<Id | undefined, Forwarded>();

  constructor(
    private readonly server: Server,
    private readonly deliver: Deliver,
    private readonly sendToClient: Send,
  ) {}

  /** Has `middleware` answer a request, with the context that the SDK makes for any handler. */
  reroute(message: Message, arrival: Arrival | undefined, middleware: Middleware): void {
    const { server } = this;
    const { method = "" } = message;
    const own = server.fallbackRequestHandler;
    server.fallbackRequestHandler = (_, request) =>
      middleware(message, request, this.#toOwnHandler(arrival));
    try {
      // The SDK picks the handler at once, and its fallback for a method that it has none for.
      const renamed = { ...message, method: `toolpin/${method}` };
      this.deliver(handles(server, method) ? renamed : message, arrival);
    } finally {
      server.fallbackRequestHandler = own;
    }
  }

  readonly send: Send = async (message, options) => {
    const answered = message.method === undefined && this.#forwarded.get(message.id);
    if (answered) return answered.settle(message);
    const relatedRequestId = this.#forwarded.get(options?.relatedRequestId)?.clientsId;
    const isRelated = relatedRequestId !== undefined;
    return this.sendToClient(message, isRelated ? { ...options, relatedRequestId } : options);
  };

  #toOwnHandler(arrival: Arrival | undefined): Handler {
    return async (message, request) => {
      const { id: clientsId, signal } = identityOf(request);
      signal.throwIfAborted();
      const id = `toolpin-${crypto.randomUUID()}`;
      const { result = {}, error } = await new Promise<Message>((resolve) => {
        const settle = (response: Message): void => {
          signal.removeEventListener("abort", cancel);
          this.#forwarded.delete(id);
          resolve(response);
        };
        const cancel = (): void => {
          const params = { requestId: id, reason: String(signal.reason) };
          this.deliver({ jsonrpc: "2.0", method: "notifications/cancelled", params });
          settle({});
        };
        signal.addEventListener("abort", cancel);
        this.#forwarded.set(id, { clientsId, settle });
        this.deliver({ ...message, jsonrpc: "2.0", id }, arrival);
      });
      if (error !== undefined) throw new McpProtocolError(error.code, error.message, error.data);
      return result;
    };
  }
}
