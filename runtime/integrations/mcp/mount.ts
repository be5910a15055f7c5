// Puts a router on a server of either SDK. Neither has a hook for connecting or for a new handler,
// and neither hands a handler back, so this wraps `connect` and `setRequestHandler`.
import { isRecord } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { METHOD_NOT_FOUND } from "./json-rpc.js";
import { CallHandlerWatch } from "./own-handler.js";
import { Rerouter } from "./reroute.js";
import { ToolRouter, type Position } from "./router.js";
import {
  handles,
  identityOf,
  intercept,
  isV2,
  type Deliver,
  type Handler,
  type McpServer,
  type Middleware,
  type Send,
  type Server,
  type Transport,
} from "./sdk.js";
import type { ServedTools } from "./served-tools.js";
import { TaskResults } from "./tasks.js";
import { McpProtocolError } from "./tools.js";

const METHODS = ["tools/list", "tools/call"];

/** Several toolboxes can share a server. */
const mounts = new WeakMap<Server, Mount>();

export function mount(server: Server, highLevel: McpServer | undefined, tools: ServedTools): void {
  const listChanged = announcesChanges(server);
  const known = mounts.get(server);
  const watch = known?.watch ?? new CallHandlerWatch(server);
  watch.add(highLevel, tools.hasAuthorize);
  server.registerCapabilities({ tools: { listChanged } });
  if (known) known.router.served.push(tools);
  else mounts.set(server, new Mount(server, watch, new ToolRouter(server, watch, tools)));
}

class Mount {
  readonly #setHandler: Server["setRequestHandler"];
  /** On v2, the methods whose handler has the router inside it. The others need middleware. */
  readonly #joined = new Set<string>();
  readonly #removeMiddleware = new Map<string, (() => void) | undefined>();

  constructor(
    private readonly server: Server,
    readonly watch: CallHandlerWatch,
    readonly router: ToolRouter,
  ) {
    this.#setHandler = server.setRequestHandler.bind(server);
    server.setRequestHandler = (named, ...rest) => {
      const method = methodOf(named);
      if (method === "tools/call") watch.beforeSet();
      const [own] = rest;
      if (isV2(server) && METHODS.includes(method) && isHandler(own)) {
        return this.#join(method, own, "handler");
      }
      this.#joined.delete(method);
      this.#setHandler(named, ...rest);
    };
    const connect = server.connect.bind(server);
    server.connect = async (transport) => {
      if (server.transport === undefined) this.#prepare(transport);
      await connect(transport);
    };
  }

  /** Only now are the server's own tools known. */
  #prepare(transport: Transport): void {
    const { server, watch } = this;
    watch.check();
    for (const method of isV2(server) ? METHODS : []) {
      if (!handles(server, method)) {
        if (method === "tools/call") watch.markAsOurs();
        this.#join(method, this.#toFallback, "fallback");
      } else if (!this.#joined.has(method) && server.use === undefined) {
        const message =
          "To serve a toolbox beside the server's own tools, upgrade @modelcontextprotocol/server to 2.5 or later.";
        throw new ToolpinError("invalid_options", message);
      }
    }
    intercept(transport, (deliver, send) => this.#between(deliver, send));
  }

  #between(deliver: Deliver, send: Send): { deliver: Deliver; send: Send; onClose: () => void } {
    const { server, router } = this;
    const tasks = new TaskResults((id) =>
      router.served.map((tools) => tools.tasks.finishOf(id)).find(Boolean),
    );
    const rerouter = isV2(server) ? undefined : new Rerouter(server, deliver, send);
    const announcing = announcesChanges(server) ? router.served : [];
    const stops = announcing.map((tools) =>
      tools.watchLists(() => server.sendToolListChanged().catch(tools.report)),
    );
    return {
      deliver: (sent, arrival) => {
        const message = tasks.fromClient(sent);
        const { id, method = "", params } = message;
        if (id === undefined || !METHODS.includes(method)) return deliver(message, arrival);
        const isCall = method === "tools/call";
        // The SDK gives status 400 only to an error that is sent before this function returns.
        const isModern = isCall && arrival?.classification?.era === "modern";
        const headers = isModern ? arrival.request?.headers : undefined;
        const error = headers && router.ownerOf(params?.name)?.headerMismatch(params, headers);
        if (error) return void send({ jsonrpc: "2.0", id, error }).catch(router.served[0].report);
        if (rerouter === undefined) this.#putMiddlewareLast(method);
        else if (!(isCall && router.leavesAlone(params?.name) && handles(server, method))) {
          return rerouter.reroute(message, arrival, this.#answer(method, "middleware"));
        }
        deliver(message, arrival);
      },
      send: (message, options) => (rerouter?.send ?? send)(tasks.toClient(message), options),
      onClose: () => stops.forEach((stop) => stop()),
    };
  }

  #answer(method: string, at: Position): Middleware {
    const { router } = this;
    return (message, request, next) =>
      method === "tools/list"
        ? router.list(message, request, next)
        : router.call(message, request, next, at);
  }

  #join(method: string, own: Handler, at: Position): void {
    const answer = this.#answer(method, at);
    const handler: Handler = (message, request) => answer(message, request, own);
    this.#setHandler(method, handler);
    this.#joined.add(method);
  }

  /** The server's own middleware runs before the toolbox's calls, whenever it was added. */
  #putMiddlewareLast(method: string): void {
    this.#removeMiddleware.get(method)?.();
    if (this.#joined.has(method)) return;
    this.#removeMiddleware.set(
      method,
      this.server.use?.(method, this.#answer(method, "middleware")),
    );
  }

  readonly #toFallback: Handler = (message, request) => {
    const fallback = this.server.fallbackRequestHandler;
    if (fallback === undefined) throw new McpProtocolError(METHOD_NOT_FOUND, "Method not found");
    return fallback({ jsonrpc: "2.0", id: identityOf(request).id, ...message }, request);
  };
}

/** v1 does not say what it was set to, and its McpServer always announces them. */
function announcesChanges(server: Server): boolean {
  return !isV2(server) || (server.getCapabilities().tools?.listChanged ?? true);
}

function isHandler(value: unknown): value is Handler {
  return typeof value === "function";
}

/** v1 names a method by a Zod object with a literal `method`. */
function methodOf(named: unknown): string {
  const shape = isRecord(named) ? (named.shape ?? defOf(named).shape) : undefined;
  const literal = isRecord(shape) && isRecord(shape.method) ? shape.method : undefined;
  // Zod Mini's literal has no `value`.
  return String(literal ? (literal.value ?? defOf(literal).values) : named);
}

function defOf({ def }: Record<string, unknown>): Record<string, unknown> {
  return isRecord(def) ? def : {};
}
