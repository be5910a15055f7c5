// Pieces of messages. Whatever a caller sent is cut short before it goes into one.
import { formatPath, type Path } from "./path.js";

export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  // Half of a surrogate pair would make providers refuse the whole message.
  return `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** What can drive a terminal, start a line, reorder text or hide in it. Scripts and emoji need the two joiners. */
const UNPRINTABLE = /(?![\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

/** One line that shows all that it holds. The escapes are JSON's, so JSON text stays valid. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (found) =>
    JSON.stringify(found)
      .slice(1, -1)
      .replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}

/** The same for text whose own line breaks and tabs are meant. */
export function printableLines(text: string): string {
  return text.replace(/[^\n\t]+/g, printable);
}

/** A value from a schema, or a name, as short JSON. */
export function quote(value: unknown): string {
  if (typeof value === "string") return printable(JSON.stringify(clip(value, 64)));
  return printable(clip(JSON.stringify(value) ?? "nothing", 64));
}

export function showPath(path: Path): string {
  const short = path.map((segment) => (typeof segment === "string" ? clip(segment, 64) : segment));
  const text = formatPath(short).replace(UNPRINTABLE, "\ufffd");
  if (text.length <= 160) return text;
  return clip(text, 60) + text.slice(-100).replace(/^[\udc00-\udfff]/, "");
}

/** A field as the subject of a sentence. */
export function nameOf(path: Path): string {
  return path.length === 0 ? "The value" : `"${showPath(path)}"`;
}

/** `a, b or c`, with as many as fit a line or two and a count of the rest. */
export function listOf<T>(
  items: readonly T[],
  show: (item: T) => string,
  conjunction: "or" | "and",
): string {
  const shown: string[] = [];
  let room = 240;
  for (const item of items) {
    if (room <= 0) break;
    const text = show(item);
    shown.push(text);
    room -= text.length + 2;
  }
  if (shown.length < items.length) shown.push(`${items.length - shown.length} more`);
  const last = shown.pop() ?? "";
  return shown.length === 0 ? last : `${shown.join(", ")} ${conjunction} ${last}`;
}

/** `1,000`, as `toLocaleString` would write it, whose first use takes 25 ms. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

/** The first `most` items, then one that counts the rest: `["a", "b", "and 3 more"]`. */
export function firstFew(items: readonly string[], most: number): string[] {
  const rest = items.length - most;
  return [...items.slice(0, most), ...(rest > 0 ? [`and ${grouped(rest)} more`] : [])];
}

/** `a, b and 3 more`. */
export function listed(items: readonly string[], most = 8): string {
  const more = items.length > most ? ` and ${items.length - most} more` : "";
  return items.slice(0, most).join(", ") + more;
}
