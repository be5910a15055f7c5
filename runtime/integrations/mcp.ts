import type { McpServer, Server, ServerContext, Transport } from "@modelcontextprotocol/server";
import type { ProjectTypes } from "../core/catalog.js";
import { ToolpinError } from "../core/toolpin-error.js";
import type { Toolbox } from "../toolbox/types.js";
import { install } from "./mcp/install.js";
import { ServedTools, watchList, type AnyToolbox, type McpScheme } from "./mcp/served-tools.js";

export type ServeOptions<Context = undefined> = {
  /** Makes the handlers' context, for each call. Throw a `ProtocolError` to refuse the call. */
  context?: (request: ServerContext) => Context | Promise<Context>;
  /** `"major"` by default, whatever the project's scheme. */
  scheme?: McpScheme;
  /** A label for counters, events and the handler. It pins nothing. */
  agent?: string | ((request: ServerContext) => string | undefined);
};

type Trailing<Context> = undefined extends Context
  ? [options?: ServeOptions<NoInfer<Context>>]
  : [options: ServeOptions<NoInfer<Context>> & { context: unknown }];

/**
 * Lists the default versions on `server`, and answers every version that is still served. The
 * server's own tools keep working beside them. Call it before the server connects.
 */
export function serve<P extends ProjectTypes, Context>(
  target: Server | McpServer,
  toolbox: Toolbox<P, Context>,
  ...[options]: Trailing<Context>
): void {
  const server = "server" in target ? target.server : target;
  if (!("projectCallToolResult" in server)) {
    const message =
      "serve needs a Server or McpServer from @modelcontextprotocol/server. Those of @modelcontextprotocol/sdk are not supported, though its clients are.";
    throw new ToolpinError("invalid_options", message);
  }
  if (server.transport !== undefined) {
    throw new ToolpinError(
      "invalid_options",
      "The server is connected. Call serve before connect.",
    );
  }
  const report = (cause: unknown): void =>
    server.onerror?.(cause instanceof Error ? cause : new Error("A call failed.", { cause }));
  const tools = new ServedTools(untyped(toolbox), options ?? {}, report);
  const listChanged = server.getCapabilities().tools?.listChanged ?? true;
  server.registerCapabilities({ tools: { listChanged } });

  // The SDK has no hook for connecting. Only then are the server's own tools and middleware all
  // known, and a server that never connects never says that it has closed.
  const connect = server.connect.bind(server);
  let isInstalled = false;
  server.connect = async (transport) => {
    if (!isInstalled) install(server, tools);
    isInstalled = true;
    await connect(transport);
    if (!listChanged || server.transport !== transport) return;
    const announce = (): Promise<void> => server.sendToolListChanged().catch(report);
    afterClose(transport, watchList(untyped(toolbox), announce));
  };
}

/**
 * Calls `listener` when routing changes what `serve` lists. A server announces that on its own
 * connection; this is for `createMcpHandler`, whose servers last for one request. Returns the
 * function that unsubscribes.
 */
export function onListChange<P extends ProjectTypes, Context>(
  toolbox: Toolbox<P, Context>,
  listener: () => unknown,
): () => void {
  return watchList(untyped(toolbox), listener);
}

/** On the transport, since applications assign `server.onclose` at any time. */
function afterClose(transport: Transport, cleanUp: () => void): void {
  const { onclose } = transport;
  transport.onclose = () => {
    cleanUp();
    onclose?.();
  };
}

/** Requests are untyped, so the project's types have nothing to check past this point. */
function untyped<P extends ProjectTypes, Context>(toolbox: Toolbox<P, Context>): AnyToolbox {
  return toolbox as unknown as AnyToolbox;
}
