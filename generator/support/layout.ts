// Breaks and indents data and types much as Prettier would. Prettier itself would add half to the
// time of gen, so it is kept for adapters and definitions.
import { Expression, keyLiteral, valueLiteral } from "./code.js";

const WIDTH = 100;

export function fitsLine(line: string): boolean {
  return line.length <= WIDTH;
}

export function indented(text: string): string {
  return text.replace(/^(?=.)/gm, "  ");
}

/** `name: value,` on one line if that fits, else with each item or field on its own. */
export function field(name: string | undefined, value: unknown, indent = "  "): string {
  const label = indent + (name === undefined ? "" : `${keyLiteral(name)}: `);
  const line = `${label}${valueLiteral(value)},`;
  if (fitsLine(line) || typeof value !== "object" || value === null || value instanceof Expression)
    return line;
  const isList = Array.isArray(value);
  const parts = Object.entries(value)
    .filter(([, part]) => part !== undefined)
    .map(([key, part]) => field(isList ? undefined : key, part, `${indent}  `));
  return [label + (isList ? "[" : "{"), ...parts, indent + (isList ? "]," : "},")].join("\n");
}

/** `before`, a union of `members`, then `after`. A long union has a member on each line. */
export function unionText(before: string, members: string[], after: string): string {
  const line = `${before}${members.join(" | ") || "never"}${after}`;
  const blocks = members.filter((member) => member.includes("\n")).length;
  // How deep it will stand is not known yet, so there is room for two levels.
  const isShort = blocks === 0 ? fitsLine(`    ${line}`) : blocks === 1 && members.length <= 2;
  if (isShort || members.length <= 1) return line;
  const rows = members.map((member) => `| ${indented(member).trimStart()}`).join("\n");
  return `${before.trimEnd()}\n${indented(rows)}${after === ";" ? "" : "\n"}${after}`;
}

export function declaration(head: string, members: string[]): string {
  return unionText(`${head} `, members, ";");
}

/** A list between brackets, such as parameters: on one line if that fits. */
export function bracketed(before: string, items: string[], after: string, trailing = ","): string {
  const line = before + items.join(", ") + after;
  return fitsLine(line)
    ? line
    : `${before.trimEnd()}\n${indented(items.join(",\n"))}${trailing}\n${after.trimStart()}`;
}
