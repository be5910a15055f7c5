import type { Command } from "commander";
import { plural } from "../../../runtime/core/text.js";
import { annotation, withoutCommands } from "../../commands/check/annotations.js";
import { check, type CheckOptions, type Verdict } from "../../commands/check/check.js";
import { repositoryPrefix } from "../../commands/check/git.js";
import { locateProblems } from "../../support/locate.js";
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
  (options.json ? process.stderr : process.stdout).write(`${annotations.join("\n")}\n`);
  return { ...outcome, text: withoutCommands(text), json };
}

function passed({ tools, versions }: Verdict): Report {
  const text = `Checked ${plural(versions, "version")} of ${plural(tools, "tool")}: no problems.`;
  return { exitCode: 0, text, json: { ok: true, problems: [] } };
}
