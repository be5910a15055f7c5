// What a reader of stored messages finds, and the parts that several readers share.
import type { Format } from "../../core/catalog.js";
import { isRecord, type Json } from "../../core/json.js";
import type { Answer } from "../replies/dialect.js";

/** Keys from the root of a recording. */
export type Place = readonly (string | number)[];

export type Fields = Record<string, unknown>;

/** Sets the value at a place, whose parent exists. */
export type Edit = { at: Place; value: Json };

/** `insert` puts items before a position in a list, which may be its end. */
export type Change = Edit | { at: Place; remove: true } | { at: Place; insert: unknown[] };

export type StoredCall = {
  kind: "call";
  /** Absent where the shape is no provider's. */
  format?: Format | undefined;
  /** Of the object that holds the name and the arguments. */
  at: Place;
  nameKey: string;
  /** What its shape writes before the name. */
  namePrefix?: string;
  argumentsKey: string;
  name: string;
  arguments: unknown;
  schema_version: unknown;
  /** Under `stable`, `schema_version` names that very version, and not its major. */
  isVersionExact?: boolean;
  id: string | undefined;
  /** Made to a kind of tool that toolpin never renders, whatever its name. */
  isForeign: boolean;
  /** Its shape has results though it has no `format`, and has no place for a `schema_version`. */
  isInFramework?: boolean;
  /** Its shape is not known, so it is checked but never rewritten. */
  isLookAlike?: boolean;
  /** Its arguments were still being streamed. */
  isUnfinished?: boolean;
  /** What it holds of its own result and approval. */
  result?: RecordedResult;
  approval?: StoredApproval;
  /** Of its message, where that has no `role`. */
  messageAt?: Place;
  /** The messages that answer calls of its shape with errors, if not those of its `format`. */
  writeFailures?: (answers: Answer[]) => unknown[];
  /** The same for a call that holds its own result. */
  failInPlace?: (text: string) => Change[];
};

export type Role = "system" | "user" | "assistant" | "tool";

/** `content` is text or a list of parts, among which may be calls and results. */
export type StoredMessage = { kind: "message"; role: Role; at: Place; content: Body };

/** What a request says outside its list of messages. */
export type StoredRequest = {
  /** The system prompt, as text or as parts. */
  system?: unknown;
  /** A user's text, in place of the list. */
  prompt?: string | undefined;
  /** The provider holds the earlier messages. */
  isContinued?: boolean;
};

/** A request for approval, its answer, or both. An answer alone has no `callId`. */
export type StoredApproval = {
  kind: "approval";
  at: Place;
  id: string | undefined;
  callId: string | undefined;
  answer: unknown;
  reason: unknown;
  /** With a signature over the call's name and arguments. */
  isSigned: boolean;
  /** Where it repeats the call's arguments. */
  argumentsAt: Place | undefined;
};

/** A tool's name, `at` a place that must agree with the request's list of tools. */
export type Reference = { kind: "reference"; at: Place; name: string };

/** Of a message that may hold a call several times. The copy under `mainKey` is the one that runs. */
export type RepeatedCalls = { mainKey: string } & Pick<StoredCall, "messageAt" | "writeFailures">;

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
  /** What a failure says, where it has no `body`. */
  error?: unknown;
  /** The other places that hold the result. */
  copies?: Body[];
  /** The object in which toolpin noted the `tool` and `schema_version` that answered. */
  stamp?: { at: Place; tool: string; version: number };
  /** Where it repeats the call's arguments. */
  argumentsAt?: Place;
};

/**
 * How one provider or framework stores calls and results. A recording does not say whose it is, so
 * every reader is asked about every object in it, and answers only for shapes of its own.
 */
export type MessageReader = {
  call?(item: Fields, at: Place): StoredCall | undefined;
  result?(item: Fields, at: Place): RecordedResult | undefined;
  approval?(item: Fields, at: Place): StoredApproval | undefined;
  /** Only for a message that has no `role` to say whose it is. */
  message?(item: Fields, at: Place): StoredMessage | undefined;
  /** Asked about each object that holds a conversation. */
  request?(item: Fields): StoredRequest | undefined;
  references?(item: Fields, at: Place): Reference[];
  repeatsCalls?(item: Fields, at: Place): RepeatedCalls | undefined;
  /** A `{ name, arguments }` that no reader took for a call, if its place or its keys tell more. */
  bareCall?(call: StoredCall, item: Fields): StoredCall | undefined;
  /** Whether to search no further in it, as in the record of a tool that the provider ran itself. */
  isOpaque?(item: Fields): boolean;
  /** The positions in a list of the calls that the provider took back. */
  withdrawn?(list: readonly unknown[]): number[];
  /** Whether it is a user's turn that has no `role` to say so. */
  startsTurn?(item: Fields): boolean;
  /** The id of the call that it may answer, though it is not read as a result. */
  mention?(item: Fields): string | undefined;
};

type CallParts = {
  format?: Format;
  nameKey?: string;
  argumentsKey: string;
  id?: unknown;
  isForeign?: boolean;
};

/** The call whose name and arguments are in `holder`, which is `at` that place. */
export function callIn(holder: unknown, at: Place, parts: CallParts): StoredCall | undefined {
  const { format, nameKey = "name", argumentsKey, id, isForeign = false } = parts;
  if (!isRecord(holder)) return undefined;
  const name = holder[nameKey];
  if (typeof name !== "string") return undefined;
  return {
    kind: "call",
    format,
    at,
    nameKey,
    argumentsKey,
    name,
    arguments: holder[argumentsKey],
    schema_version: holder.schema_version,
    id: textOf(id ?? holder.toolUseId ?? holder.callId ?? holder.id),
    isForeign,
  };
}

/** The result that `holder` keeps under `key`. */
export function resultIn(holder: Fields, at: Place, id: unknown, key: string): RecordedResult {
  // Servers that imitate a provider, such as Ollama, name the tool so.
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
export function firstBlock(content: unknown, at: Place): Body | undefined {
  if (!Array.isArray(content)) return content === undefined ? undefined : { at, value: content };
  const [block]: unknown[] = content;
  if (!isRecord(block)) return undefined;
  const key = ["json", "text"].find((name) => (block[name] ?? null) !== null);
  return key === undefined ? undefined : { at: [...at, 0, key], value: block[key] };
}

export function hasArguments(value: unknown): boolean {
  return isRecord(value) && value.arguments !== undefined;
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}
