// Finds what `JSON.parse` loses silently: the digits of a long number, and a repeated key's first value.
import { isInSafeRange, keepsDigits } from "./numbers.js";

export type Loss = {
  reason: "number" | "repeat";
  /** The number or the repeated key's value as written, and where it starts in the text. */
  literal: string;
  offset: number;
  /** Ask before reading the next loss. */
  path: () => (string | number)[];
};

/** An object or array that has not closed yet, and its current field or index. */
type Container = { key: string | number; valueAt: number; values?: Map<string, string> };

const NUMBER = /[\d.eE+-]+/y;

/** `text` must be valid JSON. A key that is repeated with the very same value loses nothing. */
export function* lossesIn(text: string): Generator<Loss> {
  const stack: Container[] = [];
  const path = (): (string | number)[] => stack.map(({ key }) => key);
  let stringAt = 0;
  for (let at = 0; at < text.length; at += 1) {
    const char = text.charAt(at);
    const open = stack.at(-1);
    if (char === '"') {
      stringAt = at;
      at = closingQuote(text, at);
    } else if (char === "-" || (char >= "0" && char <= "9")) {
      NUMBER.lastIndex = at;
      const literal = NUMBER.exec(text)?.[0] ?? char;
      if (!isInSafeRange(Number(literal)) && !keepsDigits(literal))
        yield { reason: "number", literal, offset: at, path };
      at += literal.length - 1;
    } else if (char === "{" || char === "[") {
      stack.push({ key: 0, valueAt: at });
    } else if (open !== undefined && char === ":") {
      open.key = String(JSON.parse(text.slice(stringAt, at)));
      open.valueAt = at + 1;
    } else if (open !== undefined && (char === "," || char === "}" || char === "]")) {
      if (typeof open.key === "number") open.key += 1;
      else {
        const literal = text.slice(open.valueAt, at).trim();
        open.values ??= new Map();
        if ((open.values.get(open.key) ?? literal) !== literal)
          yield { reason: "repeat", literal, offset: text.indexOf(literal, open.valueAt), path };
        open.values.set(open.key, literal);
      }
      if (char !== ",") stack.pop();
    }
  }
}

function closingQuote(text: string, opening: number): number {
  let at = opening + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at;
}
