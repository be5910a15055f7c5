import {
  ProtocolError,
  ProtocolErrorCode,
  type CallToolResult,
  type McpServer,
  type Server,
  type ServerContext,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/server";
import type { CallWarning } from "../call/index.js";
import type { ProjectTypes } from "../core/catalog.js";
import { isRecord, own } from "../core/json.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { FOR_REPLY, mcpResult, toReply } from "../providers/index.js";
import { choice } from "../toolbox/options.js";
import type { Toolbox, ToolResult } from "../toolbox/types.js";
import { forClients } from "./mcp/output-schema.js";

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
  // Requests are untyped, so the project's types have nothing to check past this point.
  const tools = new ServedTools(toolbox as unknown as AnyToolbox, options ?? {}, report);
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
    afterClose(transport, onListChange(toolbox, announce));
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
  // Most changes of routing leave the list as it is, and a needless refresh costs prompt caches.
  // Every scheme lists the same versions, so any one of them tells whether the list has changed.
  const listId = (): Promise<string | undefined> =>
    toolbox.list({ format: "mcp", scheme: "major" }).then(
      ({ bundleId }) => bundleId,
      () => undefined,
    );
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

// Not "plain": a client holds no run, so nothing would say which version it was shown.
const MCP_SCHEMES = ["major", "suffix", "tagged"] as const;
type McpScheme = (typeof MCP_SCHEMES)[number];

type AnyToolbox = Toolbox<ProjectTypes, unknown>;

const isDeprecation = ({ code }: CallWarning): boolean => code === "deprecated";

/** A toolbox in MCP's terms. `report` hears of the faults that the toolbox never sees. */
class ServedTools {
  readonly #scheme: McpScheme;

  constructor(
    private readonly toolbox: AnyToolbox,
    private readonly options: ServeOptions<unknown>,
    private readonly report: (cause: unknown) => void,
  ) {
    this.#scheme = choice("scheme", options.scheme ?? "major", MCP_SCHEMES);
  }

  owns(name: string): boolean {
    return this.toolbox.has(name);
  }

  async list(): Promise<Tool[]> {
    const { tools } = await this.toolbox.list({ format: "mcp", scheme: this.#scheme });
    return tools.map((tool) =>
      tool.outputSchema ? { ...tool, outputSchema: forClients(tool.outputSchema) } : tool,
    );
  }

  async call(name: string, args: unknown, request: ServerContext): Promise<CallToolResult> {
    const { id, signal } = request.mcpReq;
    const result = await this.toolbox.dispatch(
      { name, arguments: args, id: String(id) },
      { ...(await this.#callerOf(request)), signal, scheme: this.#scheme, ...FOR_REPLY },
    );
    // The specification wants a protocol error for an unknown tool. A name that once worked gets a
    // result instead, since clients show those to the model, which can then use the replacement.
    if (!result.ok && !this.owns(name)) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `${result.message} ${result.hint}`);
    }
    return mcpResult(toReply(await this.#forListed(name, result)));
  }

  /** After a rollback, a deprecated version answers under the name of an earlier, listed one. */
  async #forListed(name: string, result: ToolResult): Promise<ToolResult> {
    if (this.#scheme !== "major" || !result.ok || !result.warnings?.some(isDeprecation)) {
      return result;
    }
    const { names, pins } = await this.toolbox.list({ format: "mcp", scheme: "major" });
    const isRolledBack =
      own(names, result.tool) === name && Reflect.get(pins, result.tool) < result.schema_version;
    if (!isRolledBack) return result;
    return { ...result, warnings: result.warnings.filter((warning) => !isDeprecation(warning)) };
  }

  async #callerOf(request: ServerContext): Promise<{ context: unknown; agent?: string }> {
    const { context, agent } = this.options;
    try {
      return {
        context: await context?.(request),
        agent: typeof agent === "function" ? agent(request) : agent,
      };
    } catch (cause) {
      if (cause instanceof ProtocolError) throw cause;
      // The SDK would send the exception's text to the client.
      this.report(cause);
      const message = "The server could not start the call, so nothing was done.";
      throw new ProtocolError(ProtocolErrorCode.InternalError, message);
    }
  }
}

const METHODS = ["tools/list", "tools/call"];

/**
 * Routes a server's `tools/list` and `tools/call` to `tools`. The SDK's middleware is experimental,
 * so only a server with handlers of its own depends on it.
 */
function install(server: Server, tools: ServedTools): void {
  const hasOwn = METHODS.some((method) => handles(server, method));
  if (hasOwn || server.fallbackRequestHandler) return joinOwnTools(server, tools);
  serveAlone(server, tools);
  // A handler that is set later, as when plugins load, takes the place of the toolbox's.
  let isJoined = false;
  server.setRequestHandler = new Proxy(server.setRequestHandler.bind(server), {
    apply(setHandler, _server, args) {
      if (!isJoined && METHODS.includes(args[0])) {
        joinOwnTools(server, tools);
        isJoined = true;
      }
      return Reflect.apply(setHandler, server, args);
    },
  });
}

function handles(server: Server, method: string): boolean {
  try {
    server.assertCanSetRequestHandler(method);
    return false;
  } catch {
    return true;
  }
}

function serveAlone(server: Server, tools: ServedTools): void {
  server.setRequestHandler("tools/list", async ({ params }) => {
    if (params?.cursor === undefined) return { tools: await tools.list() };
    const message = "Invalid cursor: the list has one page. Ask again with no cursor.";
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  });
  server.setRequestHandler("tools/call", ({ params }, request) =>
    tools.call(params.name, params.arguments, request),
  );
}

function joinOwnTools(server: Server, tools: ServedTools): void {
  if (typeof server.use !== "function") {
    const message =
      "To serve a toolbox beside the server's own tools, upgrade @modelcontextprotocol/server to 2.5 or later.";
    throw new ToolpinError("invalid_options", message);
  }
  server.use("tools/list", async (message, request, next) => {
    const page = await next(message, request).catch(ifUnhandled(() => ({ tools: [] })));
    const listed: { name: string }[] = Array.isArray(page.tools) ? page.tools : [];
    const own = listed.filter(({ name }) => !tools.owns(name));
    const isFirstPage = message.params?.cursor === undefined;
    return { ...page, tools: isFirstPage ? [...(await tools.list()), ...own] : own };
  });
  server.use("tools/call", (message, request, next) => {
    const { name, arguments: args = {} } = message.params ?? {};
    if (typeof name !== "string") return next(message, request);
    // Middleware runs before the SDK has checked the request.
    const call = async (): Promise<CallToolResult> => {
      if (isRecord(args)) return tools.call(name, args, request);
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, "arguments must be an object.");
    };
    return tools.owns(name) ? call() : next(message, request).catch(ifUnhandled(call));
  });
}

/** The server may handle only one of the two methods, or have a fallback that is for others. */
function ifUnhandled<Result>(instead: () => Result): (error: unknown) => Result {
  return (error) => {
    if (isRecord(error) && error.code === ProtocolErrorCode.MethodNotFound) return instead();
    throw error;
  };
}
