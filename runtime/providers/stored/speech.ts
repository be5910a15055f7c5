// What is said around the calls of a stored conversation: who speaks, and what each part holds.
import { isRecord } from "../../core/json.js";
import { textOf, type Fields, type Place, type Role, type StoredMessage } from "./messages.js";

const ROLES = new Map<unknown, Role>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["model", "assistant"],
  ["ai", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
]);

/** The message in `item`, if `speaker` is any format's word for a role. */
export function messageIn(
  item: Fields,
  at: Place,
  speaker: unknown = item.role,
): StoredMessage | undefined {
  const role = ROLES.get(speaker);
  if (role === undefined) return undefined;
  const key = Array.isArray(item.parts) ? "parts" : "content";
  return { kind: "message", role, at, content: { at: [...at, key], value: item[key] } };
}

/** A `marker` says nothing to a model, and a `step` begins its next turn. An image is `other`. */
export type Part =
  { kind: "text"; text: string } | { kind: "reasoning" | "marker" | "step" | "other" };

/** Formats differ too little in their parts for each to have a reader. */
export function readPart(part: unknown): Part {
  if (typeof part === "string") return { kind: "text", text: part };
  if (!isRecord(part)) return { kind: "other" };
  const type = textOf(part.type) ?? "";
  if (/reasoning|thinking|^thought$/.test(type) || part.thought === true || part.reasoningContent)
    return { kind: "reasoning" };
  if (type === "step-start") return { kind: "step" };
  if (/^(source|data-)/.test(type) || part.cachePoint) return { kind: "marker" };
  const text = part.text ?? part.refusal ?? (type === "text" ? part.content : undefined);
  if (typeof text === "string") return { kind: "text", text };
  return "json" in part ? { kind: "text", text: JSON.stringify(part.json) } : { kind: "other" };
}
