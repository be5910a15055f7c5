import { Option } from "commander";
import { diffDrafts, diffLists, readListPair, type ToolDiff } from "../../commands/diff/diff.js";
import { diffJson, diffMarkdown, diffText } from "../../commands/diff/report.js";
import { inputError, ProblemsError } from "../../support/problem.js";
import { newCommand, report, type CommonOptions } from "../report.js";

type Options = CommonOptions & { format: "text" | "markdown" | "json" };

export const command = newCommand(
  "diff",
  "classify the changes between two tool lists, or the project's drafts",
)
  .argument("[old]", "the older tool list, as JSON")
  .argument("[new]", "the newer tool list")
  .addOption(
    new Option("--format <format>", "how to print the result")
      .choices(["text", "markdown", "json"])
      .default("text"),
  )
  .action((older: string | undefined, newer: string | undefined, { json, format }: Options) =>
    report({ json: json === true || format === "json" }, async () => {
      const diffs = older === undefined ? await compareDrafts() : compareFiles(older, newer);
      return {
        exitCode: diffs.some(({ impact }) => impact === "breaking") ? 1 : 0,
        text: format === "markdown" ? diffMarkdown(diffs) : diffText(diffs),
        json: diffJson(diffs),
      };
    }),
  );

function compareFiles(older: string, newer: string | undefined): ToolDiff[] {
  if (newer === undefined) {
    const message = "There is nothing to compare this tool list with.";
    const remedy = "Give two files, the older first, or none to compare the project's drafts.";
    throw inputError({ code: "missing-argument", file: older, message, remedy });
  }
  return diffLists(...readListPair(process.cwd(), older, newer));
}

async function compareDrafts(): Promise<ToolDiff[]> {
  // Comparing two files needs none of what loads a project.
  const { loadProject } = await import("../../load/project.js");
  const { project, problems } = await loadProject(process.cwd());
  // An edit to a published version is something to classify. Exit code 1 must mean "breaking".
  const blocking = problems.filter(({ code }) => code !== "published-edited");
  if (blocking.length > 0)
    throw new ProblemsError(blocking.map((problem) => ({ ...problem, unreadable: true })));
  if (project.tools.length === 0) {
    const message = "There are no tools here to compare.";
    const remedy = "Run this in a toolpin project, or give two tool lists, the older first.";
    throw inputError({ code: "no-tools", file: project.config.definitions, message, remedy });
  }
  return diffDrafts(project);
}
