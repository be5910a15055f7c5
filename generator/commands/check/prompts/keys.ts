// Reads the keys of an example's arguments. Examples are seldom valid JSON or YAML: they hold `...`,
// placeholders and the escapes of the string around them, so no parser of either will do.
import { EACH } from "../../../../runtime/core/path.js";
import { endOfLine, matchAt } from "./text.js";

/** `EACH` holds the keys of an array's items. */
export type Key = { name: string | typeof EACH; offset: number; children: Key[] };

export type Arguments = { keys: Key[]; end: number };

const DEEPEST = 64;

/** A string, which may be quoted with `\"`, or a comment, a word, the end of an example, or a sign. */
const TOKEN =
  /\\"(?<escaped>(?:\\\\\\"|[^"\n]){0,4000}?)\\"|"(?<double>(?:\\.|[^"\\\n]){0,4000})"|(?<!\w)'(?<single>(?:\\.|[^'\\\n]){0,4000})'|(?<=\s)(?:\/\/|# )[^\n\f]*|(?<word>[\p{L}\p{N}_][\p{L}\p{N}_-]*)|(?<stop>`\\?`\\?`|\n ?\n(?=[^\s"'}\])]))|\$\{|[^ \t]/gu;
const AFTER_KEY = /\??[ \t]{0,40}(?::|=(?![=>]))/y;
const AFTER_SHORTHAND = /\??\s{0,40}[,)}]/y;

/** `keys` is absent where they are not the tool's, as in a nested call. */
type Frame = { bracket: string; keys: Key[] | undefined; last?: Key; awaitsKey: boolean };

/** From the `(`, `{` or `[` at `start`: JSON, an object literal, or a call with named arguments. */
export function readBracketed(text: string, start: number): Arguments {
  const root: Key[] = [];
  const frames: Frame[] = [];
  let end = start;
  do {
    const token = matchAt(TOKEN, text, end);
    if (token === null) return { keys: root, end: text.length };
    const { escaped, double, single, word, stop } = token.groups ?? {};
    if (stop !== undefined || frames.length > DEEPEST) break;
    const [sign] = token;
    const name = escaped ?? double ?? single ?? word;
    const frame = frames.at(-1);
    end = token.index + sign.length;
    if (/^(?:[({[]|\$\{)$/.test(sign)) {
      const outer = frame === undefined ? root : keysWithin(frame, sign);
      const keys = sign === "[" && outer ? addKey(outer, EACH, token.index).children : outer;
      frames.push({ bracket: sign, keys, awaitsKey: true });
    } else if (/^[)}\]]$/.test(sign)) {
      frames.pop();
    } else if (frame !== undefined && /^[,\n\f]$/.test(sign)) {
      frame.awaitsKey = true;
      if (sign === ",") frame.last = undefined;
    } else if (frame?.keys !== undefined && name !== undefined && frame.awaitsKey) {
      frame.awaitsKey = false;
      const isShorthand = word !== undefined && matchAt(AFTER_SHORTHAND, text, end) !== null;
      if (frame.bracket !== "[" && (isShorthand || matchAt(AFTER_KEY, text, end)))
        frame.last = addKey(frame.keys, name, token.index + sign.indexOf(name));
    }
  } while (frames.length > 0);
  return { keys: root, end };
}

function keysWithin({ keys, last }: Frame, bracket: string): Key[] | undefined {
  return bracket === "(" || bracket === "${" ? undefined : (last?.children ?? keys);
}

function addKey(keys: Key[], name: Key["name"], offset: number): Key {
  const key: Key = { name, offset, children: [] };
  keys.push(key);
  return key;
}

const YAML_LINE = /([ \t]*)(- +)?(?:(["']?)([\p{L}\p{N}_$.-]+)\3:(?=\s|$)[ \t]*)?/uy;

/** The YAML block in the lines after `start` that are indented by more than `indent`. */
export function readIndented(text: string, start: number, indent: number): Arguments {
  const root: Key[] = [];
  const open: { indent: number; keys: Key[] | undefined }[] = [{ indent, keys: root }];
  let end = endOfLine(text, start);
  while (end < text.length && open.length <= DEEPEST) {
    const from = end + 1;
    const [head = "", spaces = "", dash = "", mark = "", name] =
      matchAt(YAML_LINE, text, from) ?? [];
    const rest = text.charAt(from + head.length);
    const isEmpty = /^[\n\f#]?$/.test(rest);
    if (name === undefined && dash === "" && isEmpty) {
      end = endOfLine(text, from);
      continue;
    }
    if (spaces.length <= indent || text.startsWith("```", from + spaces.length)) break;
    // A dash may stand in its key's own column, so it counts as half a step further in.
    const depth = spaces.length + (dash === "" ? 0 : 0.5);
    while ((open.at(-1)?.indent ?? -Infinity) >= depth) open.pop();
    let keys = open.at(-1)?.keys;
    if (dash !== "") {
      keys &&= addKey(keys, EACH, from).children;
      open.push({ indent: depth, keys });
    }
    const column = spaces.length + dash.length;
    if (name !== undefined) {
      keys &&= addKey(keys, name, from + column + mark.length).children;
      // The lines under a key that has a value are more of that value, as after `body: |`.
      open.push({ indent: column, keys: isEmpty ? keys : undefined });
    }
    const flow = /[{[]/.test(rest) ? readBracketed(text, from + head.length) : undefined;
    for (const key of flow?.keys ?? []) keys?.push(key);
    end = endOfLine(text, flow?.end ?? from);
  }
  return { keys: root, end };
}
