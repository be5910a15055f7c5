// The public API of both SDKs that `serve` uses, by its structure, since either may be absent.
import { isRecord } from "../../core/json.js";
import { METHOD_NOT_FOUND, type Fields, type Id, type RpcError } from "./json-rpc.js";
import type { HeaderReader } from "./param-headers.js";

/** A JSON-RPC request, notification or response. */
export type Message = {
  jsonrpc?: "2.0";
  id?: Id;
  method?: string;
  params?: Fields;
  result?: Fields;
  error?: RpcError;
};

export type TaskStore = {
  getTask(id: string): Promise<{ status: string; pollInterval?: number }>;
  getTaskResult(id: string): Promise<Fields>;
};

export type RequestV1 = { requestId: Id; signal: AbortSignal; taskStore?: TaskStore };
export type RequestV2 = {
  mcpReq: { id: Id; signal: AbortSignal; envelope?: unknown; requestState(): unknown };
};
export type SdkRequest = RequestV1 | RequestV2;

export type Handler = (message: Message, request: SdkRequest) => Fields | Promise<Fields>;
export type Middleware = (message: Message, request: SdkRequest, next: Handler) => Promise<Fields>;

export type Arrival = { classification?: { era?: string }; request?: { headers: HeaderReader } };
export type Deliver = (message: Message, arrival?: Arrival) => void;
export type Send = (message: Message, options?: { relatedRequestId?: Id }) => Promise<void>;

export type Transport = {
  start: () => Promise<void>;
  send: Send;
  onmessage?: Deliver;
  onclose?: () => void;
};

export type Server = {
  readonly transport: unknown;
  connect: (transport: Transport) => Promise<void>;
  onerror?: (error: Error) => void;
  fallbackRequestHandler?: Handler;
  /** v2 takes the method's name, and v1 a Zod schema of the request. */
  setRequestHandler: (method: unknown, ...rest: unknown[]) => void;
  assertCanSetRequestHandler(method: string): void;
  /** Public only in v2. */
  getCapabilities(): { tools?: { listChanged?: boolean } };
  registerCapabilities(capabilities: Fields): void;
  sendToolListChanged(): Promise<void>;
  /** From 2.0. */
  projectCallToolResult?(result: Fields, outputSchema: undefined): Fields;
  /** From 2.5. Returns the function that removes the middleware. */
  use?(method: string, middleware: Middleware): () => void;
};

export type McpServer = {
  readonly server: Server;
  registerTool(name: string, config: Fields, run: (request: SdkRequest) => unknown): unknown;
};

export function isV2(server: Server): boolean {
  return server.projectCallToolResult !== undefined;
}

export function identityOf(request: SdkRequest): { id: Id; signal: AbortSignal } {
  return "mcpReq" in request ? request.mcpReq : { id: request.requestId, signal: request.signal };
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
  return isRecord(error) && error.code === METHOD_NOT_FOUND;
}

/** Puts `wrap`'s functions between a server and `transport`, which keeps its class and identity. */
export function intercept(
  transport: Transport,
  wrap: (deliver: Deliver, send: Send) => { deliver: Deliver; send: Send; onClose?: () => void },
): void {
  const start = transport.start.bind(transport);
  // The server sets its callbacks just before this, and messages may arrive during it.
  transport.start = () => {
    const { onmessage, onclose } = transport;
    const send = transport.send.bind(transport);
    const wrapped = wrap((message, arrival) => onmessage?.(message, arrival), send);
    transport.start = start;
    transport.onmessage = wrapped.deliver;
    transport.send = wrapped.send;
    transport.onclose = () => {
      transport.send = send;
      wrapped.onClose?.();
      onclose?.();
    };
    return start();
  };
}
