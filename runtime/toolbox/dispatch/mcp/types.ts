import type { Content } from "../../../providers/index.js";
import type { ToolResult } from "../../types.js";
import type { MarkedMcpResult, RpcError } from "./signals.js";

/** Blocks may have more fields than toolpin reads, such as `annotations`. */
type Blocks = readonly (Content | (Content & Record<string, unknown>))[];

type WithMeta = { _meta?: object };

/** The results of MCP that a handler may return in place of a `Result`. */
export type McpReturn<Result> =
  | (WithMeta & { content?: Blocks; structuredContent: Result; isError?: boolean })
  | (WithMeta & { content: Blocks; structuredContent?: unknown; isError: true })
  | (WithMeta & { resultType: "input_required"; inputRequests?: object; requestState?: string })
  | (WithMeta & { resultType: "task"; taskId: string })
  | (WithMeta & { task: { taskId: string; status: string; ttl: number | null; createdAt: string } })
  | MarkedMcpResult;

/** Why a call that has been answered is not over: the client is to call again, or to poll a task. */
export type Pending = "input_required" | "task";

/**
 * One call's channel between an MCP server and the dispatcher. What only an MCP client may see goes
 * here, and so stays out of results, events and traces.
 */
export type McpExchange = {
  /** For `call.mcp`. */
  readonly request?: unknown;
  /** The only tools that exist for this caller, by their own names. */
  readonly allowed?: ReadonlySet<string>;
  /** The handler's own MCP result, in the caller's version. */
  result?: Record<string, unknown>;
  pending?: Pending;
  /** The handler's own exception, where the client is to hear of it. */
  thrown?: RpcError;
  /** Answers with a task's final result, into another exchange. */
  finish?: (later: object, exchange: McpExchange) => ToolResult;
  /** Whether `finish` downgrades the result. */
  isOlder?: boolean;
};
