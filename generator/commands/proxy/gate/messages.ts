// The parts of JSON-RPC and of the SDKs' `Transport` that the gate uses. SDK v1 and v2 both fit.
import { isRecord } from "../../../../runtime/core/json.js";
import type { Fields, Id, RpcError } from "../../../../runtime/integrations/mcp/index.js";

export type Message = {
  jsonrpc: "2.0";
  id?: Id | null | undefined;
  method?: string;
  params?: Fields | undefined;
  result?: Fields;
  error?: RpcError;
};

export type Request = Message & { id: Id; method: string };
export type Answer = { result: Fields } | { error: RpcError };
export type SendOptions = { relatedRequestId?: Id | undefined };

export type Transport = {
  start(): Promise<void>;
  send(message: Message, options?: SendOptions): Promise<void>;
  close(): Promise<void>;
  onmessage?(message: Message, extra?: unknown): void;
  onclose?(): void;
  onerror?(error: Error): void;
};

export const LIST_CHANGED = "notifications/tools/list_changed";
export const SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId";

export const CANCELLED = "notifications/cancelled";
export const LISTEN = "subscriptions/listen";

export const PROTOCOL_VERSION = "io.modelcontextprotocol/protocolVersion";
export const CLIENT_INFO = "io.modelcontextprotocol/clientInfo";
export const CLIENT_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
const ENVELOPE = [PROTOCOL_VERSION, CLIENT_INFO, CLIENT_CAPABILITIES];

export function isRequest(message: Message): message is Request {
  return message.method !== undefined && message.id !== undefined && message.id !== null;
}

export function isId(value: unknown): value is Id {
  return typeof value === "string" || typeof value === "number";
}

/** The member at the end of `keys`, in a message that may hold anything. */
export function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((holder, key) => (isRecord(holder) ? holder[key] : undefined), value);
}

/** What every request repeats since revision 2026-07-28. Undefined for one of an earlier revision. */
export function envelopeOf(request: Message | undefined): Fields | undefined {
  const meta = request?.params?._meta;
  if (!isRecord(meta) || meta[PROTOCOL_VERSION] === undefined) return undefined;
  return Object.fromEntries(Object.entries(meta).filter(([key]) => ENVELOPE.includes(key)));
}
