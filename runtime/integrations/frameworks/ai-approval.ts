// Writes and reads the AI SDK's answers to requests for approval.
import type { ModelMessage, ToolApprovalResponse } from "ai";
import { ToolpinError } from "../../core/toolpin-error.js";
import { approvedIn, reasonFor } from "../../providers/stored/index.js";
import type { Approved } from "../../toolbox/types.js";
import { UNREADABLE, type Decision } from "./bridge.js";

/** Where someone might put an edit. The SDK would ignore it, and run the unedited call. */
const STRAY_EDITS = ["arguments", "args", "input", "editedAction"];

/**
 * A yes to exactly this call: what `prepareCall` gave, with `arguments` edited or not.
 *
 * @example
 * const prepared = prepareCall(run, request.toolCall);
 * if (prepared.ok && (await askUser(prepared))) {
 *   messages.push({ role: "tool", content: [approvalResponse(request.approvalId, prepared)] });
 * }
 */
export function approvalResponse(approvalId: string, approved: Approved): ToolApprovalResponse {
  if ("ok" in approved && approved.ok === false) {
    throw new ToolpinError(
      "invalid_options",
      "approvalResponse was given a call that could not be prepared, so there are no arguments to approve. Check prepared.ok first, and give prepareCall the same options as toTools.",
    );
  }
  const reason = reasonFor(approved);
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
  const approved = approvedIn(response.reason);
  if (approved === undefined) return { type: "as-sent" };
  return approved === "unreadable" ? UNREADABLE : { type: "prepared", approved };
}
