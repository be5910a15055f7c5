import { isRecord } from "../../runtime/core/json.js";
import { fitsLine } from "./layout.js";

/** The text of a JSON file for people to review: a list or an object that fits on a line takes one. */
export function compactJson(value: object): string {
  return `${layOut(value, "", "")}\n`;
}

/** The same for an object whose fields, but for its last, each take one line however long. */
export function lastFieldLaidOut(fields: [key: string, value: unknown][]): string {
  const lines = fields.map(([key, value], index) => {
    const label = `${JSON.stringify(key)}: `;
    return index < fields.length - 1 ? label + JSON.stringify(value) : layOut(value, "  ", label);
  });
  return `{\n  ${lines.join(",\n  ")}\n}\n`;
}

function layOut(value: unknown, indent: string, label: string): string {
  const isList = Array.isArray(value);
  if (!isList && !isRecord(value)) return label + JSON.stringify(value);
  const inner = `${indent}  `;
  const parts = Object.entries(value)
    .filter(([, part]) => part !== undefined)
    .map(([key, part]) => layOut(part, inner, isList ? "" : `${JSON.stringify(key)}: `));
  const [open, close, pad] = isList ? ["[", "]", ""] : ["{", "}", " "];
  if (parts.length === 0) return label + open + close;
  const line = label + open + pad + parts.join(", ") + pad + close;
  if (indent !== "" && !line.includes("\n") && fitsLine(`${indent}${line},`)) return line;
  return `${label}${open}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${close}`;
}
