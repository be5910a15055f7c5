// Finds the lists of tools in a text: allow-lists, deny-lists and front matter.
import { endOfLine, matchAt } from "./text.js";

/** `isSpaced` if white space alone parts its names, as in `allowed-tools: Read search`. */
export type ToolList = { start: number; end: number; isSpaced: boolean };

const KEY =
  /(?<![\w-])([\w-]{0,40}(?:tools|tool_?names|(?:allow|deny|block)[_-]?list)|allow(?:ed)?|deny|ask|always_?allow|auto_?approve)(?:\\?["'*]{0,2}[ \t]{0,8}(?::[ \t]?\w{1,20}\[\][ \t]?=|[:=])|[ \t]{0,8}(?=\n))/gi;
const OPENING = /\s{0,200}(?:new Set\()?\[/y;
/** Up to the closing bracket, but not one within `"Bash(ls [a-z]*)"`. */
const CLOSING = /\](?![^\n"(]{0,200}\)")/g;
const BULLET_OR_GAP = /[ \t]*(?:[-*+][ \t]|#[ \t][a-z]|[\n\f])/y;

/** In order, and none within another. */
export function findToolLists(text: string): ToolList[] {
  if (isOnlyNames(text)) return [{ start: 0, end: text.length, isSpaced: true }];
  const lists: ToolList[] = [];
  for (let key = matchAt(KEY, text, 0); key !== null;) {
    const start = key.index + key[0].length;
    const end = matchAt(OPENING, text, start)
      ? (matchAt(CLOSING, text, start)?.index ?? text.length)
      : endOfBullets(text, endOfLine(text, start));
    lists.push({ start, end, isSpaced: /allowed.?tools/i.test(key[1] ?? "") });
    key = matchAt(KEY, text, end);
  }
  return lists;
}

/** A JSON array of strings, or one name to a line. */
function isOnlyNames(text: string): boolean {
  if (/^\s*\[\s*"/.test(text)) return !text.includes("{") && text.trimEnd().endsWith("]");
  return text.split("\n").every((line) => /^(?:#.*|(?:- )?[\w.:/*-]*(?<!:))$/.test(line.trim()));
}

function endOfBullets(text: string, from: number): number {
  let end = from;
  while (end < text.length && matchAt(BULLET_OR_GAP, text, end + 1)) end = endOfLine(text, end + 1);
  return end;
}
