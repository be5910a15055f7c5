// A server's own `tools/call` handler may hold its access checks, and a toolbox's calls never reach it.
import { ToolpinError } from "../../core/toolpin-error.js";
import type { Fields } from "./json-rpc.js";
import {
  handles,
  isUnhandled,
  type Handler,
  type McpServer,
  type SdkRequest,
  type Server,
} from "./sdk.js";

/** A tool that no list shows. Only the handler that `registerTool` sets can reach it. */
export const PROBE = "toolpin_handler_probe";

const PROBE_ANSWER = "The SDK's own handler answers tools/call.";
const PROBE_CALL = { method: "tools/call", params: { name: PROBE, arguments: {} } };
const RUN: unique symbol = Symbol("run");

export type Run = (request: SdkRequest) => Promise<Fields>;
type Holder = "nobody" | "registerTool" | "the server";

/** Finds out who answers a server's `tools/call`. */
export class CallHandlerWatch {
  /** Whether a toolbox on the server has no `authorize`. */
  #isGuarded = false;
  #isOwn = false;
  #hasProbe = false;
  #isOurs = false;
  #holder: Holder | undefined;
  #highLevel: McpServer | undefined;

  constructor(private readonly server: Server) {}

  get hasProbe(): boolean {
    return this.#hasProbe;
  }

  add(highLevel: McpServer | undefined, hasAuthorize: boolean): void {
    this.#highLevel ??= highLevel;
    this.check(!hasAuthorize);
    this.#isGuarded ||= !hasAuthorize;
  }

  /** Throws if the server is known to have a handler of its own, and may not. */
  check(isGuarded = this.#isGuarded): void {
    if (!this.#isOwn && !this.#hasProbe && !this.#isOurs && handles(this.server, "tools/call")) {
      this.#hasProbe = this.#registerProbe();
      this.#isOwn = !this.#hasProbe;
    }
    if (this.#isOwn && isGuarded) throw accessNotStated();
  }

  /** `serve` is about to set the handler, since the server has none. */
  markAsOurs(): void {
    this.#isOurs = true;
  }

  beforeSet(): void {
    const { server } = this;
    // `registerTool` sets only the first handler, before the server connects. `check` tells if it did.
    const isFirst = !handles(server, "tools/call") && server.transport === undefined;
    if (isFirst && this.#highLevel !== undefined) return;
    if (this.#isGuarded) throw accessNotStated();
    this.#isOwn = true;
  }

  /**
   * The SDK does not say whether `registerTool`'s handler was replaced before `serve`, or which
   * methods a fallback answers. So this sends one call to whatever is there.
   */
  async holder(next: Handler, request: SdkRequest): Promise<Holder> {
    if (this.#isOwn) return "the server";
    const holder = this.#holder ?? (await probe(next, request));
    if (holder === "the server" && this.#isGuarded) throw accessNotStated();
    return (this.#holder = holder);
  }

  #registerProbe(): boolean {
    const answer = (request: SdkRequest & { [RUN]?: Run }): unknown =>
      request[RUN]?.(request) ?? { content: [{ type: "text", text: PROBE_ANSWER }] };
    try {
      // This throws if the handler was not set by the McpServer.
      return this.#highLevel?.registerTool(PROBE, {}, answer) !== undefined;
    } catch {
      return false;
    }
  }
}

/** v2 verifies `requestState` and serves `inputRequired` around a handler, so `run` goes inside one. */
export async function runAsRegisteredTool(
  run: Run,
  next: Handler,
  request: SdkRequest,
): Promise<Fields> {
  let latest: Promise<Fields> | undefined;
  const carrying = { ...request, [RUN]: (inner: SdkRequest) => (latest = run(inner)) };
  const result = await next(PROBE_CALL, carrying);
  // An McpServer turns most protocol errors into results. This throws them again.
  await latest;
  return result;
}

async function probe(next: Handler, request: SdkRequest): Promise<Holder> {
  // The server's check of `requestState` may accept it only once.
  const stateless =
    "mcpReq" in request
      ? { ...request, mcpReq: { ...request.mcpReq, requestState: () => undefined } }
      : request;
  try {
    const result = await next(PROBE_CALL, stateless);
    return JSON.stringify(result).includes(PROBE_ANSWER) ? "registerTool" : "the server";
  } catch (error) {
    return isUnhandled(error) ? "nobody" : "the server";
  }
}

function accessNotStated(): ToolpinError {
  const message =
    "The server has its own tools/call handler. The toolbox's calls do not pass through it, so they would skip any access check there. Give createToolbox an authorize function with those checks, or authorize: () => true if there are none. If the handler is only that of registerTool, pass serve the McpServer, not its .server.";
  return new ToolpinError("invalid_options", message);
}
