import {
  ProtocolError,
  ProtocolErrorCode,
  type CallToolResult,
  type Server,
} from "@modelcontextprotocol/server";
import { isRecord } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import type { ServedTools } from "./served-tools.js";

const METHODS = ["tools/list", "tools/call"];

/**
 * Routes a server's `tools/list` and `tools/call` to `tools`. The SDK's middleware is experimental,
 * so only a server with handlers of its own depends on it.
 */
export function install(server: Server, tools: ServedTools): void {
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
