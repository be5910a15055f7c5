import { printable } from "../../runtime/core/text.js";

/** The first `textColumns` are aligned left, and the rest right. */
export function table(rows: string[][], textColumns: number): string[] {
  const widthOf = (column: number): number =>
    rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0);
  const widths = rows[0]?.map((_, column) => widthOf(column)) ?? [];
  const pad = (cell: string, column: number): string =>
    cell[column < textColumns ? "padEnd" : "padStart"](widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd());
}

/** A line break in a name cannot start a line of its own. */
export function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : ["", title, ...lines.map((line) => `  ${printable(line)}`)];
}

/** Joins groups of lines with a blank line between them, and leaves out the empty groups. */
export function paragraphs(groups: string[][]): string {
  return groups.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n");
}
