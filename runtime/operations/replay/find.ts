// Finds calls and results in a recording, by their own shape and whatever they are wrapped in.
import type { Format } from "../../core/catalog.js";
import { isRecord } from "../../core/json.js";

/** Keys from the root of a recording. */
export type Place = readonly (string | number)[];

export type RecordedCall = {
  kind: "call";
  /** Absent for a bare `{ name, arguments }`, which no later result answers. */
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
  list: unknown;
  /** What a bare call holds of its own result. */
  result?: RecordedResult;
};

/** A `wrapper` has one key, which either wraps the result or is the result's only field. */
export type Body = { at: Place; value: unknown; wrapper?: string };

export type RecordedResult = {
  kind: "result";
  /** Of the object that holds its id and, if it has one, the tool's name. */
  at: Place;
  id: string | undefined;
  name: string | undefined;
  nameKey: string;
  isFlaggedError: boolean;
  body: Body | undefined;
};

/** A call's id on something of no known shape. */
export type Mention = { kind: "mention"; id: string };

/** After a `pause`, a new turn begins. */
export type Found = RecordedCall | RecordedResult | Mention | { kind: "pause" };

type Fields = Record<string, unknown>;

/** Far deeper than any log wraps a conversation. It also ends a cycle. */
const MOST_LEVELS = 32;

const PAUSE: Found = { kind: "pause" };

/** The keys under which frameworks and logs keep a call's id. */
const ID_KEY = /^(tool_?)?(call|use)_?id$/i;

/** Blocks of the tools that Anthropic runs itself, such as `mcp_tool_use`. */
const SERVER_BLOCK = /_tool_(use|result)$/;

/** In the order written. Arguments and results are not searched: what is in them is data. */
export function findInRecording(recording: unknown): Found[] {
  const found: Found[] = [];
  const visit = (value: unknown, at: Place, list: unknown): void => {
    if (at.length > MOST_LEVELS) return;
    if (Array.isArray(value)) {
      value.forEach((item, index) => visit(item, [...at, index], value));
      if (value.some((item) => isRecord(item) && item.role !== undefined)) found.push(PAUSE);
    }
    if (!isRecord(value) || ArrayBuffer.isView(value)) return;
    const item = readResult(value, at) ?? readCall(value, at, list);
    if (item !== undefined) return void found.push(item);
    if (SERVER_BLOCK.test(textOf(value.type) ?? "")) return;
    if (value.role === "user") found.push(PAUSE);
    const answered = "result" in value || "error" in value ? rpcId(value) : undefined;
    if (answered !== undefined) found.push({ kind: "mention", id: answered });
    for (const [key, field] of Object.entries(value)) {
      if (typeof field === "object") visit(field, [...at, key], list);
      else if (typeof field === "string" && ID_KEY.test(key))
        found.push({ kind: "mention", id: field });
    }
  };
  visit(recording, [], undefined);
  return found;
}

function readCall(item: Fields, at: Place, list: unknown): RecordedCall | undefined {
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
      id: textOf(id ?? holder.toolUseId ?? holder.callId ?? holder.id),
      isForeign,
      list,
    };
  };
  const { type, toolUse } = item;
  if (type === "tool_use")
    return call("anthropic", undefined, "input", item.id, Boolean(item.toolset_name));
  if (type === "function_call" && item.name !== undefined)
    return call("openai-responses", undefined, "arguments", item.call_id, Boolean(item.namespace));
  // A tool's definition also has a `function`, but no arguments and no id.
  if (hasArguments(item.function) || (type === "function" && item.function && item.id))
    return call("openai-chat", "function", "arguments", item.id);
  if (hasArguments(item.function_call)) return call("openai-chat", "function_call", "arguments");
  if (isRecord(toolUse))
    return call("bedrock", "toolUse", "input", undefined, toolUse.type === "server_tool_use");
  // Google's Python SDK writes its keys in snake case.
  const gemini = ["functionCall", "function_call"].find((key) => isRecord(item[key]));
  if (gemini !== undefined) return call("gemini", gemini, "args");
  if (item.method === "tools/call") return call(undefined, "params", "arguments", rpcId(item));
  if (!hasArguments(item) && !isBareName(item, at)) return undefined;
  const key = ["result", "output"].find((name) => (item[name] ?? null) !== null);
  // Chat templates of open models leave out the `function` around a call.
  if (key === undefined && at.at(-2) === "tool_calls")
    return call("openai-chat", undefined, "arguments");
  // With a label, a provider's own connector ran it.
  const bare = call(undefined, undefined, "arguments", undefined, Boolean(item.server_label));
  if (bare === undefined || key === undefined) return bare;
  const body = { at: [...at, key], value: item[key] };
  return { ...bare, result: { ...resultIn(item, at, undefined, key), name: undefined, body } };
}

/** Of a JSON-RPC request or response, as in a log of MCP traffic. */
function rpcId({ jsonrpc, id }: Fields): string | undefined {
  if (jsonrpc === undefined) return undefined;
  return typeof id === "number" ? String(id) : textOf(id);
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
  if (type === "tool_result") return resultIn(item, at, item.tool_use_id, "content");
  if (type === "function_call_output") return resultIn(item, at, item.call_id, "output");
  if (type === "function_result") return resultIn(item, at, item.call_id, "result");
  if ((role === "tool" || role === "function") && !Array.isArray(item.parts))
    return resultIn(item, at, item.tool_call_id, "content");
  if (isRecord(toolResult))
    return resultIn(toolResult, [...at, "toolResult"], toolResult.toolUseId, "content");

  for (const key of ["functionResponse", "function_response"]) {
    const holder = item[key];
    if (!isRecord(holder)) continue;
    const body = geminiBody(holder.response, [...at, key, "response"]);
    return { ...resultIn(holder, [...at, key], holder.id, "response"), body };
  }
  return undefined;
}

function resultIn(holder: Fields, at: Place, id: unknown, key: string): RecordedResult {
  // As in Ollama's variant of OpenAI's chat.
  const nameKey = holder.tool_name ? "tool_name" : "name";
  return {
    kind: "result",
    at,
    id: textOf(id),
    name: textOf(holder[nameKey]),
    nameKey,
    isFlaggedError: holder.is_error === true || holder.status === "error",
    body: firstBlock(holder[key], [...at, key]),
  };
}

/** The result itself comes first; images and warnings follow it. */
function firstBlock(content: unknown, at: Place): Body | undefined {
  if (!Array.isArray(content)) return content === undefined ? undefined : { at, value: content };
  const [block]: unknown[] = content;
  if (!isRecord(block)) return undefined;
  const key = ["json", "text"].find((name) => (block[name] ?? null) !== null);
  return key === undefined ? undefined : { at: [...at, 0, key], value: block[key] };
}

/** toolpin writes `{ output }`, and Google's own SDKs `{ result }`. Anything else is the result. */
function geminiBody(response: unknown, at: Place): Body {
  const keys = isRecord(response) ? Object.keys(response) : [];
  const wrapper = keys.length === 1 ? keys.find((key) => /^(output|result)$/.test(key)) : undefined;
  return { at, value: response, wrapper };
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}
