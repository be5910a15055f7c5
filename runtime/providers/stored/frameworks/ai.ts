// The AI SDK's two kinds of message. A UI part holds a call, its approval and its result together.
import { isRecord } from "../../../core/json.js";
import type { Answer } from "../../replies/dialect.js";
import {
  callIn,
  firstBlock,
  resultIn,
  textOf,
  type Change,
  type Fields,
  type MessageReader,
  type Place,
  type RecordedResult,
  type StoredApproval,
  type StoredCall,
} from "../messages.js";
import { dispatchResultIn, mcpResultIn } from "../result-forms.js";

const STATIC_PREFIX = "tool-";

export const uiMessageReader: MessageReader = {
  call(part, at) {
    const { type, state, toolCallId: id, approval } = part;
    if (typeof type !== "string" || typeof state !== "string" || typeof id !== "string")
      return undefined;
    const isDynamic = type === "dynamic-tool";
    if (!isDynamic && !type.startsWith(STATIC_PREFIX)) return undefined;
    const call = callIn(part, at, {
      nameKey: isDynamic ? "toolName" : "type",
      argumentsKey: part.input === undefined && "rawInput" in part ? "rawInput" : "input",
      id,
      isForeign: part.providerExecuted === true,
    });
    if (call === undefined) return undefined;
    return {
      ...call,
      ...(!isDynamic && { name: type.slice(STATIC_PREFIX.length), namePrefix: STATIC_PREFIX }),
      isInFramework: true,
      isUnfinished: state === "input-streaming",
      result: uiResult(part, at, isDynamic),
      approval: isRecord(approval) ? approvalIn(approval, [...at, "approval"], id) : undefined,
      failInPlace: (text): Change[] => [
        { at: [...at, "state"], value: "output-error" },
        { at: [...at, "errorText"], value: text },
        ...(part.input === undefined ? [{ at: [...at, "input"], value: {} }] : []),
      ],
    };
  },
};

function uiResult(part: Fields, at: Place, isDynamic: boolean): RecordedResult | undefined {
  if (!textOf(part.state)?.startsWith("output-")) return undefined;
  const result = { ...resultIn(part, at, part.toolCallId, "output"), name: undefined };
  if (part.state !== "output-available")
    return { ...result, isFlaggedError: true, error: part.errorText };
  return { ...result, ...rawOutput(part.output, [...at, "output"], isDynamic) };
}

/** What a tool's `execute` returned. The tools of the SDK's MCP client are dynamic. */
function rawOutput(value: unknown, at: Place, isDynamic: boolean): Partial<RecordedResult> {
  const wrapped = dispatchResultIn(value, at) ?? (isDynamic ? mcpResultIn(value, at) : undefined);
  return wrapped ?? { body: { at, value } };
}

function approvalIn(holder: Fields, at: Place, callId: unknown): StoredApproval {
  return {
    kind: "approval",
    at,
    id: textOf(holder.approvalId ?? holder.id),
    callId: textOf(callId),
    answer: holder.approved,
    reason: holder.reason,
    isSigned: typeof holder.signature === "string",
    argumentsAt: "inputSchemaInput" in holder ? [...at, "inputSchemaInput"] : undefined,
  };
}

export const modelMessageReader: MessageReader = {
  call(part, at): StoredCall | undefined {
    if (part.type !== "tool-call") return undefined;
    const call = callIn(part, at, {
      nameKey: "toolName",
      // Until AI SDK 5 the keys were `args` and `result`.
      argumentsKey: "args" in part ? "args" : "input",
      id: part.toolCallId,
      isForeign: part.providerExecuted === true,
    });
    return call && { ...call, isInFramework: true, writeFailures };
  },
  result(part, at) {
    if (part.type !== "tool-result" && part.type !== "tool-error") return undefined;
    const key = "result" in part ? "result" : "output";
    const result: RecordedResult = {
      ...resultIn(part, at, part.toolCallId, key),
      name: textOf(part.toolName),
      nameKey: "toolName",
      argumentsAt: "input" in part ? [...at, "input"] : undefined,
    };
    if (part.type === "tool-error" || part.isError === true)
      return { ...result, isFlaggedError: true, error: part.error ?? part[key] };
    // A step's own record repeats the input, and holds the output as the tool returned it.
    const isRaw = key === "result" || "input" in part;
    const sent = isRaw ? undefined : modelOutput(part.output, [...at, key]);
    return { ...result, ...(sent ?? rawOutput(part[key], [...at, key], part.dynamic === true)) };
  },
  approval(part, at) {
    const isRequest = part.type === "tool-approval-request" && part.toolCallId !== undefined;
    return isRequest || part.type === "tool-approval-response"
      ? approvalIn(part, at, part.toolCallId)
      : undefined;
  },
};

function modelOutput(output: unknown, at: Place): Partial<RecordedResult> | undefined {
  if (!isRecord(output)) return undefined;
  const { type, value } = output;
  if (type === "error-text" || type === "error-json" || type === "execution-denied")
    return { isFlaggedError: true, error: value ?? output.reason };
  if (type === "content") return { body: firstBlock(value, [...at, "value"]) };
  // Without its tools, `convertToModelMessages` passes on a UI part's output as it is.
  return type === "text" || type === "json" ? rawOutput(value, [...at, "value"], false) : undefined;
}

function writeFailures(answers: Answer[]): unknown[] {
  const content = answers.map(({ call, reply }) => ({
    type: "tool-result",
    toolCallId: call.id,
    toolName: call.name,
    output: { type: "error-text", value: reply.text },
  }));
  return [{ role: "tool", content }];
}
