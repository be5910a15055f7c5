// Findings as Markdown, in which users' text stays text.
import { asidesOf, type Finding } from "./finding.js";

function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029]+/gu, " ");
}

/** A code span, fenced by more backticks than the text has in a row. */
export function code(text: string): string {
  const longest = Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = "`".repeat(longest + 1);
  const space = longest > 0 ? " " : "";
  return `${fence}${space}${oneLine(text)}${space}${fence}`;
}

/**
 * Users' words stand in a message as JSON strings. Those go into code spans, since escaping alone
 * would not stop GitHub from linking a URL or notifying an `@name`.
 */
function prose(message: string): string {
  return oneLine(message).replace(/"(?:[^"\\]|\\.)*"|[\\`*_[\]<>&~|$]/g, (token) =>
    token.length > 1 ? code(token) : `\\${token}`,
  );
}

export function findingItem(finding: Finding): string {
  const { impact, side, message, rule } = finding;
  return [
    `- **${impact}**${side === "tool" ? "" : `, ${side}`}: ${prose(message)} (${code(rule)})`,
    ...asidesOf(finding).map(({ label, text }) => `  - ${label}: ${code(text)}`),
  ].join("\n");
}
