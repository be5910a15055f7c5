import type { McpServer, Server, Transport } from "@modelcontextprotocol/server";
import type { ProjectTypes } from "../core/catalog.js";
import { ToolpinError } from "../core/toolpin-error.js";
import type { Toolbox } from "../toolbox/types.js";
import { install } from "./mcp/install.js";
import { OwnHandlerGuard } from "./mcp/own-handler.js";
import { ServedTools, type ServeOptions } from "./mcp/served-tools.js";

export type { ServeOptions };

type AnyToolbox = Toolbox<ProjectTypes, unknown>;

type Trailing<Context> = undefined extends Context
  ? [options?: ServeOptions<NoInfer<Context>>]
  : [options: ServeOptions<NoInfer<Context>> & { context: unknown }];

/**
 * Lists the default versions on `server`, and answers every version that is still served. The
 * server's own tools keep working beside them. Call it before the server connects. A server that has
 * its own `tools/call` handler needs a toolbox with `authorize`.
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
  // Requests are untyped, so the project's types have nothing to check past this point.
  const untyped = toolbox as unknown as AnyToolbox;
  const tools = new ServedTools(untyped, options ?? {}, report);
  const highLevel = "server" in target ? target : undefined;
  const guard = toolbox.hasAuthorize ? undefined : new OwnHandlerGuard(server, highLevel);
  const listChanged = server.getCapabilities().tools?.listChanged ?? true;
  server.registerCapabilities({ tools: { listChanged } });

  // The SDK has no hook for connecting. Only then are the server's own tools and middleware all
  // known, and a server that never connects never says that it has closed.
  const connect = server.connect.bind(server);
  let isInstalled = false;
  server.connect = async (transport) => {
    if (!isInstalled) install(server, tools, guard);
    isInstalled = true;
    await connect(transport);
    if (!listChanged || server.transport !== transport) return;
    const announce = (): Promise<void> => server.sendToolListChanged().catch(report);
    afterClose(transport, watchLists(untyped, tools.possibleAgents, announce));
  };
}

/**
 * Calls `listener` when routing changes what `serve` lists, to any agent. A server announces that on its own
 * connection; this is for `createMcpHandler`, whose servers last for one request. Returns the
 * function that unsubscribes.
 */
export function onListChange<P extends ProjectTypes, Context>(
  toolbox: Toolbox<P, Context>,
  listener: () => unknown,
): () => void {
  return watchLists(toolbox as unknown as AnyToolbox, [undefined, ...toolbox.agents], listener);
}

function watchLists(
  toolbox: AnyToolbox,
  agents: readonly (string | undefined)[],
  listener: () => unknown,
): () => void {
  // Most changes of routing leave the list as it is, and a needless refresh costs prompt caches.
  // Every scheme lists the same versions, so any one of them tells whether the list has changed.
  const idOf = (agent: string | undefined): Promise<string> =>
    toolbox.list({ format: "mcp", scheme: "major", agent }).then(
      ({ bundleId }) => bundleId,
      () => "no list",
    );
  const listId = async (): Promise<string> => (await Promise.all(agents.map(idOf))).join();
  let latest = listId();
  let isWatching = true;
  const unsubscribe = toolbox.onRoutingChange(async () => {
    const [before, now] = await Promise.all([latest, (latest = listId())]);
    if (isWatching && before !== now) await listener();
  });
  return () => {
    isWatching = false;
    unsubscribe();
  };
}

/** On the transport, since applications assign `server.onclose` at any time. */
function afterClose(transport: Transport, cleanUp: () => void): void {
  const { onclose } = transport;
  transport.onclose = () => {
    cleanUp();
    onclose?.();
  };
}
