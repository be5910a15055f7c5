// Servers repeat a structured result as text, for clients that read nothing else.
import { isRecord, sameJson } from "../../../core/json.js";
import { memberOf } from "../../handlers.js";

/** The Python SDK wraps what is no object in `result`, and server-filesystem its text in `content`. */
const WRAPPERS = new Set(["result", "content"]);

export function textOf(block: unknown): string | undefined {
  const text = memberOf(block, "text");
  return memberOf(block, "type") === "text" && typeof text === "string" ? text : undefined;
}

export function textBlock(value: unknown): { type: "text"; text: string } {
  return { type: "text", text: written(value) };
}

/** What a text stands for: the object or list that it spells in JSON, or else itself. */
export function valueIn(text: string): unknown {
  const value = parsed(text);
  return typeof value === "object" && value !== null ? value : text;
}

/**
 * `content`, with each text that merely repeats `before` saying `after` instead. Such a text is left
 * out where `after` is undefined. Both values are plain JSON.
 */
export function withTextRewritten(
  content: readonly unknown[],
  before: unknown,
  after: unknown,
): unknown[] {
  const [key = "", inner] = soleEntry(before) ?? [];
  const isWrapped = WRAPPERS.has(key);
  const [newKey, newInner] = soleEntry(after) ?? [];
  const unwrapped = newKey === key || sameJson(newInner, inner) ? newInner : after;
  if (key === "result" && isItemByItem(content, inner)) {
    const items: unknown[] = Array.isArray(unwrapped) ? unwrapped : [unwrapped];
    return items.flatMap((item, index) => rewritten(content[index] ?? content[0], item));
  }
  return content.flatMap((block) => {
    if (repeats(block, before)) return rewritten(block, after);
    return isWrapped && repeats(block, inner) ? rewritten(block, unwrapped) : [block];
  });
}

/** The Python SDK gives each item of a list a block of its own. */
function isItemByItem(content: readonly unknown[], list: unknown): boolean {
  return (
    Array.isArray(list) &&
    list.length > 0 &&
    list.length === content.length &&
    list.every((item, index) => repeats(content[index], item))
  );
}

function repeats(block: unknown, value: unknown): boolean {
  const text = textOf(block);
  if (text === undefined || value === undefined) return false;
  return text === value || sameJson(parsed(text), value);
}

function rewritten(block: unknown, value: unknown): unknown[] {
  if (value === undefined || !isRecord(block)) return [];
  if (repeats(block, value)) return [block];
  const indent = /^[[{]\r?\n([ \t]+)/.exec(textOf(block) ?? "")?.[1];
  return [{ ...block, text: written(value, indent) }];
}

function written(value: unknown, indent?: string): string {
  return typeof value === "string" ? value : JSON.stringify(value, undefined, indent);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function soleEntry(value: unknown): [string, unknown] | undefined {
  const entries = isRecord(value) ? Object.entries(value) : [];
  return entries.length === 1 ? entries[0] : undefined;
}
