// A prompt's text, which may be prose, JSON, YAML or the source of a program.

/** Stands for a line break that a string spells `\n`. */
const ESCAPED_BREAK = "\f";

/** How far around a word its context is read. The bound keeps time linear on one long line. */
const REACH = 200;

/** Blanks carriage returns and escaped white space. Every character keeps its offset. */
export function normalise(text: string): string {
  return text.replace(/\\[\\nrt]|\r\n?|\u00a0/g, (found) => {
    if (found === "\\\\") return found;
    if (found === "\\n") return ` ${ESCAPED_BREAK}`;
    return found.startsWith("\r") ? "\n".padStart(found.length) : " ".repeat(found.length);
  });
}

export function textBefore(text: string, offset: number): string {
  return text.slice(Math.max(0, offset - REACH), offset);
}

export function textAfter(text: string, offset: number): string {
  return text.slice(offset, offset + REACH);
}

/** The match of a sticky or global `pattern`, from `offset`. */
export function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

export function endOfLine(text: string, offset: number): number {
  return matchAt(/[\n\f]/g, text, offset)?.index ?? text.length;
}

/** What stands on a line before `offset`, as far back as context is read. */
export function lineBefore(text: string, offset: number): string {
  const before = textBefore(text, offset);
  return before.slice(Math.max(before.lastIndexOf("\n"), before.lastIndexOf(ESCAPED_BREAK)) + 1);
}
