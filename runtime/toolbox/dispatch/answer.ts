// What a handler is given, and what its caller is told when it returns or throws.
import {
  downgradeResult,
  Failed,
  stepsTaken,
  type Limits,
  type LinkedVersion,
  type ValidCall,
} from "../../call/index.js";
import { failed } from "../../call/result.js";
import type { VersionId } from "../../core/catalog.js";
import { isRecord, own } from "../../core/json.js";
import { isToolError, ToolError } from "../../core/signals.js";
import { clip } from "../../core/text.js";
import { hasContent } from "../../providers/index.js";
import { memberOf } from "../handlers.js";
import type { HandlerCall, ToolResult } from "../types.js";
import { isMarked, unmarked } from "./mcp-signals.js";

/** One call's channel between an MCP server and the dispatcher, for what no other caller may see. */
export type McpExchange = { readonly request: unknown; result?: object; thrown?: unknown };

/** A `ToolError` often quotes an argument, which may be as long as the limits allow. */
const LONGEST_MESSAGE = 4000;
const LONGEST_HINT = 1000;

/** Makes a signal only if the handler asks for one. A shared one would collect listeners for ever. */
class UnsignalledCall implements HandlerCall<unknown> {
  #signal: AbortSignal | undefined;

  constructor(
    readonly context: unknown,
    readonly id: string | undefined,
    readonly agent: string | undefined,
    readonly calledAs: VersionId,
    readonly mcp: unknown,
  ) {}

  get signal(): AbortSignal {
    return (this.#signal ??= new AbortController().signal);
  }
}

export function handlerCall(
  context: unknown,
  signal: AbortSignal | undefined,
  id: string | undefined,
  agent: string | undefined,
  calledAs: VersionId,
  mcp: unknown,
): HandlerCall<unknown> {
  return signal === undefined
    ? new UnsignalledCall(context, id, agent, calledAs, mcp)
    : { context, signal, id, agent, calledAs, mcp };
}

/** The answer to a call whose handler returned, in the caller's version. */
export function answerOf(
  validCall: ValidCall,
  returned: unknown,
  limits?: Limits,
  exchange?: McpExchange,
): ToolResult | Failed {
  if (isRecord(returned) && isMarked(returned)) {
    const result: { isError?: unknown; structuredContent?: unknown } = unmarked(returned);
    const answer = answerOf(validCall, result.isError ? result : result.structuredContent, limits);
    if (exchange && result.isError) exchange.result = result;
    if (exchange && !(answer instanceof Failed) && answer.ok)
      exchange.result = { ...result, structuredContent: answer.result };
    return answer;
  }
  const reported = mcpFailureIn(returned, validCall.at);
  if (reported !== undefined) {
    // The text is part of a result, so it goes to the model and stays out of events.
    const { failure, steps } = failureOf(validCall, reported);
    const cause = new ToolError("The handler returned a result with isError.");
    return new Failed(failure, { cause, steps });
  }
  const isRich = hasContent(returned);
  const result = isRich
    ? downgradeResult(validCall, returned.result, limits, returned.content)
    : downgradeResult(validCall, returned, limits);
  if (result instanceof Failed) return result;
  const { tool, version } = validCall.from;
  const answer: ToolResult = { ok: true, tool, schema_version: version, result };
  if (isRich) answer.content = returned.content;
  if (validCall.warnings !== undefined) answer.warnings = validCall.warnings;
  return answer;
}

/** A handler moved from an MCP server may still return its failure, which must not pass for a result. */
function mcpFailureIn(returned: unknown, version: LinkedVersion): ToolError | undefined {
  if (!isRecord(returned) || returned.isError !== true) return undefined;
  const { content } = returned;
  if (!Array.isArray(content) || own(version.output?.properties, "isError")) return undefined;
  const texts = content.map((block) => memberOf(block, "text"));
  const message = texts.filter((text) => typeof text === "string").join("\n");
  return new ToolError(message || "The tool reported a failure.");
}

/** The answer to a call whose handler threw. Only a `ToolError` has its text shown. */
export function failureOf(validCall: ValidCall, cause: unknown, signal?: AbortSignal): Failed {
  const diagnosis = { cause, steps: stepsTaken(validCall) };
  if (isToolError(cause)) {
    const { retryable } = cause;
    const advice = retryable
      ? "Send the same call again later."
      : "Change the call, or tell the user.";
    const message = clip(cause.message, LONGEST_MESSAGE);
    const hint = typeof cause.hint === "string" ? clip(cause.hint, LONGEST_HINT) : advice;
    return failed("tool_error", validCall.from, { message, hint, retryable }, diagnosis);
  }
  const hint = "It may have partly taken effect: check before repeating it, or tell the user.";
  if (signal?.aborted && isAbort(cause, signal)) {
    const message = "The call was cancelled while it was running.";
    return failed("tool_error", validCall.from, { message, hint }, diagnosis);
  }
  const message = "The tool failed while it was running. The arguments were not at fault.";
  return failed("handler_error", validCall.from, { message, hint }, diagnosis);
}

/** Web APIs throw the signal's reason, and Node's an `AbortError`. */
function isAbort(cause: unknown, signal: AbortSignal): boolean {
  return cause === signal.reason || memberOf(cause, "name") === "AbortError";
}
