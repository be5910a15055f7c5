import { applyEdits, modify, type FormattingOptions } from "jsonc-parser";

/** JSON text with a value set at `path`, in the layout that the text already has. */
export function withJsonValue(text: string, path: string[], value: string): string {
  return applyEdits(text, modify(text, path, value, { formattingOptions: layoutOf(text) }));
}

/** None for a file on one line, which then stays on one. */
function layoutOf(text: string): FormattingOptions | undefined {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0];
  if (indent === undefined) return undefined;
  const insertSpaces = !indent.includes("\t");
  return { insertSpaces, tabSize: insertSpaces ? indent.length : 4 };
}
