// Finds calls and results in a recording, by their own shape and whatever they are wrapped in.
import { isJsonText, isRecord } from "../../core/json.js";
import { PROVIDERS } from "../../providers/index.js";
import {
  callIn,
  FRAMEWORK_READERS,
  hasArguments,
  messageIn,
  resultIn,
  type Fields,
  type MessageReader,
  type Place,
  type RecordedResult,
  type Reference,
  type StoredApproval,
  type StoredCall,
  type StoredMessage,
  type StoredRequest,
} from "../../providers/stored/index.js";
import { joinCopies } from "./copies.js";
import { choiceIn, definitionIn, lookAlikeIn, type Definition } from "./look-alikes.js";

export type { Body, Place, RecordedResult } from "../../providers/stored/index.js";

export type RecordedCall = StoredCall & {
  /** The list that it stands in. */
  list: unknown;
  /** The other places in which its message holds it. */
  copies?: RecordedCall[];
};

/** A call's id on something of no known shape. */
export type Mention = { kind: "mention"; id: string };

export type FoundRequest = StoredRequest & { kind: "request"; at: Place };

/** After a `pause`, a new turn begins. */
export type Found =
  | RecordedCall
  | RecordedResult
  | StoredApproval
  | Reference
  | Definition
  | Mention
  | StoredMessage
  | FoundRequest
  | { kind: "pause" };

/** Far deeper than any log wraps a conversation. It also ends a cycle. */
export const MOST_LEVELS = 32;

const PAUSE: Found = { kind: "pause" };

/** The keys under which frameworks and logs keep a call's id. */
const ID_KEY = /^(tool_?)?(call|use)_?id$/i;

/** Where two know a shape, the earlier one reads it. */
const READERS: readonly MessageReader[] = [
  ...FRAMEWORK_READERS,
  ...Object.values(PROVIDERS).map((provider) => provider.messageReader),
];

/** The keys of a request's conversation. Tools that are listed beside one are the request's own. */
const HISTORY_KEYS = ["messages", "input", "contents"];

/** Span attributes, which often hold messages as JSON text. */
const MESSAGES_AS_TEXT = /^gen_ai\.(input|output)\.messages$/;

type Within = { list?: unknown; isInRequest?: boolean };

/**
 * In the order written. Arguments and results are not searched: what is in them is data. `isTool`
 * says whether a name is one of the project's. With `withMessages`, each request and message is found
 * too, before what is in it.
 */
