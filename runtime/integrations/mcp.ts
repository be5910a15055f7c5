import type { ProjectTypes } from "../core/catalog.js";
import { ToolpinError } from "../core/toolpin-error.js";
import type { McpRequestContext } from "../toolbox/mcp-context.js";
import type { Toolbox } from "../toolbox/types.js";
import { mount } from "./mcp/mount.js";
import type { McpServer, SdkRequest, Server } from "./mcp/sdk.js";
import { ServedTools, type OptionsFor } from "./mcp/served-tools.js";
import { watchLists, type AnyToolbox } from "./mcp/watch-lists.js";

export type { McpRequestContext };

// Either SDK may be absent. These comments are JSDoc so that they reach the declaration file.
/* oxlint-disable typescript/ban-ts-comment, typescript/consistent-type-imports */
/** @ts-ignore */
type ContextV2 = import("@modelcontextprotocol/server").ServerContext;
/** @ts-ignore */
type RequestV1 = import("@modelcontextprotocol/sdk/types.js").ServerRequest;
/** @ts-ignore */
type NotificationV1 = import("@modelcontextprotocol/sdk/types.js").ServerNotification;
// prettier-ignore
/** @ts-ignore */
type ContextV1 = import("@modelcontextprotocol/sdk/shared/protocol.js").RequestHandlerExtra<RequestV1, NotificationV1>;

type IfInstalled<Sdk, Then, Else = never> = [unknown] extends [Sdk] ? Else : Then;

declare module "../toolbox/mcp-context.js" {
  interface McpRequestContexts {
    v1: IfInstalled<RequestV1, ContextV1>;
    v2: IfInstalled<ContextV2, ContextV2>;
  }
}

/** `Request` is what the server gives its handlers: v2's `ServerContext`, or v1's `extra`. */
export type ServeOptions<
  Context = undefined,
  Request = IfInstalled<ContextV2, ContextV2, McpRequestContext>,
> = OptionsFor<Context, Request>;

/** A `Server` of either SDK. */
type SdkServer<Request> = {
  sendToolListChanged(): Promise<void>;
  fallbackRequestHandler?: (message: never, request: Request) => unknown;
};

type Trailing<Context, Request> = undefined extends Context
  ? [options?: ServeOptions<NoInfer<Context>, NoInfer<Request>>]
  : [options: ServeOptions<NoInfer<Context>, NoInfer<Request>> & { context: unknown }];

/**
 * Lists the default versions on a `Server` or `McpServer` of either official SDK, and answers every
 * version that is still served. The server's own tools keep working beside them. Call it before the
 * server connects. A server that has its own `tools/call` handler needs a toolbox with `authorize`.
 *
 * @example
 * const server = new McpServer({ name: "helpdesk", version: "1.0.0" });
 * serve(server, toolbox);
 * await server.connect(new StdioServerTransport());
 */
export function serve<P extends ProjectTypes, Context, Request = McpRequestContext>(
  target: SdkServer<Request> | { readonly server: SdkServer<Request> },
  toolbox: Toolbox<P, Context>,
  ...[options]: Trailing<Context, Request>
): void {
  // Requests are untyped, so neither the project's types nor the SDK's check anything past this point.
  const untyped = target as unknown as Server | McpServer;
  const [server, highLevel] = "server" in untyped ? [untyped.server, untyped] : [untyped];
  if (typeof server.registerCapabilities !== "function") {
    const message =
      "serve needs a Server or McpServer from @modelcontextprotocol/server, or from @modelcontextprotocol/sdk 1.12 or later. From createSdkMcpServer, pass the instance.";
    throw new ToolpinError("invalid_options", message);
  }
  if (server.transport !== undefined) {
    const message = "The server is connected. Call serve before connect.";
    throw new ToolpinError("invalid_options", message);
  }
  const report = (cause: unknown): void =>
    server.onerror?.(cause instanceof Error ? cause : new Error("A call failed.", { cause }));
  const settings = (options ?? {}) as OptionsFor<unknown, SdkRequest>;
  mount(server, highLevel, new ServedTools(toolbox as unknown as AnyToolbox, settings, report));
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
