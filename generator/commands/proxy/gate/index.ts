// toolpin/proxy: a project's definitions in front of an MCP server that knows nothing of them.
import type { Catalog } from "../../../../runtime/core/catalog.js";
import { printable } from "../../../../runtime/core/text.js";
import { positive, SECOND } from "../../../../runtime/core/time.js";
import { ToolpinError } from "../../../../runtime/core/toolpin-error.js";
import { declaredAgent } from "../../../../runtime/integrations/mcp/index.js";
import type { ToolboxEvent } from "../../../../runtime/toolbox/index.js";
import { messageOf } from "../../../support/problem.js";
import { Gate } from "./gate.js";
import type { Transport } from "./messages.js";
import { Reviews, type ReviewOptions } from "./reviews.js";

/** The longest delay that a timer takes. */
const LONGEST_WAIT = 2 ** 31 - 1;

export type ProxyOptions = ReviewOptions & {
  /** How often the upstream's list is read unasked. The default is 30 seconds. */
  intervalMs?: number | undefined;
  /** How long the upstream has for each page of its list. The default is 30 seconds. */
  timeoutMs?: number | undefined;
};

/** A `Server` or `McpServer`, of SDK v1 or v2. */
type Connectable = { connect(transport: never): Promise<void>; readonly transport?: unknown };
type AnyServer = Connectable & { readonly server?: Connectable };

export type McpProxy = {
  /** Puts the proxy between `server` and whatever it connects to from now on. Returns `server`. */
  wrap<Server extends AnyServer>(server: Server): Server;
  /** The same for a client's transport: the upstream server uses the one that is returned. */
  pin<ClientSide extends Pick<Transport, "start" | "close">>(transport: ClientSide): ClientSide;
  /** Flushes the counters, and closes the store. */
  close(): Promise<void>;
};

/**
 * Serves the catalog's definitions, with an existing MCP server as their handlers. It pins
 * definitions, and is no security boundary.
 *
 * @example
 * const proxy = createProxy(catalog, { log: console.error });
 * await proxy.wrap(server).connect(new StdioServerTransport());
 */
export function createProxy(catalog: Catalog, options: ProxyOptions = {}): McpProxy {
  const agent = declaredAgent(Object.keys(catalog.agents), options.agent);
  const intervalMs = positive("intervalMs", options.intervalMs ?? 30 * SECOND, LONGEST_WAIT);
  const timeoutMs = positive("timeoutMs", options.timeoutMs ?? 30 * SECOND, LONGEST_WAIT);
  const log = (line: string): void => options.log?.(printable(line));
  const onEvent = (event: ToolboxEvent): unknown => {
    const line = describeFault(event);
    if (line !== undefined) log(line);
    return options.onEvent?.(event);
  };
  const reviews = new Reviews(catalog, { ...options, onEvent });

  function pin(client: Transport, isInProcess: boolean): Transport {
    const report = (error: unknown): void =>
      own.onerror?.(error instanceof Error ? error : new Error(messageOf(error)));
    const gate = new Gate({
      reviews,
      agent,
      intervalMs,
      timeoutMs,
      isInProcess,
      log,
      toClient: (message, sending) => void client.send(message, sending).catch(report),
      toUpstream: (message, extra) => own.onmessage?.(message, extra),
    });
    const own: Partial<Transport> = {
      onmessage: undefined,
      // A host may have set these before the server connects, and the SDKs go on calling them.
      onclose: client.onclose?.bind(client),
      onerror: client.onerror?.bind(client),
      send: async (message, sending) => gate.fromUpstream(message, sending),
    };
    const overhear = client.onmessage?.bind(client);
    client.onmessage = (message, extra) => {
      overhear?.(message, extra);
      gate.fromClient(message, extra);
    };
    client.onerror = report;
    client.onclose = () => {
      gate.close();
      own.onclose?.();
    };
    // Everything else, such as `sessionId`, is the client's transport's, whichever SDK made it.
    return new Proxy(client, {
      get(_, key) {
        const value: unknown = Reflect.get(key in own ? own : client, key);
        return typeof value === "function" && !(key in own) ? value.bind(client) : value;
      },
      set: (_, key, value) => Reflect.set(key in own ? own : client, key, value),
    });
  }

  return {
    // The SDKs type messages more narrowly than the gate, which checks what it reads.
    pin: (transport) => pin(transport as never, false) as never,
    wrap(target) {
      const server = target.server ?? target;
      if (server.transport !== undefined)
        throw new ToolpinError(
          "invalid_options",
          "The server is connected. Call wrap before connect.",
        );
      const connect = server.connect.bind(server);
      server.connect = (transport) => connect(pin(transport, true) as never);
      return target;
    },
    close: () => reviews.close(),
  };
}

/** A fault of the project or the store, of which a client is told too little to mend it. */
function describeFault(event: ToolboxEvent): string | undefined {
  if (event.type === "store_failed" || event.type === "routing_failed")
    return `${event.type}: ${messageOf(event.cause)}`;
  if (event.type !== "call") return undefined;
  const isOurs = event.error === "result_invalid" || event.error === "adapter_error";
  return isOurs ? `${event.tool}: ${event.error}. ${messageOf(event.cause)}` : undefined;
}