export function findInRecording(
  recording: unknown,
  isTool: (name: string) => boolean,
  { withMessages = false } = {},
): Found[] {
  const found: Found[] = [];

  function visit(value: unknown, at: Place, within: Within): void {
    if (at.length > MOST_LEVELS) return;
    if (Array.isArray(value)) {
      const withdrawn = new Set(READERS.flatMap((reader) => reader.withdrawn?.(value) ?? []));
      const inList = { ...within, list: value };
      value.forEach((item, index) => {
        if (!withdrawn.has(index)) visit(item, [...at, index], inList);
      });
      if (value.some((item) => isRecord(item) && item.role !== undefined)) found.push(PAUSE);
    }
    if (!isRecord(value) || ArrayBuffer.isView(value) || read(value, at, within)) return;
    if (value.role === "user" || READERS.some((reader) => reader.startsTurn?.(value)))
      found.push(PAUSE);
    if (withMessages) readMessage(value, at);
    const answered = firstAnswer((reader) => reader.mention?.(value));
    if (answered !== undefined) found.push({ kind: "mention", id: answered });
    const start = found.length;
    visitFields(value, at, within);
    const repeated = firstAnswer((reader) => reader.repeatsCalls?.(value, at));
    if (repeated === undefined) return;
    const inside = found.splice(start);
    const calls = inside.filter((item) => item.kind === "call");
    for (const call of joinCopies(calls, at.length, repeated)) found.push({ ...call, list: value });
    for (const item of inside) if (item.kind !== "call") found.push(item);
  }

  function readMessage(item: Fields, at: Place): void {
    const message = firstAnswer((reader) => reader.message?.(item, at)) ?? messageIn(item, at);
    if (message !== undefined) found.push(message);
    else if (holdsHistory(item))
      found.push({ kind: "request", at, ...firstAnswer((reader) => reader.request?.(item)) });
  }

  function visitFields(item: Fields, at: Place, within: Within): void {
    const inner = holdsHistory(item) ? { ...within, isInRequest: true } : within;
    for (const [key, field] of Object.entries(item)) {
      // A live LangChain message keeps a second reference to its fields.
      if (key === "lc_kwargs") continue;
      if (typeof field === "object") visit(field, [...at, key], inner);
      if (typeof field !== "string") continue;
      if (ID_KEY.test(key)) found.push({ kind: "mention", id: field });
      if (MESSAGES_AS_TEXT.test(key) && isJsonText(field)) {
        for (const call of findInRecording(JSON.parse(field), isTool)) {
          if (call.kind === "call")
            found.push({ ...call, at: [...at, key], id: undefined, isLookAlike: true });
        }
      }
    }
  }

  /** Says whether there is no more to find in `item`. */
  function read(item: Fields, at: Place, { list, isInRequest }: Within): boolean {
    for (const reader of READERS)
      for (const reference of reader.references?.(item, at) ?? []) found.push(reference);
    if (READERS.some((reader) => reader.isOpaque?.(item))) return true;
    const known =
      firstAnswer((reader) => reader.result?.(item, at) ?? reader.approval?.(item, at)) ??
      choiceIn(item, at);
    if (known !== undefined) {
      found.push(known);
      return true;
    }
    const call = firstAnswer((reader) => reader.call?.(item, at)) ?? readBareCall(item, at, isTool);
    const definition = call ? undefined : definitionIn(item, at);
    if (definition !== undefined) {
      if (isInRequest) found.push(definition);
      return isTool(definition.name);
    }
    const made = call ?? lookAlikeIn(item, at, isTool);
    if (made !== undefined) found.push({ ...made, list });
    // A span that is named after a tool may hold a whole conversation.
    return call !== undefined;
  }

  visit(recording, [], {});
  return found;
}

function firstAnswer<Answer>(
  ask: (reader: MessageReader) => Answer | undefined,
): Answer | undefined {
  for (const reader of READERS) {
    const answer = ask(reader);
    if (answer !== undefined) return answer;
  }
  return undefined;
}

/** `{ name, arguments }` or `{ name, args }`, perhaps with its result beside them. */
function readBareCall(
  item: Fields,
  at: Place,
  isTool: (name: string) => boolean,
): StoredCall | undefined {
  // Jobs and workflows have a name and `args` too, which may hold a conversation.
  const { name, args } = item;
  const isLogged = isOutermost(at) && isRecord(args) && !holdsHistory(args);
  const hasArgs = args !== undefined && typeof name === "string" && (isLogged || isTool(name));
  if (!hasArguments(item) && !hasArgs && !isBareName(item, at)) return undefined;
  const argumentsKey = hasArgs && !hasArguments(item) ? "args" : "arguments";
  const call = callIn(item, at, { argumentsKey });
  if (call === undefined) return undefined;
  const key = ["result", "output"].find((name) => (item[name] ?? null) !== null);
  if (key !== undefined) {
    const body = { at: [...at, key], value: item[key] };
    call.result = { ...resultIn(item, at, undefined, key), name: undefined, body };
  }
  return firstAnswer((reader) => reader.bareCall?.(call, item)) ?? call;
}

/** A record of a call with no arguments, as opposed to anything else that has a name. */
function isBareName(item: Fields, at: Place): boolean {
  return (
    isOutermost(at) && Object.keys(item).every((key) => /^(name|schema_version|id)$/.test(key))
  );
}

function isOutermost(at: Place): boolean {
  return at.every((key) => typeof key === "number");
}

function holdsHistory(item: Fields): boolean {
  return HISTORY_KEYS.some((key) => item[key] !== undefined);
}
