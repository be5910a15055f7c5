// Source text in which the parts that could become named constants are still apart.
import { keyLiteral } from "../../support/code.js";

export type Code = (string | Field | Part)[];

/** `key: value`, which shrinks to `key` if the value is a constant of that name. */
export type Field = { key: string; value: Code };

export type Part = {
  code: Code;
  /** Written out in full on one line. Parts with the same text have the same value. */
  text: string;
  /** Words for its name, outermost first: `["filter", "tags"]`. */
  path: string[];
  /** Named even if it is used only once. */
  alwaysNamed?: boolean;
};

export function part(code: Code, path: string[]): Part {
  return { code, path, text: print(code, ({ text }) => text).replaceAll("\n", " ") };
}

export function print(code: Code, printPart: (inner: Part) => string): string {
  const pieces = code.map((piece) => {
    if (typeof piece === "string") return piece;
    if ("code" in piece) return printPart(piece);
    const [key, value] = [keyLiteral(piece.key), print(piece.value, printPart)];
    const isConstant = typeof piece.value[0] === "object" && /^\w+$/.test(value);
    return isConstant && key === value ? key : `${key}: ${value}`;
  });
  return pieces.join("");
}

export function partsIn(code: Code): Part[] {
  return code.flatMap((piece) => {
    if (typeof piece === "string") return [];
    return "code" in piece ? [piece] : partsIn(piece.value);
  });
}

export function commaSeparated(items: Code[]): Code {
  return items.flatMap((item, index) => (index === 0 ? item : [", ", ...item]));
}

export function arrayCode(items: Code[]): Code {
  return ["[", ...commaSeparated(items), "]"];
}

/** Prettier keeps an object on several lines if its first field starts a line. */
export function objectCode(fields: Field[], { tall = false } = {}): Code {
  if (fields.length === 0) return ["{}"];
  return [tall ? "{\n" : "{ ", ...commaSeparated(fields.map((field) => [field])), " }"];
}
