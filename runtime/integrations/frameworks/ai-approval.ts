// The AI SDK keeps only the model's own call and a yes or no. So an approval of the prepared call
// travels in the response's `reason`, the one field that survives both UI and model messages.
import type { ModelMessage, ToolApprovalResponse } from "ai";
import { isJsonText, isRecord } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import type { Approved } from "../../toolbox/types.js";
import { UNREADABLE, type Decision } from "./bridge.js";

const MARK = "toolpin:";

/** Where someone might put an edit. The SDK would ignore it, and run the unedited call. */
const STRAY_EDITS = ["arguments", "args", "input", "editedAction"];

/**
 * A yes to exactly this call: what `prepareCall` gave, with `arguments` edited or not.
 *
 * @example
 * messages.push({ role: "tool", content: [approvalResponse(request.approvalId, prepared)] });
 */
export function approvalResponse(approvalId: string, approved: Approved): ToolApprovalResponse {
  if ("ok" in approved && approved.ok === false) {
    throw new ToolpinError(
      "invalid_options",
      "approvalResponse was given a call that could not be prepared, so there are no arguments to approve. Check prepared.ok first, and give prepareCall the same options as toTools.",
    );
  }
  const { tool, schema_version, arguments: args } = approved;
  const reason = MARK + JSON.stringify({ tool, schema_version, arguments: args });
  return { type: "tool-approval-response", approvalId, approved: true, reason };
}

/** The answer that the SDK is acting on: the first in the last message, if the call has no result yet. */
export function decisionOn(callId: string, messages: ModelMessage[] = []): Decision | undefined {
  const last = messages.at(-1);
  if (last?.role !== "tool") return undefined;
  const responses = last.content.filter((part) => part.type === "tool-approval-response");
  const hasResult = last.content.some(
    (part) => part.type === "tool-result" && part.toolCallId === callId,
  );
  if (responses.length === 0 || hasResult) return undefined;
  const requests = messages
    .flatMap(({ role, content }) => (role === "assistant" && Array.isArray(content) ? content : []))
    .filter((part) => part.type === "tool-approval-request")
    .filter(({ toolCallId }) => toolCallId === callId);
  const response = responses.find(({ approvalId }) =>
    requests.some((request) => request.approvalId === approvalId),
  );
  return response && readResponse(response);
}

function readResponse(response: ToolApprovalResponse): Decision {
  const isYes: unknown = response.approved;
  if (isYes !== true || STRAY_EDITS.some((key) => key in response)) return UNREADABLE;
  if (!response.reason?.startsWith(MARK)) return { type: "as-sent" };
  const text = response.reason.slice(MARK.length);
  const value: unknown = isJsonText(text) && JSON.parse(text);
  if (!isRecord(value)) return UNREADABLE;
  const { tool, schema_version, arguments: args } = value;
  return typeof tool === "string" && typeof schema_version === "number" && isRecord(args)
    ? { type: "prepared", approved: { tool, schema_version, arguments: args } }
    : UNREADABLE;
}
