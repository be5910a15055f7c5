import {
  ProtocolError,
  ProtocolErrorCode,
  type CallToolRequest,
  type CallToolResult,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { isRecord } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import {
  handles,
  isUnhandled,
  markAsOurs,
  onSetHandler,
  PROBE,
  type OwnHandlerGuard,
} from "./own-handler.js";
import type { ServedTools } from "./served-tools.js";

const METHODS = ["tools/list", "tools/call"];

/**
 * Routes a server's `tools/list` and `tools/call` to `tools`. The SDK's middleware is experimental,
 * so only a server with handlers of its own depends on it.
 */
export function install(server: Server, tools: ServedTools, guard?: OwnHandlerGuard): void {
  guard?.checkNow();
  const hasOwn = METHODS.some((method) => handles(server, method));
  if (hasOwn || server.fallbackRequestHandler) return joinOwnTools(server, tools, guard);
  serveAlone(server, tools);
  // A handler that is set later, as when plugins load, takes the place of the toolbox's.
  let isJoined = false;
  onSetHandler(server, (method) => {
    if (isJoined || !METHODS.includes(method)) return;
    joinOwnTools(server, tools, guard);
    isJoined = true;
  });
}

function serveAlone(server: Server, tools: ServedTools): void {
  server.setRequestHandler("tools/list", async ({ params }, request) => {
    if (params?.cursor === undefined) return { tools: await tools.list(request) };
    const message = "Invalid cursor: the list has one page. Ask again with no cursor.";
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  });
  const call = ({ params }: CallToolRequest, request: ServerContext): Promise<CallToolResult> =>
    tools.call(params.name, params.arguments, request);
  server.setRequestHandler("tools/call", markAsOurs(server, call));
}

function joinOwnTools(server: Server, tools: ServedTools, guard?: OwnHandlerGuard): void {
  if (typeof server.use !== "function") {
    const message =
      "To serve a toolbox beside the server's own tools, upgrade @modelcontextprotocol/server to 2.5 or later.";
    throw new ToolpinError("invalid_options", message);
  }
  server.use("tools/list", async (message, request, next) => {
    const page = await next(message, request).catch(ifUnhandled(() => ({ tools: [] })));
    const listed: { name: string }[] = Array.isArray(page.tools) ? page.tools : [];
    const own = listed.filter(({ name }) => !tools.owns(name) && name !== PROBE);
    const isFirstPage = message.params?.cursor === undefined;
    return { ...page, tools: isFirstPage ? [...(await tools.list(request)), ...own] : own };
  });
  server.use("tools/call", (message, request, next) => {
    const { name, arguments: args = {} } = message.params ?? {};
    if (typeof name !== "string") return next(message, request);
    const probe = { ...message, params: { ...message.params, name: PROBE, arguments: {} } };
    const call = async (): Promise<CallToolResult> => {
      // Middleware runs before the SDK has checked the request.
      if (!isRecord(args)) {
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, "arguments must be an object.");
      }
      await guard?.checkByCalling(() => next(probe, request)).catch(refuse);
      return tools.call(name, args, request);
    };
    return tools.owns(name) ? call() : next(message, request).catch(ifUnhandled(call));
  });

  function refuse(cause: unknown): never {
    tools.report(cause);
    const message = "The server is not set up to run this call, so nothing was done.";
    throw new ProtocolError(ProtocolErrorCode.InternalError, message);
  }
}

/** The server may handle only one of the two methods, or have a fallback that is for others. */
function ifUnhandled<Result>(instead: () => Result): (error: unknown) => Result {
  return (error) => {
    if (isUnhandled(error)) return instead();
    throw error;
  };
}
