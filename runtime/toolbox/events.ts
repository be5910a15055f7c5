import type { CallWarning, ErrorCode, StepId } from "../call/index.js";
import type { VersionId } from "../core/catalog.js";
import type { RoutingEvent } from "../routing/live.js";
import type { StoreEvent } from "../store/link.js";

export type CallIdentity = {
  /** The name as it was sent. */
  name: string;
  id: string | undefined;
  agent: string | undefined;
  run_id: string | undefined;
  /** What the call was sent in, as far as that could be told. */
  tool: string | undefined;
  schema_version: number | undefined;
};

/** One for each call, served or refused. It holds neither arguments nor results. */
export type CallEvent = CallIdentity & {
  type: "call";
  ok: boolean;
  error: ErrorCode | undefined;
  /**
   * The MCP client was asked for input or given a task, or the handler paused its host. The next
   * call, or the task's result, has its own event.
   */
  pending?: "input_required" | "task" | "paused";
  /** The adapter steps that the call went through, and the one to blame if one failed. */
  steps: StepId[];
  failed_step: StepId | undefined;
  warnings: CallWarning[];
  /** What a handler or an adapter threw. The model never sees it. */
  cause: unknown;
  duration_ms: number;
};

/** One for each copy of a live call that was due to a shadow handler. */
export type ShadowEvent = CallIdentity & {
  type: "shadow";
  shadow: VersionId;
  outcome: "ok" | "failed" | "timed_out" | "skipped";
  /** Whether the caller would have got the same result, or the same error code. */
  agreed: boolean;
  error?: ErrorCode;
  cause?: unknown;
};

export type ToolboxEvent = CallEvent | ShadowEvent | RoutingEvent | StoreEvent;

export type Emit = (event: ToolboxEvent) => void;

/** Calls a user's listener so that neither a throw nor a rejection reaches anyone. */
export function notify(listener: () => unknown): void {
  try {
    const returned = listener();
    if (returned !== undefined) Promise.resolve(returned).catch(() => {});
  } catch {
    // There is nobody else to tell.
  }
}
