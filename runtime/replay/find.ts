// Finds calls and results in a recording, by their own shape and whatever they are wrapped in.
import type { Format } from "../catalog.js";
import { isRecord } from "../json.js";

/** Keys from the root of a recording. */
export type Place = readonly (string | number)[];

export type RecordedCall = {
  kind: "call";
  /** Absent for a bare `{ name, arguments }`, which no result answers. */
  format?: Format;
  /** Of the object that holds the name and the arguments. */
  at: Place;
  argumentsKey: string;
  name: string;
  arguments: unknown;
  schema_version: unknown;
  id: string | undefined;
  /** Made to a kind of tool that toolpin never renders, whatever its name. */
  isForeign: boolean;
  /** The list that it stands in. */
  turn: unknown;
};

export type Body = { at: Place; value: unknown };

export type RecordedResult = {
  kind: "result";
  /** Of the object that holds its id and, if it has one, the tool's name. */
  at: Place;
  id: string | undefined;
  name: string | undefined;
  isFlaggedError: boolean;
  body: Body | undefined;
};

export type Found = RecordedCall | RecordedResult;

type Fields = Record<string, unknown>;

/** Far deeper than any log wraps a conversation. It also ends a cycle. */
const MOST_LEVELS = 32;

/** In the order written. Arguments and results are not searched: what is in them is data. */
export function findInRecording(recording: unknown): Found[] {
  const found: Found[] = [];
  const visit = (value: unknown, at: Place, turn: unknown): void => {
    if (at.length > MOST_LEVELS) return;
    if (Array.isArray(value)) value.forEach((item, index) => visit(item, [...at, index], value));
    if (!isRecord(value) || ArrayBuffer.isView(value)) return;
    const item = readResult(value, at) ?? readCall(value, at, turn);
    if (item !== undefined) found.push(item);
    else for (const key of Object.keys(value)) visit(value[key], [...at, key], turn);
  };
  visit(recording, [], undefined);
  return found;
}

function readCall(item: Fields, at: Place, turn: unknown): RecordedCall | undefined {
  const call = (
    format: Format | undefined,
    key: string | undefined,
    argumentsKey: string,
    id?: unknown,
    isForeign = false,
  ): RecordedCall | undefined => {
    const holder = key === undefined ? item : item[key];
    if (!isRecord(holder) || typeof holder.name !== "string") return undefined;
    return {
      kind: "call",
      format,
      at: key === undefined ? at : [...at, key],
      argumentsKey,
      name: holder.name,
      arguments: holder[argumentsKey],
      schema_version: holder.schema_version,
      id: textOf(id ?? holder.toolUseId ?? holder.id),
      isForeign,
      turn,
    };
  };
  const { type, toolUse } = item;
  if (type === "tool_use")
    return call("anthropic", undefined, "input", item.id, Boolean(item.toolset_name));
  if (type === "function_call" && item.name !== undefined)
    return call("openai-responses", undefined, "arguments", item.call_id, Boolean(item.namespace));
  if (hasArguments(item.function)) return call("openai-chat", "function", "arguments", item.id);
  if (hasArguments(item.function_call)) return call("openai-chat", "function_call", "arguments");
  if (isRecord(toolUse))
    return call("bedrock", "toolUse", "input", undefined, toolUse.type === "server_tool_use");
  // Google's Python SDK writes its keys in snake case.
  const gemini = ["functionCall", "function_call"].find((key) => isRecord(item[key]));
  if (gemini !== undefined) return call("gemini", gemini, "args");
  if (!hasArguments(item) && !isBareName(item, at)) return undefined;
  // A provider's own connector ran this one.
  return call(undefined, undefined, "arguments", undefined, "server_label" in item);
}

function hasArguments(value: unknown): boolean {
  return isRecord(value) && value.arguments !== undefined;
}

/** A record of a call with no arguments, as opposed to anything else that has a name. */
function isBareName(item: Fields, at: Place): boolean {
  const isOutermost = at.every((key) => typeof key === "number");
  return isOutermost && Object.keys(item).every((key) => /^(name|schema_version|id)$/.test(key));
}

function readResult(item: Fields, at: Place): RecordedResult | undefined {
  const { type, role, toolResult } = item;
  const result = (holder: Fields, here: Place, id: unknown, key: string): RecordedResult => ({
    kind: "result",
    at: here,
    id: textOf(id),
    name: textOf(holder.name),
    isFlaggedError: holder.is_error === true || holder.status === "error",
    body: firstBlock(holder[key], [...here, key]),
  });
  if (type === "tool_result") return result(item, at, item.tool_use_id, "content");
  if (type === "function_call_output") return result(item, at, item.call_id, "output");
  if ((role === "tool" || role === "function") && item.parts === undefined)
    return result(item, at, item.tool_call_id, "content");
  if (isRecord(toolResult))
    return result(toolResult, [...at, "toolResult"], toolResult.toolUseId, "content");

  for (const key of ["functionResponse", "function_response"]) {
    const holder = item[key];
    if (!isRecord(holder)) continue;
    const body = geminiBody(holder.response, [...at, key, "response"]);
    return { ...result(holder, [...at, key], holder.id, "response"), body };
  }
  return undefined;
}

/** The result itself comes first; images and warnings follow it. */
function firstBlock(content: unknown, at: Place): Body | undefined {
  if (!Array.isArray(content)) return content === undefined ? undefined : { at, value: content };
  const [block]: unknown[] = content;
  if (!isRecord(block)) return undefined;
  const key = ["json", "text"].find((name) => block[name] !== undefined);
  return key === undefined ? undefined : { at: [...at, 0, key], value: block[key] };
}

/** toolpin writes `{ output }`, and Google's own SDKs `{ result }`. Anything else is the result. */
function geminiBody(response: unknown, at: Place): Body {
  const keys = isRecord(response) ? Object.keys(response) : [];
  const key = keys.length === 1 ? keys.find((name) => /^(output|result)$/.test(name)) : undefined;
  if (key === undefined || !isRecord(response)) return { at, value: response };
  return { at: [...at, key], value: response[key] };
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}
