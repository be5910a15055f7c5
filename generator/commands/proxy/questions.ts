import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/client";
import { cancelledBy, isRequest } from "./messages.js";

/**
 * The server's requests to the client. They get ids that are never used twice: a restarted server
 * counts from the start again, and a late "yes" to the old one must not answer the new one.
 */
export class Questions {
  readonly #serverIds = new Map<RequestId, RequestId>();
  #count = 0;

  get isAnyOpen(): boolean {
    return this.#serverIds.size > 0;
  }

  /** A request or notification of the server's, as the client gets it. */
  toClient(message: JSONRPCMessage): JSONRPCMessage | undefined {
    if (isRequest(message)) {
      this.#serverIds.set(++this.#count, message.id);
      return { ...message, id: this.#count };
    }
    const cancelled = cancelledBy(message);
    if (cancelled === undefined || !("method" in message)) return message;
    const [requestId] = [...this.#serverIds].find(([, id]) => id === cancelled) ?? [];
    if (requestId === undefined) return undefined;
    this.#serverIds.delete(requestId);
    return { ...message, params: { ...message.params, requestId } };
  }

  /** The server's own id for the request that the client has answered, if it still waits. */
  settle(id: RequestId): RequestId | undefined {
    const serverId = this.#serverIds.get(id);
    this.#serverIds.delete(id);
    return serverId;
  }

  /** Forgets them all, and gives the ids that the client knows them by. */
  abandon(): RequestId[] {
    const ids = [...this.#serverIds.keys()];
    this.#serverIds.clear();
    return ids;
  }
}
