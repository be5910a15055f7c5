// Turns what the conversation reader found into steps, which are the same for every format.
import { isRecord } from "../../../../runtime/core/json.js";
import { earlyStopReason } from "../../../../runtime/providers/index.js";
import { startsWith } from "../../../../runtime/core/path.js";
import {
  readPart,
  type Exchange,
  type Found,
  type Place,
  type RecordedResult,
  type Role,
  type StoredMessage,
} from "../../../../runtime/operations/replay/index.js";

/** A model would not see what the recorded one saw from a `gap` on. */
export type Gap = { kind: "gap"; reason: "not_text" | "incomplete"; role?: Role };

/** A `break` ends the assistant's turn, as a result does. */
export type Step =
  | { kind: "text"; role: Role; text: string }
  | { kind: "call"; exchange: Exchange<unknown> }
  | { kind: "reasoning" | "break" }
  | Gap;

export type Placed = Extract<Found, { at: Place }>;

export function valueIn(root: unknown, at: Place): unknown {
  let value = root;
  for (const key of at)
    value = typeof value === "object" && value !== null ? Reflect.get(value, key) : undefined;
  return value;
}

const STOP_REASON_KEYS = ["finish_reason", "finishReason", "stop_reason", "stopReason"];

/** Whether the answer at `at` was cut off. Its reason is on it, or on an object that wraps it alone. */
export function isCutOff(root: unknown, at: Place): boolean {
  const holder = valueIn(root, at);
  if (!isRecord(holder)) return false;
  const reason = STOP_REASON_KEYS.map((key) => holder[key]).find(
    (each) => typeof each === "string",
  );
  if (reason !== undefined) return earlyStopReason(reason) !== undefined;
  return holder.status === "incomplete" || (at.length > 0 && isCutOff(root, at.slice(0, -1)));
}

/** A message's steps in the order written. `inside` is what was found in it. */
export function readMessage(
  { role, content }: StoredMessage,
  inside: Placed[],
  stepsOf: (found: Placed) => Step[],
): Step[] {
  const partOf = (at: Place): unknown => startsWith(at, content.at) && at[content.at.length];
  const byPart = new Map<unknown, Placed[]>();
  const copies = new Set<unknown>();
  for (const found of inside) {
    const others = byPart.get(partOf(found.at)) ?? [];
    byPart.set(partOf(found.at), others);
    others.push(found);
    if (found.kind === "call") for (const copy of found.copies ?? []) copies.add(partOf(copy.at));
  }
  const said = partsOf(content.value).flatMap(
    (part, index) =>
      byPart.get(index)?.flatMap(stepsOf) ?? (copies.has(index) ? [] : stepsOfPart(part, role)),
  );
  return [...said, ...(byPart.get(false) ?? []).flatMap(stepsOf)];
}

export function partsOf(content: unknown): unknown[] {
  return Array.isArray(content) ? content : (content ?? null) === null ? [] : [content];
}

export function stepsOfPart(value: unknown, role: Role): Step[] {
  const part = readPart(value);
  if (part.kind === "text") return part.text.trim() === "" ? [] : [{ ...part, role }];
  if (part.kind === "other") return [{ kind: "gap", reason: "not_text", role }];
  return part.kind === "marker" ? [] : [{ kind: part.kind === "step" ? "break" : part.kind }];
}

/** The types of what a model saw, as opposed to a log's own records. */
const SEEN_BY_MODEL = /_(call|result|output|reference)$|^compaction$/;

/** Of something that stands among messages, and in which nothing was found. */
export function stepsOfOther(item: unknown): Step[] {
  if (readPart(item).kind === "reasoning") return [{ kind: "reasoning" }];
  const isSeen = isRecord(item) && typeof item.type === "string" && SEEN_BY_MODEL.test(item.type);
  return isSeen ? [{ kind: "gap", reason: "not_text" }] : [];
}

/** The whole of a result, or `undefined` if not all of it is text or JSON. `root` holds it. */
export function contentOf(result: RecordedResult, root: unknown): unknown {
  const { body, error, at, isFlaggedError } = result;
  if ((error ?? null) !== null) return error;
  if (body === undefined) {
    const isEmpty = ["content", "output", "result"].every(
      (key) => partsOf(valueIn(root, [...at, key])).length === 0,
    );
    return isEmpty || isFlaggedError ? "" : undefined;
  }
  if (body.wrapper !== undefined) return valueIn(body.value, [body.wrapper]);
  // The body is the first of several blocks.
  const blocks = body.at.at(-2) === 0 && body.at.length > at.length + 2 && body.at.slice(0, -2);
  const parts = partsOf(blocks ? valueIn(root, blocks) : undefined).map(readPart);
  if (parts.length < 2) return body.value;
  const texts = parts.flatMap((part) => (part.kind === "text" ? part.text : []));
  return parts.some(({ kind }) => kind === "other") ? undefined : texts.join("\n\n");
}
