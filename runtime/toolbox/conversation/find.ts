// Finds calls and results in a recording, by their own shape and whatever they are wrapped in.
import { isRecord } from "../../core/json.js";
import { PROVIDERS } from "../../providers/index.js";
import {
  callIn,
  hasArguments,
  resultIn,
  type Fields,
  type MessageReader,
  type Place,
  type RecordedResult,
  type StoredCall,
} from "../../providers/stored/index.js";

export type { Body, Place, RecordedResult } from "../../providers/stored/index.js";

export type RecordedCall = StoredCall & {
  /** The list that it stands in. */
  list: unknown;
};

/** A call's id on something of no known shape. */
export type Mention = { kind: "mention"; id: string };

/** After a `pause`, a new turn begins. */
export type Found = RecordedCall | RecordedResult | Mention | { kind: "pause" };

/** Far deeper than any log wraps a conversation. It also ends a cycle. */
const MOST_LEVELS = 32;

const PAUSE: Found = { kind: "pause" };

/** The keys under which frameworks and logs keep a call's id. */
const ID_KEY = /^(tool_?)?(call|use)_?id$/i;

/** Where two know a shape, the earlier one reads it. */
const READERS: readonly MessageReader[] = Object.values(PROVIDERS).map(
  (provider) => provider.messageReader,
);

/** In the order written. Arguments and results are not searched: what is in them is data. */
export function findInRecording(recording: unknown): Found[] {
  const found: Found[] = [];
  const visit = (value: unknown, at: Place, list: unknown): void => {
    if (at.length > MOST_LEVELS) return;
    if (Array.isArray(value)) {
      const withdrawn = new Set(READERS.flatMap((reader) => reader.withdrawn?.(value) ?? []));
      value.forEach((item, index) => {
        if (!withdrawn.has(index)) visit(item, [...at, index], value);
      });
      if (value.some((item) => isRecord(item) && item.role !== undefined)) found.push(PAUSE);
    }
    if (!isRecord(value) || ArrayBuffer.isView(value)) return;
    if (READERS.some((reader) => reader.isOpaque?.(value))) return;
    const result = firstAnswer((reader) => reader.result?.(value, at));
    if (result !== undefined) return void found.push(result);
    const call = firstAnswer((reader) => reader.call?.(value, at)) ?? readBareCall(value, at);
    if (call !== undefined) return void found.push({ ...call, list });
    if (value.role === "user" || READERS.some((reader) => reader.startsTurn?.(value)))
      found.push(PAUSE);
    const answered = firstAnswer((reader) => reader.mention?.(value));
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

function firstAnswer<Answer>(
  ask: (reader: MessageReader) => Answer | undefined,
): Answer | undefined {
  for (const reader of READERS) {
    const answer = ask(reader);
    if (answer !== undefined) return answer;
  }
  return undefined;
}

/** `{ name, arguments }`, perhaps with its result beside them. */
function readBareCall(item: Fields, at: Place): StoredCall | undefined {
  if (!hasArguments(item) && !isBareName(item, at)) return undefined;
  const call = callIn(item, at, { argumentsKey: "arguments" });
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
  const isOutermost = at.every((key) => typeof key === "number");
  return isOutermost && Object.keys(item).every((key) => /^(name|schema_version|id)$/.test(key));
}
