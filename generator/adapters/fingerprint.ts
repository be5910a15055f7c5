// A stub carries a fingerprint of itself, so that gen can tell, with no journal, if it was edited.
// The fingerprint covers every word, comment and string, but none of what a formatter may change.
import { hashText } from "../support/hash.js";

const STAMP = /^\/\/ toolpin-stub: ([\da-f]+)[ \t]*$/m;
const TOKEN = /\/\/.*|\/\*[^]*?\*\/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\w$]+|=>|\S/g;

/** Adds the fingerprint as the second line. */
export function stamp(code: string): string {
  return code.replace("\n", `\n// toolpin-stub: ${fingerprint(code)}\n`);
}

/** The fingerprint of a stub that nobody has edited; `undefined` for any other file. */
export function untouchedStamp(code: string): string | undefined {
  const stated = STAMP.exec(code)?.[1];
  return stated === fingerprint(code.replace(STAMP, "")) ? stated : undefined;
}

/** Enough of a lexer for the code that gen writes, which has no template or regex literal. */
export function tokensOf(code: string): string[] {
  return code.match(TOKEN) ?? [];
}

function fingerprint(code: string): string {
  const tokens = withoutLayoutParentheses(tokensOf(code));
  const meant = tokens.flatMap((token, index) => {
    const [before = "", after = ""] = [tokens[index - 1], tokens[index + 1]];
    if (token === ";" || (token === "," && /^[)\]}>]$/.test(after))) return [];
    if (token === "|" && /^[:<,]$/.test(before)) return [];
    if (!/^["']./.test(token)) return [token.trimEnd()];
    const text = token
      .slice(1, -1)
      .replace(/\\(.)/g, (escape, next) => (`"'`.includes(next) ? next : escape));
    const isKey = after === ":" && /^[{,;]$/.test(before);
    return [isKey ? text : `"${text}"`];
  });
  return hashText(meant.join("\n")).slice(0, 16);
}

/** Removes the parentheses that Prettier may add or drop: around a lone parameter, or a whole value. */
function withoutLayoutParentheses(tokens: string[]): string[] {
  const opened: number[] = [];
  const dropped = new Set<number>();
  for (const [index, token] of tokens.entries()) {
    if (token === "(") opened.push(index);
    const start = token === ")" ? opened.pop() : undefined;
    if (start === undefined) continue;
    const isParameter = index === start + 2 && tokens[index + 1] === "=>";
    const wrapsValue = /^(=>|return|[?:=])$/.test(tokens[start - 1] ?? "");
    if (isParameter || wrapsValue) dropped.add(start).add(index);
  }
  return tokens.filter((_, index) => !dropped.has(index));
}
