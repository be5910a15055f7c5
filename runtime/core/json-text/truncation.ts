import { isJsonText } from "../json.js";

const LITERALS = ["true", "false", "null"];

/** What may be missing before the brackets close: nothing, a value, its colon too, a whole field. */
const ENDINGS = ["", "0", ":0", '"":0'];

/**
 * Whether text that does not parse is the start of some JSON. Engines word their errors differently,
 * so this finishes the text and parses that. The finished text is never used as arguments.
 */
export function isTruncated(text: string): boolean {
  const closers: string[] = [];
  let inString = false;
  let escapeAt = -Infinity;
  for (let index = 0; index < text.length; index += 1) {
    const char = text[index];
    if (char === '"') inString = !inString;
    else if (inString) {
      if (char === "\\") escapeAt = index++;
    } else if (char === "{") closers.push("}");
    else if (char === "[") closers.push("]");
    else if (char === "}" || char === "]") closers.pop();
  }
  if (closers.length === 0 && !inString) return false;
  const token = inString ? restOfString(text, escapeAt) : restOfLiteral(text);
  const brackets = closers.toReversed().join("");
  return ENDINGS.some((ending) => isJsonText(text + token + ending + brackets));
}

function restOfString(text: string, escapeAt: number): string {
  return escapeAt === text.length - 1 ? 'n"' : '0000"';
}

function restOfLiteral(text: string): string {
  const begun = /[a-z]+$/.exec(text.slice(-5))?.[0];
  if (begun === undefined) return "";
  return LITERALS.find((literal) => literal.startsWith(begun))?.slice(begun.length) ?? "";
}
