// The report for a pull request. Users' and models' words are all in code spans, where GitHub
// neither renders them, nor links a URL, nor notifies an `@name`.
import { printable } from "../../../../runtime/core/text.js";
import { code } from "../../../analysis/diff/markdown.js";
import { paragraphs } from "../../../support/table.js";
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
  type Literal,
} from "./content.js";

const span: Literal = (text) => code(printable(text) || " ");

/** A bar ends a cell even in a code span. Parsers differ on one after a backslash, so that pair is kept apart. */
const spanInCell: Literal = (text) => span(text.replaceAll("\\|", "\\ |")).replaceAll("|", "\\|");

export function evalMarkdown(file: string, report: EvalReport): string {
  const cases = movedMost(report).map((result) => [
    caseTitle(file, result, spanInCell),
    expectedOf(result, spanInCell),
    ...ARMS.map((arm) => answerOf(result, arm, spanInCell)),
  ]);
  const confusions = confusionRows(report, spanInCell);
  return paragraphs([
    [`## toolpin eval: ${code(report.verdict)}`],
    [`${verdictReason(report)} ${subjectLine(report, span)}`],
    pinLines(report, span).map((line) => `- ${line}`),
    tableOf(measureRows(report), 1),
    confusions.length > 0 ? ["### Calls that went elsewhere"] : [],
    tableOf(confusions, 2),
    cases.length > 0 ? ["### Cases that moved most"] : [],
    tableOf([["case", "expected", ...ARMS], ...cases], 4),
    noteLines(report, span).map((line) => `- ${line}`),
  ]);
}

/** The first `textColumns` are aligned left, and the rest right. */
function tableOf([heads = [], ...rows]: string[][], textColumns: number): string[] {
  if (rows.length === 0) return [];
  const rule = heads.map((_, column) => (column < textColumns ? "---" : "--:"));
  return [heads, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`);
}
