// Questions and answers in the shapes of LangChain's human-in-the-loop middleware.
import { isRecord } from "../../core/json.js";
import { clip, plural } from "../../core/text.js";
import type { Prepared, ToolCall } from "../../toolbox/types.js";
import { UNREADABLE, type Decision } from "./bridge.js";

/** A call that waits for a person. It is kept in the graph's checkpoint until they answer. */
export type Question = { call: ToolCall; prepared: Prepared };

/** The value of the interrupt: one entry in each list for every call of the turn that asks. */
export type ApprovalRequest = {
  actionRequests: { name: string; args: unknown; description: string }[];
  reviewConfigs: { actionName: string; allowedDecisions: ("approve" | "edit" | "reject")[] }[];
};

export function requestFor(questions: Question[]): ApprovalRequest {
  return {
    actionRequests: questions.map(actionOf),
    reviewConfigs: questions.map((question) => ({
      actionName: actionOf(question).name,
      allowedDecisions: question.prepared.ok
        ? ["approve", "edit", "reject"]
        : ["approve", "reject"],
    })),
  };
}

function actionOf({ call, prepared }: Question): ApprovalRequest["actionRequests"][number] {
  if (prepared.ok) {
    const description = `${prepared.tool} needs approval.`;
    return { name: prepared.tool, args: structuredClone(prepared.arguments), description };
  }
  const description = `This call could not be checked, and is shown as the model sent it. ${prepared.message}`;
  return { name: call.name, args: call.arguments, description };
}

/** One decision for each question. With too many or too few, none can be matched to its call. */
export function decisionsIn(answer: unknown, questions: Question[]): Decision[] {
  const given = isRecord(answer) ? answer.decisions : undefined;
  if (Array.isArray(given) && given.length === questions.length) {
    return questions.map(({ prepared }, index) => readDecision(given[index], prepared));
  }
  const message = `${UNREADABLE.message} The graph must be resumed with { decisions }, a list of ${plural(questions.length, "decision")}: one for each of actionRequests.`;
  return questions.map(() => ({ type: "refused", message }));
}

function readDecision(decision: unknown, prepared: Prepared): Decision {
  if (!isRecord(decision)) return UNREADABLE;
  const { type, message, editedAction, ...others } = decision;
  if (type === "reject") {
    const reason = typeof message === "string" ? ` ${clip(message, 1000)}` : "";
    return { type: "refused", message: `A person refused this call.${reason}`.trim() };
  }
  // Anything more may be an edit in another spelling, which a plain yes would lose.
  if (Object.values(others).some((value) => value !== undefined)) return UNREADABLE;
  if (type === "approve" && editedAction === undefined) {
    return prepared.ok ? { type: "prepared", approved: prepared } : { type: "as-sent" };
  }
  if (type !== "edit" || !prepared.ok || !isRecord(editedAction)) return UNREADABLE;
  const { name, args } = editedAction;
  if (typeof name !== "string" || !isRecord(args)) return UNREADABLE;
  const approved = { tool: name, schema_version: prepared.schema_version, arguments: args };
  return { type: "prepared", approved };
}
