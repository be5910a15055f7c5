import { Option, type Command } from "commander";
import { printable } from "../../../runtime/core/text.js";
import { code } from "../../analysis/diff/markdown.js";
import {
  diffDrafts,
  diffLists,
  readListPair,
  readServer,
  type ServerList,
  type ToolDiff,
} from "../../commands/diff/diff.js";
import { diffJson, diffMarkdown, diffText } from "../../commands/diff/report.js";
import type { ServerAddress } from "../../commands/import/server.js";
import { inputError, ProblemsError, type Problem } from "../../support/problem.js";
import { sourcesOf, withServerOptions, type ListSource } from "../list-sources.js";
import { newCommand, report, type CommonOptions, type Report } from "../report.js";

type Options = CommonOptions & { format: "text" | "markdown" | "json"; timeout: number };

export const command: Command = withServerOptions(
  newCommand(
    "diff",
    "classify the changes between tool lists, from the project to a server, or in its drafts",
  ),
)
  .argument("[file...]", "tool lists as JSON; files and servers are given oldest first")
  .addOption(
    new Option("--format <format>", "how to print the result")
      .choices(["text", "markdown", "json"])
      .default("text"),
  )
  .action((_files: string[], options: Options) => {
    const sources = sourcesOf(command);
    const [first] = sources;
    return report({ json: options.json === true || options.format === "json" }, async () => {
      if (first === undefined) return reportOn(await compareDrafts(), options);
      if (sources.length > 1) return compareLists(sources, options);
      if (typeof first !== "string") return compareServer(first, options);
      const message = "There is nothing to compare this tool list with.";
      const remedy = "Give two files, the older first, or none to compare the project's drafts.";
      throw inputError({ code: "missing-argument", file: first, message, remedy });
    });
  });

function reportOn(diffs: ToolDiff[], { format }: Options): Report {
  return {
    exitCode: diffs.some(({ impact }) => impact === "breaking") ? 1 : 0,
    text: format === "markdown" ? diffMarkdown(diffs) : diffText(diffs),
    json: diffJson(diffs),
  };
}

/** Each list with the next. */
async function compareLists(sources: ListSource[], options: Options): Promise<Report> {
  const root = process.cwd();
  const steps: (Report & { from: string; to: string })[] = [];
  let older: string | ServerList | undefined;
  for (const source of sources) {
    const newer =
      typeof source === "string" ? source : await readServer(root, source, options.timeout);
    if (older !== undefined) {
      const diffs = diffLists(...readListPair(root, older, newer));
      steps.push({ ...reportOn(diffs, options), from: labelOf(older), to: labelOf(newer) });
    }
    older = newer;
  }
  if (steps[0] !== undefined && steps.length === 1) return steps[0];
  // Two servers may have one label, so the lists are numbered too.
  const [mark, quote] = options.format === "markdown" ? ["# ", code] : ["", printable];
  const sections = steps.map(
    ({ from, to, text }, index) =>
      `${mark}From list ${index + 1} (${quote(from)}) to list ${index + 2} (${quote(to)})\n\n${text}`,
  );
  return {
    exitCode: steps.some(({ exitCode }) => exitCode === 1) ? 1 : 0,
    text: sections.join("\n\n"),
    json: { steps: steps.map(({ from, to, json }) => ({ from, to, ...json })) },
  };
}

function labelOf(list: string | ServerList): string {
  return typeof list === "string" ? list : list.file;
}

async function compareServer(
  address: ServerAddress,
  { format, timeout }: Options,
): Promise<Report> {
  const { judgeServer, verdictsMarkdown, verdictsText } =
    await import("../../commands/diff/server.js");
  const tools = await judgeServer(process.cwd(), address, timeout).catch((error: unknown) => {
    throw error instanceof ProblemsError ? asUnreadable(error.problems) : error;
  });
  return {
    exitCode: tools.some(({ verdict }) => verdict === "refused") ? 1 : 0,
    text: format === "markdown" ? verdictsMarkdown(tools) : verdictsText(tools),
    json: { tools },
  };
}

/** These exit with 2, since 1 must mean a break. */
function asUnreadable(problems: readonly Problem[]): ProblemsError {
  return new ProblemsError(problems.map((problem) => ({ ...problem, unreadable: true })));
}

async function compareDrafts(): Promise<ToolDiff[]> {
  // Comparing two files needs none of what loads a project.
  const { loadProject } = await import("../../load/project.js");
  const { project, problems } = await loadProject(process.cwd());
  // An edit to a published version is something to classify.
  const blocking = problems.filter(({ code }) => code !== "published-edited");
  if (blocking.length > 0) throw asUnreadable(blocking);
  if (project.tools.length === 0) {
    const message = "There are no tools here to compare.";
    const remedy = "Run this in a toolpin project, or give two tool lists, the older first.";
    throw inputError({ code: "no-tools", file: project.config.definitions, message, remedy });
  }
  return diffDrafts(project);
}
