import { posix } from "node:path";
import { Command } from "commander";
import { groupBy } from "../../runtime/core/lists.js";
import { listed, plural, printable, printableLines } from "../../runtime/core/text.js";
import { ToolpinError } from "../../runtime/core/toolpin-error.js";
import { locateProblems } from "../support/locate.js";
import { ProblemsError, type Problem } from "../support/problem.js";

/** What a command has to say, for people and for `--json`. */
export type Report = { exitCode: 0 | 1 | 2; text: string; json: object };

export type CommonOptions = { json?: boolean };

export function newCommand(name: string, description: string): Command {
  return new Command(name).description(description).option("--json", "print the result as JSON");
}

/** Runs a command's work, prints its report or its problems, and sets the exit code. */
export async function report(options: CommonOptions, work: () => Promise<Report>): Promise<void> {
  let outcome: Report;
  let stream: NodeJS.WriteStream = process.stdout;
  try {
    outcome = await work().finally(() => drawProgress(""));
  } catch (error) {
    outcome = await failureReport(error);
    stream = process.stderr;
  }
  // Names come from files and from callers, so they must not be able to drive the terminal.
  if (options.json === true)
    process.stdout.write(`${printableLines(JSON.stringify(outcome.json, null, 2))}\n`);
  else if (outcome.text !== "") stream.write(`${printableLines(outcome.text)}\n`);
  process.exitCode = outcome.exitCode;
}

const EDITED = "published-edited";
const REDRAW_MS = 100;
let drawnAt = performance.now();

/** One line on stderr, if that is a terminal. It rewrites itself, and `report` clears it. */
export function showProgress(text: string): void {
  if (performance.now() - drawnAt < REDRAW_MS) return;
  drawnAt = performance.now();
  drawProgress(text);
}

function drawProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\u001b[K${printable(text)}`);
}

/** Problems with their lines found, as a report: 2 if any input was unreadable, else 1. */
export async function problemsReport(found: Problem[]): Promise<Report> {
  const problems = await locateProblems(process.cwd(), found);
  return {
    exitCode: problems.some(({ unreadable }) => unreadable) ? 2 : 1,
    text: [...formatProblems(found, problems), `${plural(problems.length, "problem")}.`].join(
      "\n\n",
    ),
    json: { ok: false, problems: problems.map(problemJson) },
  };
}

/** An edit of a shared schema is one problem in each version of each tool, but is told as one. */
function formatProblems(found: Problem[], problems: Problem[]): string[] {
  // As found, each is in its tool's file. As located, it may be in the shared one.
  const edits = found.flatMap((problem, index) =>
    problem.code === EDITED ? [{ ...problem, located: problems[index] }] : [],
  );
  const byFile = groupBy(edits, ({ file }) => file);
  if (byFile.size < 2) return problems.map(formatProblem);
  const lines = [...byFile].map(([file, ofTool]) => {
    const versions = listed(
      ofTool.map(({ at }) => `v${at?.[1]}`),
      3,
    );
    const paths = new Set(ofTool.map(({ at = [] }) => at.slice(2).join(".")));
    const { file: source, line } = ofTool[0]?.located ?? {};
    const place = [source, line].filter((part) => part !== undefined).join(":");
    return printable(
      `  ${place}: ${posix.basename(posix.dirname(file))} ${versions}, at ${listed([...paths], 2)}`,
    );
  });
  const summary = [
    `${EDITED}: what the model sees has changed in published versions of ${byFile.size} tools:`,
    ...lines,
    "  Run toolpin bump to move the edits into new versions, or undo them.",
  ];
  return [summary.join("\n"), ...problems.filter(({ code }) => code !== EDITED).map(formatProblem)];
}

async function failureReport(error: unknown): Promise<Report> {
  if (error instanceof ProblemsError) return problemsReport(error.problems);
  const fromSystem = error instanceof Error && "syscall" in error;
  if (!(error instanceof ToolpinError) && !fromSystem) throw error;
  const code = error instanceof ToolpinError ? error.code.replaceAll("_", "-") : "system-error";
  const { message } = error;
  return { exitCode: 2, text: message, json: { ok: false, problems: [{ code, message }] } };
}

export function formatProblem({ file, line, column, code, message, remedy }: Problem): string {
  const place = [file, line, column].filter((part) => part !== undefined).join(":");
  const body = `${message}${message.includes("\n") ? "\n" : " "}${remedy}`;
  return `${printable(place)}: ${code}\n${body.replace(/^(?=.)/gm, "  ")}`;
}

export function problemJson({ code, file, line, column, message, remedy }: Problem): object {
  return { code, file, line, column, message, remedy };
}
