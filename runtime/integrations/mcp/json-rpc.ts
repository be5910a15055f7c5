// JSON-RPC's ids and error codes, and the codes that MCP and its SDKs add, for `serve` and the proxy.
import { RPC_CODES } from "../../toolbox/dispatch/mcp/signals.js";

export type { RpcError } from "../../toolbox/dispatch/mcp/signals.js";

export type Id = string | number;
export type Fields = Record<string, unknown>;

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = RPC_CODES.invalidParams;
export const INTERNAL_ERROR = RPC_CODES.internalError;
export const SERVER_ERROR = -32000;

export const SESSION_NOT_FOUND = -32001;
export const HEADER_MISMATCH = -32020;
export const MISSING_CAPABILITY = RPC_CODES.missingClientCapability;
export const UNSUPPORTED_VERSION = -32022;
export const REQUEST_CANCELLED = -32800;
