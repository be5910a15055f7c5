// The little that the relay reads of a JSON-RPC message. Everything else passes through as it is.
import type {
  JSONRPCErrorResponse,
  JSONRPCMessage,
  JSONRPCNotification,
  JSONRPCRequest,
  RequestId,
} from "@modelcontextprotocol/client";
import { isRecord } from "../../../runtime/core/json.js";
import { CANCELLED, isId, PROTOCOL_VERSION } from "./gate/messages.js";

export {
  CLIENT_CAPABILITIES,
  CLIENT_INFO,
  isId,
  LIST_CHANGED,
  LISTEN,
  PROTOCOL_VERSION,
  SUBSCRIPTION,
} from "./gate/messages.js";

export type Log = (line: string) => void;

export function isMessage(value: unknown): value is JSONRPCMessage {
  if (!isRecord(value) || value.jsonrpc !== "2.0") return false;
  if ("method" in value) {
    const hasValidParams = value.params === undefined || isRecord(value.params);
    return (
      typeof value.method === "string" && hasValidParams && (!("id" in value) || isId(value.id))
    );
  }
  if ("result" in value) return isId(value.id) && isRecord(value.result);
  return isRecord(value.error) && typeof value.error.code === "number";
}

export function isRequest(message: JSONRPCMessage): message is JSONRPCRequest {
  return "method" in message && "id" in message;
}

/** A request of revision 2026-07-28 or later, which needs no handshake. */
export function isStateless(request: JSONRPCRequest): boolean {
  return request.params?._meta?.[PROTOCOL_VERSION] !== undefined;
}

/** The request that a message cancels, if it is a cancellation. */
export function cancelledBy(message: JSONRPCMessage): RequestId | undefined {
  if (!("method" in message) || message.method !== CANCELLED) return undefined;
  const id = message.params?.requestId;
  return isId(id) ? id : undefined;
}

export function cancellation(requestId: RequestId, reason: string): JSONRPCNotification {
  return { jsonrpc: "2.0", method: CANCELLED, params: { requestId, reason } };
}

export function errorResponse(
  id: RequestId | undefined,
  code: number,
  message: string,
  data?: unknown,
): JSONRPCErrorResponse {
  return { jsonrpc: "2.0", id, error: { code, message, data } };
}
