// The one upstream connection that all stateless requests share, if the server takes them at all.
import type { JSONRPCRequest, JSONRPCResponse, Transport } from "@modelcontextprotocol/client";
import { isRecord } from "../../../runtime/core/json.js";
import { LISTING_CLIENT } from "../import/listing-client.js";
import type { Refusal } from "./http-io.js";
import { CLIENT_CAPABILITIES, CLIENT_INFO, PROTOCOL_VERSION } from "./messages.js";
import { Multiplexer } from "./multiplexer.js";
import type { Supervisor, SupervisorOptions } from "./supervisor.js";

export type SharedOptions = SupervisorOptions & {
  join: (client: Transport) => Supervisor;
  intervalMs: number;
};

const { clientInfo, capabilities } = LISTING_CLIENT;
const STATELESS = {
  _meta: {
    [PROTOCOL_VERSION]: "2026-07-28",
    [CLIENT_INFO]: clientInfo,
    [CLIENT_CAPABILITIES]: capabilities,
  },
};
const HANDSHAKE = { protocolVersion: "2025-11-25", capabilities, clientInfo };

/** As an older server answers, which makes a client that negotiates fall back to initialize. */
const NEEDS_HANDSHAKE: Refusal = {
  status: 400,
  message: "Bad Request: the upstream server takes no stateless requests. Send initialize first.",
};

export class SharedUpstream {
  readonly #supervisors = new Set<Supervisor>();
  #connection: Promise<Multiplexer | Refusal> | undefined;
  #expiresAt = Infinity;
  #isClosed = false;

  constructor(private readonly options: SharedOptions) {}

  connection(): Promise<Multiplexer | Refusal> {
    if (this.#connection === undefined || performance.now() >= this.#expiresAt) {
      this.#expiresAt = Infinity;
      this.#connection = this.#probe();
    }
    return this.#connection;
  }

  /** Lists the tools once, so that the gate logs its verdicts before any client comes. */
  async listToolsOnce(): Promise<void> {
    const shared = await this.connection();
    if (shared instanceof Multiplexer) await ask(shared, "tools/list", STATELESS);
    if (shared !== NEEDS_HANDSHAKE || this.#isClosed) return;
    const { client, close } = await this.#open();
    if ("result" in (await ask(client, "initialize", HANDSHAKE))) {
      client.onmessage?.({ jsonrpc: "2.0", method: "notifications/initialized" });
      await ask(client, "tools/list", {});
    }
    await close();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#supervisors].map((supervisor) => supervisor.close()));
  }

  async #open(): Promise<{ client: Multiplexer; close: () => Promise<void> }> {
    const client = new Multiplexer();
    const supervisor = this.options.join(client);
    this.#supervisors.add(supervisor);
    await supervisor.start();
    return {
      client,
      close: () => supervisor.close().finally(() => this.#supervisors.delete(supervisor)),
    };
  }

  async #probe(): Promise<Multiplexer | Refusal> {
    const { upstream, timeoutMs, intervalMs } = this.options;
    const { client, close } = await this.#open();
    // An older server on stdio may ignore the probe, or die of it.
    const isChild = upstream.kind === "stdio";
    const silence = isChild ? setTimeout(() => void client.close(), timeoutMs / 3) : undefined;
    const answer = await ask(client, "server/discover", STATELESS);
    clearTimeout(silence);
    if ("result" in answer && Array.isArray(answer.result.supportedVersions)) return client;
    await close();
    const isDown = !isChild && "error" in answer && saysNothingOfRevision(answer.error.data);
    this.#expiresAt = performance.now() + (isDown ? 0 : intervalMs);
    return isDown ? { status: 502, ...answer.error } : NEEDS_HANDSHAKE;
  }
}

function saysNothingOfRevision(data: unknown): boolean {
  if (!isRecord(data) || data.toolpin !== "upstream_failed") return false;
  const { status } = data;
  return typeof status !== "number" || status >= 500 || [401, 403, 429].includes(status);
}

function ask(
  client: Multiplexer,
  method: string,
  params: JSONRPCRequest["params"],
): Promise<JSONRPCResponse> {
  return new Promise((resolve) => {
    client.request({ jsonrpc: "2.0", id: 0, method, params }, (message) => {
      if (!("method" in message)) resolve(message);
    });
  });
}
