import { printable } from "../../../../runtime/core/text.js";
import { paragraphs, table } from "../../../support/table.js";
import { ARMS } from "../lists.js";
import type { EvalReport } from "../summary.js";
import {
  answerOf,
  caseTitle,
  confusionRows,
  expectedOf,
  measureRows,
  movedMost,
  noteLines,
  pinLines,
  subjectLine,
  verdictReason,
} from "./content.js";

export function evalText(file: string, report: EvalReport): string {
  const under = (title: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : [title, ...lines.map((line) => `  ${line}`)];
  const cases = movedMost(report).flatMap((result) => [
    caseTitle(file, result, printable),
    `  expected   ${expectedOf(result, printable)}`,
    ...ARMS.map((arm) => `  ${arm.padEnd(9)}  ${answerOf(result, arm, printable)}`),
  ]);
  const measures = measureRows(report);
  return paragraphs([
    [subjectLine(report, printable), ...pinLines(report, printable)],
    measures.length > 1 ? table(measures, 1) : [],
    under("Calls that went elsewhere:", table(confusionRows(report, printable), 2)),
    under("Cases that moved most:", cases),
    noteLines(report, printable),
    [`Verdict: ${report.verdict}. ${verdictReason(report)}`],
  ]);
}
