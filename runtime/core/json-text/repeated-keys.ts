// `JSON.parse` keeps the last value of a repeated key, and the sender may have meant the first, or both.

const QUOTE = 0x22;
const SHORTEST_FIELD = '"":0,'.length;

/** An object or array that has not closed yet, and its current field or index. */
type Open = { key: string | number; valueAt: number; values?: Map<string, string> };

/** False if valid JSON text has no room, or no colon, to spare for a field that its value lacks. */
export function mayRepeatKeys(text: string, leastLength: number, fields: number): boolean {
  return text.length - leastLength >= SHORTEST_FIELD && mostKeysIn(text) > fields;
}

/** Counts the colons after a quote or a blank. Some may be inside strings. */
function mostKeysIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf(":"); at !== -1; at = text.indexOf(":", at + 1)) {
    if (text.charCodeAt(at - 1) <= QUOTE) count += 1;
  }
  return count;
}

/** The first field that valid JSON text writes twice, unless with the same text for its value. */
export function findRepeatedKey(text: string): (string | number)[] | undefined {
  const stack: Open[] = [];
  let stringAt = 0;
  for (let at = 0; at < text.length; at += 1) {
    const char = text[at];
    const open = stack.at(-1);
    if (char === '"') {
      stringAt = at;
      at = closingQuote(text, at);
    } else if (char === "{" || char === "[") {
      stack.push({ key: 0, valueAt: at });
    } else if (open !== undefined && char === ":") {
      open.key = String(JSON.parse(text.slice(stringAt, at)));
      open.valueAt = at + 1;
    } else if (open !== undefined && (char === "," || char === "}" || char === "]")) {
      if (typeof open.key === "number") open.key += 1;
      else {
        const value = text.slice(open.valueAt, at).trim();
        open.values ??= new Map();
        if ((open.values.get(open.key) ?? value) !== value) return stack.map(({ key }) => key);
        open.values.set(open.key, value);
      }
      if (char !== ",") stack.pop();
    }
  }
  return undefined;
}

function closingQuote(text: string, opening: number): number {
  let at = opening + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at;
}
