// What a handler is given, and what its caller is told when it returns.
import { downgradeResult, Failed, type Limits, type ValidCall } from "../../call/index.js";
import type { VersionId } from "../../core/catalog.js";
import { hasContent } from "../../providers/index.js";
import type { HandlerCall, ToolResult } from "../types.js";
import { mcpAnswerOf } from "./mcp/answer.js";
import { mcpResultIn } from "./mcp/recognise.js";
import type { McpExchange } from "./mcp/types.js";

/** Makes a signal only if the handler asks for one. A shared one would collect listeners for ever. */
class UnsignalledCall implements HandlerCall<unknown> {
  #signal: AbortSignal | undefined;

  constructor(
    readonly context: unknown,
    readonly id: string | undefined,
    readonly runId: string | undefined,
    readonly agent: string | undefined,
    readonly calledAs: VersionId,
    readonly mcp: HandlerCall["mcp"],
  ) {}

  get signal(): AbortSignal {
    return (this.#signal ??= new AbortController().signal);
  }
}

export function handlerCall(
  context: unknown,
  signal: AbortSignal | undefined,
  id: string | undefined,
  runId: string | undefined,
  agent: string | undefined,
  calledAs: VersionId,
  request: unknown,
): HandlerCall<unknown> {
  // `serve` passes on what its SDK gave it.
  const mcp = request as HandlerCall["mcp"];
  return signal === undefined
    ? new UnsignalledCall(context, id, runId, agent, calledAs, mcp)
    : { context, signal, id, runId, agent, calledAs, mcp };
}

/** The answer to a call whose handler returned, in the caller's version. */
export function answerOf(
  validCall: ValidCall,
  returned: unknown,
  limits?: Limits,
  exchange?: McpExchange,
): ToolResult | Failed {
  if (typeof returned === "object") return answerOfObject(validCall, returned, limits, exchange);
  const result = downgradeResult(validCall, returned, limits);
  return result instanceof Failed ? result : success(validCall, result, undefined);
}

/** An object may be one of MCP's results, or come from `withContent`. */
function answerOfObject(
  validCall: ValidCall,
  returned: unknown,
  limits: Limits | undefined,
  exchange: McpExchange | undefined,
): ToolResult | Failed {
  const mcpResult = mcpResultIn(returned, validCall.at);
  if (mcpResult !== undefined) {
    const answered = mcpAnswerOf(validCall, mcpResult, limits, exchange);
    if (answered instanceof Failed) return answered;
    return success(validCall, answered.result, answered.content);
  }
  const isRich = hasContent(returned);
  const content = isRich ? returned.content : undefined;
  const result = downgradeResult(validCall, isRich ? returned.result : returned, limits, content);
  return result instanceof Failed ? result : success(validCall, result, content);
}

function success(
  validCall: ValidCall,
  result: unknown,
  content: ToolResult["content"],
): ToolResult {
  const { tool, version } = validCall.from;
  const answer: ToolResult = { ok: true, tool, schema_version: version, result };
  if (content !== undefined) answer.content = content;
  if (validCall.warnings !== undefined) answer.warnings = validCall.warnings;
  return answer;
}
