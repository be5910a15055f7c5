// What a caller is told when a handler throws.
import { stepsTaken, type Failed, type ValidCall } from "../../call/index.js";
import { failed } from "../../call/result.js";
import type { VersionId } from "../../core/catalog.js";
import { isToolError, type ToolError } from "../../core/signals.js";
import { clip } from "../../core/text.js";
import { memberOf } from "../handlers.js";
import { isMcpProtocolError, isSdkError, RPC_CODES } from "./mcp/signals.js";
import type { McpExchange } from "./mcp/types.js";

/** A `ToolError` often quotes an argument, which may be as long as the limits allow. */
const LONGEST_MESSAGE = 4000;
const LONGEST_HINT = 1000;

export const NEEDS_MCP_CLIENT = {
  message: "The tool did not finish: it needs input that only an MCP client can give it.",
  hint: "Do not report it as done. Tell the user.",
};

/** Given what a handler threw, and that handler's tool and version. */
export type MapError = (error: unknown, handler: VersionId) => ToolError | undefined;

type Circumstances = { signal?: AbortSignal; mapError?: MapError; exchange?: McpExchange };

/** The answer to a call whose handler threw. Only a `ToolError` has its text shown. */
export function failureOf(
  validCall: ValidCall,
  cause: unknown,
  { signal, mapError, exchange }: Circumstances = {},
): Failed {
  const { from, at } = validCall;
  const diagnosis = { cause, steps: stepsTaken(validCall) };
  if (isToolError(cause)) return failed("tool_error", from, fieldsOf(cause), diagnosis);
  const hint = onlyReads(validCall)
    ? "Check the arguments, or tell the user."
    : "It may have partly taken effect: check before repeating it, or tell the user.";
  if (signal?.aborted && isAbort(cause, signal)) {
    const message = "The call was cancelled while it was running.";
    return failed("tool_error", from, { message, hint }, diagnosis);
  }
  const fields = { message: "The tool failed while it was running.", hint };
  if (isMcpProtocolError(cause) || isSdkError(cause)) {
    if (exchange !== undefined) exchange.thrown = cause;
    if (cause.code === RPC_CODES.urlElicitationRequired)
      return failed("tool_error", from, NEEDS_MCP_CLIENT, diagnosis);
    if (exchange !== undefined) {
      const error = cause.code === RPC_CODES.internalError ? "handler_error" : "tool_error";
      return failed(error, from, fields, diagnosis);
    }
  }
  try {
    const mapped = mapError?.(cause, { tool: at.tool, version: at.version });
    if (isToolError(mapped)) return failed("tool_error", from, fieldsOf(mapped), diagnosis);
  } catch (fault) {
    diagnosis.cause = new AggregateError([cause, fault], "The handler threw, and so did mapError.");
  }
  return failed("handler_error", from, fields, diagnosis);
}

function fieldsOf(error: ToolError): { message: string; hint: string; retryable: boolean } {
  const { retryable } = error;
  const advice = retryable
    ? "Send the same call again later."
    : "Change the call, or tell the user.";
  const hint = typeof error.hint === "string" ? clip(error.hint, LONGEST_HINT) : advice;
  return { message: clip(error.message, LONGEST_MESSAGE), hint, retryable };
}

/** Of the tool whose handler ran, which may have replaced the one that was called. */
function onlyReads({ at }: ValidCall): boolean {
  return at.entry.annotations?.readOnlyHint === true;
}

/** Web APIs throw the signal's reason, and Node's an `AbortError`. */
function isAbort(cause: unknown, signal: AbortSignal): boolean {
  return cause === signal.reason || memberOf(cause, "name") === "AbortError";
}
