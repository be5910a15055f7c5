// What listeners and telemetry are told about a call.
import { stepsTaken, type Failed } from "../../call/index.js";
import { clip } from "../../core/text.js";
import type { Lease } from "../../store/counter.js";
import type { CallEvent, CallIdentity } from "../events.js";
import type { ToolCall, ToolResult } from "../types.js";
import type { Admitted } from "./admission.js";

type Sender = { readonly agent: string | undefined; readonly lease: Lease | undefined };

/** How a call went, beside its result. */
type Course = {
  fault: Failed | undefined;
  startedAt: number | undefined;
  admitted: Admitted | undefined;
  pending: CallEvent["pending"];
};

export function callEvent(
  caller: Sender,
  call: ToolCall,
  result: ToolResult,
  course: Course,
): CallEvent {
  const { fault, startedAt, admitted, pending } = course;
  return {
    type: "call",
    ...identify(caller, call, result),
    ok: result.ok,
    error: fault?.failure.error,
    ...(pending && { pending }),
    steps: admitted ? stepsTaken(admitted.validCall) : (fault?.steps ?? []),
    failed_step: fault?.failedStep,
    warnings: structuredClone((result.ok && result.warnings) || []),
    cause: fault?.cause,
    duration_ms: startedAt === undefined ? 0 : performance.now() - startedAt,
  };
}

export type Named = { tool?: string; schema_version?: number };

export function identify(
  { agent, lease }: Sender,
  call: ToolCall,
  result: Named = {},
): CallIdentity {
  const { tool, schema_version } = result;
  const name = textIn(call, "name") ?? "";
  return { name, id: textIn(call, "id"), agent, run_id: lease?.id, tool, schema_version };
}

/** A call comes from outside, so it may be anything at all. */
function textIn(call: ToolCall, field: "name" | "id"): string | undefined {
  try {
    const text = call[field];
    return typeof text === "string" ? clip(text, 256) : undefined;
  } catch {
    return undefined;
  }
}
