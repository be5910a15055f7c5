// What a handler returns or throws in order to speak MCP itself. The marks are registered symbols,
// because `instanceof` fails when a process holds two copies of toolpin.
const MARKED: unique symbol = Symbol.for("toolpin.mcp-result");
const PROTOCOL_ERROR: unique symbol = Symbol.for("toolpin.mcp-protocol-error");

/** What `asMcpResult` makes. */
export type MarkedMcpResult = { readonly [MARKED]: object };

/** In a handler: says that `result` is an MCP result, even where it could pass for the tool's data. */
export function asMcpResult(result: object): MarkedMcpResult {
  return { [MARKED]: result };
}

export function isMarked(returned: object): returned is MarkedMcpResult {
  return MARKED in returned;
}

export function unmarked(returned: MarkedMcpResult): object {
  return returned[MARKED];
}

/** Thrown by a handler: an MCP client gets this JSON-RPC error, whatever its code. */
export class McpProtocolError extends Error {
  override readonly name: string = "McpProtocolError";
  readonly [PROTOCOL_ERROR] = true;

  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

export function isMcpProtocolError(thrown: unknown): thrown is McpProtocolError {
  return typeof thrown === "object" && thrown !== null && PROTOCOL_ERROR in thrown;
}

/** The part of a JSON-RPC error that both SDKs' error classes, and `McpProtocolError`, have. */
export type RpcError = { code: number; message: string; data?: unknown };

export const RPC_CODES = {
  invalidParams: -32602,
  internalError: -32603,
  missingClientCapability: -32021,
  urlElicitationRequired: -32042,
} as const;

/** SDK v1's `McpError` or v2's `ProtocolError`. Other libraries use those names, but lack `fromError`. */
export function isSdkError(thrown: unknown): thrown is RpcError {
  return (
    thrown instanceof Error &&
    (thrown.name === "McpError" || thrown.name === "ProtocolError") &&
    "code" in thrown &&
    Number.isInteger(thrown.code) &&
    "fromError" in thrown.constructor
  );
}
