// A diff for people, for a pull request and for programs.
import { printable } from "../../../runtime/core/text.js";
import { asidesOf, IMPACTS, type Finding } from "../../analysis/diff/finding.js";
import { describeNameChange, nameChangeAdvice } from "../../analysis/diff/listed-name.js";
import { code, findingItem } from "../../analysis/diff/markdown.js";
import type { ToolDiff } from "./diff.js";

export function diffJson(diffs: ToolDiff[]): object {
  return {
    tools: diffs.map(({ name, from, to, replacedBy, impact, findings, nameChange }) => ({
      name,
      from_version: from,
      to_version: to,
      replaced_by: replacedBy,
      impact,
      changes: findings,
      listed_name: nameChange,
    })),
  };
}

export function diffText(diffs: ToolDiff[]): string {
  const sections = worstFirst(diffs).map((diff) =>
    [
      `${titleOf(diff, printable)}: ${diff.impact}`,
      ...diff.findings.flatMap(findingLines),
      ...(diff.nameChange ? [`  ${describeNameChange(diff.nameChange)}`] : []),
    ].join("\n"),
  );
  return [...sections, ...adviceOn(diffs, String), summaryOf(diffs)].join("\n\n");
}

export function diffMarkdown(diffs: ToolDiff[]): string {
  const sections = worstFirst(diffs).map((diff) =>
    [
      `### ${titleOf(diff, code)}: ${diff.impact}\n`,
      ...diff.findings.map(findingItem),
      ...(diff.nameChange ? [`- ${describeNameChange(diff.nameChange, code)}`] : []),
    ]
      .join("\n")
      .trimEnd(),
  );
  return ["## Tool changes", summaryOf(diffs), ...sections, ...adviceOn(diffs, code)].join("\n\n");
}

function adviceOn(diffs: ToolDiff[], quote: (text: string) => string): string[] {
  return diffs.some(({ nameChange }) => nameChange) ? [nameChangeAdvice(quote)] : [];
}

function findingLines(finding: Finding): string[] {
  const { impact, side, message, rule } = finding;
  const lead = `  ${impact.padEnd(13)}${side.padEnd(8)}`;
  return [
    `${lead}${message} [${rule}]`,
    ...asidesOf(finding).map(({ label, text }) => `${" ".repeat(lead.length)}${label}: ${text}`),
  ];
}

function worstFirst(diffs: ToolDiff[]): ToolDiff[] {
  return IMPACTS.flatMap((impact) => diffs.filter((diff) => diff.impact === impact));
}

function titleOf(
  { name, from, to, replacedBy }: ToolDiff,
  quote: (name: string) => string,
): string {
  if (to === undefined) return quote(name);
  if (from === undefined) return `${quote(name)} v${to}`;
  if (replacedBy !== undefined) return `${quote(name)} v${from} to ${quote(replacedBy)} v${to}`;
  return from === to
    ? `${quote(name)} v${to}, edited since it was published`
    : `${quote(name)} v${from} to v${to}`;
}

function summaryOf(diffs: ToolDiff[]): string {
  if (diffs.every(({ impact }) => impact === "none")) return "No changes.";
  const counts = [...IMPACTS, "none"].flatMap((impact) => {
    const count = diffs.filter((diff) => diff.impact === impact).length;
    return count === 0 ? [] : [`${count} ${impact === "none" ? "unchanged" : impact}`];
  });
  return `${counts.join(", ")}.`;
}
