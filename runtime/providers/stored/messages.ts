// What a reader of stored messages finds, and the parts that several readers share.
import type { Format } from "../../core/catalog.js";
import { isRecord } from "../../core/json.js";

/** Keys from the root of a recording. */
export type Place = readonly (string | number)[];

export type Fields = Record<string, unknown>;

export type StoredCall = {
  kind: "call";
  /** Absent for a bare `{ name, arguments }`, which no later result answers. */
  format?: Format | undefined;
  /** Of the object that holds the name and the arguments. */
  at: Place;
  argumentsKey: string;
  name: string;
  arguments: unknown;
  schema_version: unknown;
  id: string | undefined;
  /** Made to a kind of tool that toolpin never renders, whatever its name. */
  isForeign: boolean;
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

/**
 * How one provider or framework stores calls and results. A recording does not say whose it is, so
 * every reader is asked about every object in it, and answers only for shapes of its own.
 */
export type MessageReader = {
  call?(item: Fields, at: Place): StoredCall | undefined;
  result?(item: Fields, at: Place): RecordedResult | undefined;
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

type CallParts = { format?: Format; argumentsKey: string; id?: unknown; isForeign?: boolean };

/** The call whose name and arguments are in `holder`, which is `at` that place. */
export function callIn(holder: unknown, at: Place, parts: CallParts): StoredCall | undefined {
  if (!isRecord(holder) || typeof holder.name !== "string") return undefined;
  const { format, argumentsKey, id, isForeign = false } = parts;
  return {
    kind: "call",
    format,
    at,
    argumentsKey,
    name: holder.name,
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
function firstBlock(content: unknown, at: Place): Body | undefined {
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
