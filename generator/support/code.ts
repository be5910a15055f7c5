// Writing users' text and values into TypeScript so that they stay text and values.
import { isRecord } from "../../runtime/core/json.js";

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

export function stringLiteral(text: string): string {
  return JSON.stringify(text).replace(
    /[\u2028\u2029]/g,
    (end) => `\\u${end.charCodeAt(0).toString(16)}`,
  );
}

/** A key in an object literal. Only the computed form makes `__proto__` an ordinary field. */
export function keyLiteral(name: string): string {
  if (name === "__proto__") return '["__proto__"]';
  return IDENTIFIER.test(name) ? name : stringLiteral(name);
}

/** `.name` or `["odd name"]`. */
export function accessor(name: string): string {
  return IDENTIFIER.test(name) ? `.${name}` : `[${stringLiteral(name)}]`;
}

/** Our own code among the parts of a value, such as a reference to an import. */
export class Expression {
  constructor(readonly code: string) {}
}

/** A JSON value as an expression, on one line. Fields that are `undefined` are left out. */
export function valueLiteral(value: unknown): string {
  if (typeof value === "string") return stringLiteral(value);
  if (value instanceof Expression) return value.code;
  if (Array.isArray(value)) return `[${value.map(valueLiteral).join(", ")}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const fields = Object.entries(value)
    .filter(([, field]) => field !== undefined)
    .map(([name, field]) => `${keyLiteral(name)}: ${valueLiteral(field)}`);
  return fields.length === 0 ? "{}" : `{ ${fields.join(", ")} }`;
}

/** Text for a `//` comment. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** A hover comment, or nothing for no text. `tags` are ours; an `@` in the text is not one. */
export function docComment(text: string | undefined, tags: string[] = []): string {
  const prose = (text ?? "").trim().replace(/(^|[\s{/*])@/g, "$1\\@");
  const lines = [...(prose === "" ? [] : prose.split(/\r\n|[\n\r\u2028\u2029]/)), ...tags].map(
    (line) => line.trimEnd().replaceAll("*/", "*\\/"),
  );
  if (lines.length <= 1) return lines.map((line) => `/** ${line} */`).join("");
  return ["/**", ...lines.map((line) => ` * ${line}`.trimEnd()), " */"].join("\n");
}
