// The wrappers in which results are stored, whichever framework's message holds them.
import { isJsonText, isRecord, sameJson } from "../../core/json.js";
import { firstBlock, type Fields, type Place, type RecordedResult } from "./messages.js";

type Form = Pick<RecordedResult, "body" | "copies" | "stamp" | "isFlaggedError" | "error">;

/** What `dispatch` returned, which toolpin's integrations store whole. */
export function dispatchResultIn(value: unknown, at: Place): Form | undefined {
  if (!isRecord(value)) return undefined;
  const { ok, tool, schema_version: version, result } = value;
  if (ok === false && typeof value.http_status === "number")
    return { isFlaggedError: true, body: undefined, error: value };
  if (ok !== true || typeof tool !== "string" || typeof version !== "number") return undefined;
  const body = result === undefined ? undefined : { at: [...at, "result"], value: result };
  return { isFlaggedError: false, body, stamp: { at, tool, version } };
}

/** MCP's `CallToolResult`, whose text blocks often repeat its `structuredContent`. */
export function mcpResultIn(value: unknown, at: Place): Form | undefined {
  if (!isRecord(value) || value.role !== undefined) return undefined;
  const { content, structuredContent: structured } = value;
  const isFlaggedError = value.isError === true;
  if ((structured ?? null) === null) {
    if (!Array.isArray(content)) return undefined;
    return { isFlaggedError, body: firstBlock(content, [...at, "content"]) };
  }
  const copies = recordsIn(content).flatMap(([{ text }, index]) =>
    typeof text === "string" && isJsonText(text) && sameJson(JSON.parse(text), structured)
      ? [{ at: [...at, "content", index, "text"], value: text }]
      : [],
  );
  return { isFlaggedError, body: { at: [...at, "structuredContent"], value: structured }, copies };
}

/** The objects in a list, with their positions. */
export function recordsIn(list: unknown): [Fields, number][] {
  if (!Array.isArray(list)) return [];
  return list.flatMap((item, index): [Fields, number][] => (isRecord(item) ? [[item, index]] : []));
}
