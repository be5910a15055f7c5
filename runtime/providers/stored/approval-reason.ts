// The AI SDK keeps only the model's own call and a yes or no. So an approval of the prepared call
// travels in the response's `reason`, the one field that survives both UI and model messages.
import { isJsonText, isRecord } from "../../core/json.js";

const MARK = "toolpin:";

type ApprovedCall = { tool: string; schema_version: number; arguments: unknown };

export function reasonFor({ tool, schema_version, arguments: args }: ApprovedCall): string {
  return MARK + JSON.stringify({ tool, schema_version, arguments: args });
}

/** Nothing for a person's own words, which go with a yes to the call as the model sent it. */
export function approvedIn(reason: unknown): ApprovedCall | "unreadable" | undefined {
  if (typeof reason !== "string" || !reason.startsWith(MARK)) return undefined;
  const text = reason.slice(MARK.length);
  const value: unknown = isJsonText(text) && JSON.parse(text);
  if (!isRecord(value)) return "unreadable";
  const { tool, schema_version, arguments: args } = value;
  return typeof tool === "string" && typeof schema_version === "number" && isRecord(args)
    ? { tool, schema_version, arguments: args }
    : "unreadable";
}
