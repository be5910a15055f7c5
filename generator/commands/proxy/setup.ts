import type { JSONRPCRequest } from "@modelcontextprotocol/client";

/** What a client has set up with its server, to be set up again with the next one. */
export class Setup {
  #handshake: JSONRPCRequest | undefined;
  #protocolVersion: unknown;
  #logLevel: JSONRPCRequest | undefined;
  readonly #subscriptions = new Map<unknown, JSONRPCRequest>();

  get handshake(): JSONRPCRequest | undefined {
    return this.#handshake;
  }

  get protocolVersion(): unknown {
    return this.#protocolVersion;
  }

  /** The requests to repeat after the handshake. */
  get settings(): JSONRPCRequest[] {
    return [...(this.#logLevel ? [this.#logLevel] : []), ...this.#subscriptions.values()];
  }

  /** Takes note of a request that succeeded. */
  record(request: JSONRPCRequest, result: Record<string, unknown>): void {
    const { method, params } = request;
    if (method === "logging/setLevel") this.#logLevel = request;
    else if (method === "resources/subscribe") this.#subscriptions.set(params?.uri, request);
    else if (method === "resources/unsubscribe") this.#subscriptions.delete(params?.uri);
    else if (method === "initialize") {
      this.#handshake = request;
      this.#protocolVersion = result.protocolVersion;
    }
  }
}
