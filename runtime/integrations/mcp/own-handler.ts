// A server's own `tools/call` handler may hold its access checks, and a toolbox's calls never reach it.
import {
  McpServer,
  ProtocolErrorCode,
  type CallToolResult,
  type Server,
} from "@modelcontextprotocol/server";
import { isRecord } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";

/** A tool that is registered only to learn whether the SDK's handler is the one that answers. */
export const PROBE = "toolpin_handler_probe";

const PROBE_ANSWER = "The SDK's own handler answers tools/call.";

type RequestHandler = (...args: never[]) => unknown;

// Several toolboxes can share a server, so what is known of it is not any one guard's.
/** The `tools/call` handlers that `serve` has made. */
const ours = new WeakSet<RequestHandler>();
/** Servers whose `tools/call` handler is known to be the SDK's or toolpin's. */
const harmless = new WeakSet<Server>();
const probed = new WeakSet<Server>();

/** Keeps a toolbox that has no `authorize` from answering beside a handler of the server's own. */
export class OwnHandlerGuard {
  #isCleared = false;

  constructor(
    private readonly server: Server,
    private readonly highLevel: McpServer | undefined,
  ) {
    this.checkNow();
    onSetHandler(server, (method, handler) => {
      if (method !== "tools/call" || ours.has(handler)) return;
      // `registerTool` never replaces a handler, and never sets one once the server has connected.
      const isFirst = !handles(server, method) && server.transport === undefined;
      if (isFirst && String(handler) === sdkHandlerSource()) harmless.add(server);
      // An McpServer of another copy of the SDK has another text, so a probe decides.
      else if (isFirst && highLevel !== undefined) harmless.delete(server);
      else throw accessNotStated();
    });
  }

  /** Throws if the server is known to have a handler of its own. */
  checkNow(): void {
    const { server, highLevel } = this;
    if (!handles(server, "tools/call") || harmless.has(server) || probed.has(server)) return;
    if (highLevel === undefined) throw accessNotStated();
    try {
      // This throws if the handler was not set by the McpServer.
      highLevel.registerTool(PROBE, {}, answerProbe);
    } catch {
      throw accessNotStated();
    }
    probed.add(server);
  }

  /**
   * The SDK does not say whether its handler was replaced before `serve`, or which methods a fallback
   * answers. So before the toolbox's first call, `callProbe` sends one call to whatever is there.
   */
  async checkByCalling(callProbe: () => Promise<unknown>): Promise<void> {
    if (this.#isCleared || harmless.has(this.server)) return;
    this.#isCleared = await callProbe().then(
      (result) => JSON.stringify(result).includes(PROBE_ANSWER),
      isUnhandled,
    );
    if (!this.#isCleared) throw accessNotStated();
  }
}

function answerProbe(): CallToolResult {
  return { content: [{ type: "text", text: PROBE_ANSWER }] };
}

function accessNotStated(): ToolpinError {
  const message =
    "The server has its own tools/call handler. The toolbox's calls do not pass through it, so they would skip any access check there. Give createToolbox an authorize function with those checks, or authorize: () => true if there are none. If the handler is only that of registerTool, pass serve the McpServer, not its .server.";
  return new ToolpinError("invalid_options", message);
}

export function markAsOurs<Handler extends RequestHandler>(
  server: Server,
  handler: Handler,
): Handler {
  ours.add(handler);
  harmless.add(server);
  return handler;
}

let knownSource: string | undefined;

/** The text of the handler that `registerTool` sets, by which it is known on a bare `Server`. */
function sdkHandlerSource(): string | undefined {
  if (knownSource !== undefined) return knownSource;
  const sample = new McpServer({ name: PROBE, version: "0" });
  onSetHandler(sample.server, (method, handler) => {
    if (method === "tools/call") knownSource = String(handler);
  });
  sample.registerTool(PROBE, {}, answerProbe);
  return knownSource;
}

/** Calls `listener` before each handler is set. The SDK has no hook for that. */
export function onSetHandler(
  server: Server,
  listener: (method: string, handler: RequestHandler) => void,
): void {
  server.setRequestHandler = new Proxy(server.setRequestHandler.bind(server), {
    apply(setHandler, _server, args) {
      listener(args[0], args.at(-1));
      return Reflect.apply(setHandler, server, args);
    },
  });
}

export function handles(server: Server, method: string): boolean {
  try {
    server.assertCanSetRequestHandler(method);
    return false;
  } catch {
    return true;
  }
}

export function isUnhandled(error: unknown): boolean {
  return isRecord(error) && error.code === ProtocolErrorCode.MethodNotFound;
}
