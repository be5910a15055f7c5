import { ProtocolError, ProtocolErrorCode, type Server } from "@modelcontextprotocol/server";
import { isRecord } from "../../json.js";
import { ToolpinError } from "../../toolpin-error.js";
import type { ServedTools } from "./served-tools.js";

/** Routes a server's `tools/list` and `tools/call` to `tools`. */
export function install(server: Server, tools: ServedTools): void {
  if (handles(server, "tools/list") && handles(server, "tools/call")) joinOwnTools(server, tools);
  else serveAlone(server, tools);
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
  if (handles(server, "tools/list") || handles(server, "tools/call")) {
    const message =
      "The server has a handler for only one of tools/list and tools/call. Set both, or neither.";
    throw new ToolpinError("invalid_options", message);
  }
  server.setRequestHandler("tools/list", async ({ params }) => {
    if (params?.cursor === undefined) return { tools: await tools.list() };
    const message = "Invalid cursor: the list has one page. Ask again with no cursor.";
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  });
  server.setRequestHandler("tools/call", ({ params }, request) =>
    tools.call(params.name, params.arguments, request),
  );
}

/** The SDK's middleware is experimental, so only a server that needs it depends on it. */
function joinOwnTools(server: Server, tools: ServedTools): void {
  if (typeof server.use !== "function") {
    const message =
      "To serve a toolbox beside the server's own tools, upgrade @modelcontextprotocol/server to 2.5 or later.";
    throw new ToolpinError("invalid_options", message);
  }
  server.use("tools/list", async (message, request, next) => {
    const page = await next(message, request);
    const listed: { name: string }[] = Array.isArray(page.tools) ? page.tools : [];
    const own = listed.filter(({ name }) => !tools.owns(name));
    const isFirstPage = message.params?.cursor === undefined;
    return { ...page, tools: isFirstPage ? [...(await tools.list()), ...own] : own };
  });
  server.use("tools/call", (message, request, next) => {
    const { name, arguments: args = {} } = message.params ?? {};
    // A malformed request goes on too, for the SDK to refuse before any handler.
    const isOurs = typeof name === "string" && tools.owns(name) && isRecord(args);
    return isOurs ? tools.call(name, args, request) : next(message, request);
  });
}
