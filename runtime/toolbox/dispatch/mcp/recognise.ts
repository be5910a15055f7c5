// Tells one of MCP's results from a tool's own data, which may have fields of the same names.
import type { LinkedVersion } from "../../../call/index.js";
import { isRecord } from "../../../core/json.js";
import { hasTypedRest, possibleParts } from "../../../schema/view/index.js";
import { memberOf } from "../../handlers.js";
import { isMarked, unmarked } from "./signals.js";
import type { Pending } from "./types.js";

type Fields = Record<string, unknown>;

const RESULT_KEYS = new Set(["content", "structuredContent", "isError", "_meta", "resultType"]);
const TASK_KEYS = new Set(["task", "_meta"]);
const BLOCK_TYPES = new Set<unknown>(["text", "image", "audio", "resource_link", "resource"]);

/** The MCP result that a handler of `version` returned, or undefined if it returned data. It is hot. */
export function mcpResultIn(returned: unknown, version: LinkedVersion): Fields | undefined {
  if (!isRecord(returned)) return undefined;
  if (isMarked(returned)) return { ...unmarked(returned) };
  if (!hasMcpKey(returned)) return undefined;
  const keys = tellingKeys(returned);
  if (keys.every((key) => declares(version, key))) return undefined;
  const { content, structuredContent } = returned;
  if (content !== undefined || pendingIn(returned) !== undefined) return returned;
  if (structuredContent === undefined) return { ...returned, content: [] };
  try {
    // As SDK v2's `registerTool` does, for clients that read only text.
    return { ...returned, content: [{ type: "text", text: JSON.stringify(structuredContent) }] };
  } catch {
    // The check of the result will say which part is not JSON.
    return returned;
  }
}

/** Undefined for a `CallToolResult`. A kind of result that is unknown today is passed on like a question. */
export function pendingIn({ resultType = "complete", task, content }: Fields): Pending | undefined {
  if (resultType === "task" || (isRecord(task) && content === undefined)) return "task";
  return resultType === "complete" ? undefined : "input_required";
}

/** Going through the keys that a value has is quicker than looking up several that it lacks. */
function hasMcpKey(value: Fields): boolean {
  for (const key in value) {
    switch (key) {
      case "content":
      case "structuredContent":
      case "isError":
      case "resultType":
      case "task":
        return true;
    }
  }
  return false;
}

/** The keys that make `value` look like one of MCP's results. None if it does not. */
function tellingKeys(value: Fields): string[] {
  const { resultType, task } = value;
  if (resultType === "input_required") {
    const asked = ["inputRequests", "requestState"].filter((key) => value[key] !== undefined);
    if (asked.length > 0) return ["resultType", ...asked];
  }
  if (resultType === "task" && isTask(value)) return ["resultType"];
  if (isTask(task) && hasOnly(value, TASK_KEYS)) return ["task"];
  if (!isCallToolResult(value)) return [];
  return [
    ...["content", "structuredContent"].filter((key) => value[key] !== undefined),
    ...(value.isError === true ? ["isError"] : []),
  ];
}

function isCallToolResult(value: Fields): boolean {
  const { content, structuredContent, isError, _meta } = value;
  if (content === undefined) return hasOnly(value, RESULT_KEYS);
  if (!Array.isArray(content)) return false;
  if (isError === true || structuredContent !== undefined) return true;
  // A page of records, a rich-text document and a model's message all have a `content` list too.
  const areBlocks = content.every((block) => BLOCK_TYPES.has(memberOf(block, "type")));
  return areBlocks && (hasOnly(value, RESULT_KEYS) || (_meta !== undefined && content.length > 0));
}

function isTask(value: unknown): boolean {
  return (
    isRecord(value) &&
    [value.taskId, value.status, value.createdAt].every((field) => typeof field === "string") &&
    ("ttl" in value || "ttlMs" in value)
  );
}

function hasOnly(value: Fields, keys: ReadonlySet<string>): boolean {
  return Object.keys(value).every((key) => keys.has(key));
}

/** A map may have an entry named `content`, but is not taken to have MCP's rarer names. */
function declares({ output }: LinkedVersion, key: string): boolean {
  if (output === undefined) return false;
  return possibleParts(output, output).some(
    (part) =>
      Object.hasOwn(part.properties ?? {}, key) || (key === "content" && hasTypedRest(part)),
  );
}
