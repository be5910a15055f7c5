import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import type { Command } from "commander";
import { plural, printable } from "../../../runtime/core/text.js";
import { check, type CheckOptions, type Verdict } from "../../commands/check/check.js";
import { repositoryPrefix } from "../../commands/check/git.js";
import { locateProblems } from "../../support/locate.js";
import type { Problem } from "../../support/problem.js";
import {
  formatProblem,
  newCommand,
  problemJson,
  problemsReport,
  report,
  showProgress,
  type CommonOptions,
  type Report,
} from "../report.js";

type Options = CommonOptions & CheckOptions;

export const command: Command = newCommand(
  "check",
  "the CI gate: report all that is stale, unfinished or broken",
)
  .option(
    "--against <git-ref>",
    "also compare published history with a branch, such as origin/main",
  )
  .option("--allow-drafts", "let versions that are not yet published pass")
  .action((options: Options) => report(options, () => runCheck(process.cwd(), options)));

async function runCheck(root: string, options: Options): Promise<Report> {
  const onProgress = (done: number, total: number): void =>
    showProgress(`Checking tool ${done} of ${total}`);
  const verdict = await check(root, { ...options, onProgress });
  const problems = await locateProblems(root, verdict.problems);
  const warnings = await locateProblems(root, verdict.warnings);
  const outcome = problems.length > 0 ? await problemsReport(problems) : passed(verdict);
  const json = { ...outcome.json, warnings: warnings.map(problemJson) };
  const text = [
    ...warnings.map((warning) => `warning: ${formatProblem(warning)}`),
    outcome.text,
  ].join("\n\n");
  if (process.env.GITHUB_ACTIONS !== "true" || problems.length + warnings.length === 0) {
    return { ...outcome, text, json };
  }

  const prefix = repositoryPrefix(root);
  const annotations = [
    ...problems.map((problem) => annotation("error", problem, prefix)),
    ...warnings.map((warning) => annotation("warning", warning, prefix)),
  ];
  // The runner reads both streams, and stdout must stay JSON.
  (options.json ? process.stderr : process.stdout).write(
    `${annotations.map(printable).join("\n")}\n`,
  );
  return { ...outcome, text: withoutCommands(text), json };
}

function passed({ tools, versions }: Verdict): Report {
  const text = `Checked ${plural(versions, "version")} of ${plural(tools, "tool")}: no problems.`;
  return { exitCode: 0, text, json: { ok: true, problems: [] } };
}

/**
 * A GitHub Actions workflow command, which puts a problem on its line in a pull request. `prefix`
 * leads from the repository's root to the project's.
 */
export function annotation(level: "error" | "warning", problem: Problem, prefix: string): string {
  const { file, line, column, code, message, remedy } = problem;
  const place = file === "." ? {} : { file: posix.join(prefix, file), line, col: column };
  const properties = Object.entries({ ...place, title: `toolpin ${code}` })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`);
  const body = `${message}\n${remedy}`.replace(/[%\r\n]/g, encodeURIComponent);
  return `::${level} ${properties.join(",")}::${body}`;
}

/** A report quotes descriptions, and the runner must not take a line of one for a command. */
function withoutCommands(text: string): string {
  const token = randomUUID();
  return `::stop-commands::${token}\n${text}\n::${token}::`;
}
