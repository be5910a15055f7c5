// The checks of the working tree: stale output, drafts, fixtures, pins and prompts.
import { firstFew } from "../../../runtime/core/text.js";
import {
  defaultVersion,
  effectiveRow,
  parseRouting,
  type EffectiveRow,
} from "../../../runtime/routing/index.js";
import { AGENTS_FILE } from "../../load/folders.js";
import { findDrift } from "../../plan/drift.js";
import type { Plan, Progress } from "../../plan/plan.js";
import { loadAndPlan } from "../../plan/planned-project.js";
import { findFixtureProblems } from "../../plan/run-fixtures.js";
import type { Project, Tool } from "../../project/model.js";
import { generatedPath } from "../../project/names.js";
import { findTool, needsRecording, routedTool, stepsOf } from "../../project/steps.js";
import { readText } from "../../support/files.js";
import { collecting, type Findings, type Problem } from "../../support/problem.js";
import { checkAgainst } from "./against.js";
import { checkDeclarations } from "./declarations.js";
import { findUntraceableNames, isLeftOutOfGit } from "./ignored-output.js";
import { findPromptProblems } from "./prompts/index.js";

export type CheckOptions = Progress & { against?: string; allowDrafts?: boolean };

/** The findings, and how many tools and versions were checked. */
export type Verdict = Findings & { tools: number; versions: number };

/** Everything that should stop a merge, in one run. It writes nothing. */
export async function check(root: string, options: CheckOptions = {}): Promise<Verdict> {
  const { against, allowDrafts = false, onProgress } = options;
  const { project, plan, entries, complete, ...loaded } = await loadAndPlan(root, { onProgress });
  const { tools } = project;

  const gitProblems: Problem[] = [];
  const history =
    against === undefined
      ? undefined
      : collecting(gitProblems, () => checkAgainst(project, plan, against));
  const declared = checkDeclarations(project, plan);
  const problems = [
    ...loaded.problems,
    ...gitProblems,
    ...(history?.problems ?? []),
    ...declared.problems,
    ...findUntraceableNames(project),
    ...findOutputProblems(project, plan, complete),
    ...(allowDrafts ? [] : tools.flatMap((tool) => findDrafts(project, tool))),
    ...findFixtureProblems(project, plan, entries, tools),
    ...findClosedPins(project, Date.now()),
    ...findPromptProblems(project, plan, Date.now()),
  ];
  return {
    problems: uniqueProblems(problems),
    warnings: [...plan.warnings, ...declared.warnings, ...(history?.warnings ?? [])],
    tools: tools.length,
    versions: tools.reduce((count, tool) => count + tool.versions.length, 0),
  };
}

/** What `toolpin publish` has still to freeze. */
function findDrafts(project: Project, tool: Tool): Problem[] {
  const { name, file } = tool;
  const remedy = `Run toolpin publish ${name} once it is final, or check with --allow-drafts.`;
  const drafts = tool.versions
    .filter(({ published }) => published === undefined)
    .map(({ number }) => ({
      code: "draft",
      file,
      at: ["versions", number],
      message: `${name}@${number} is a draft: it would be served, yet can still be edited.`,
      remedy,
    }));
  const unrecorded = stepsOf(project, tool)
    .filter(needsRecording)
    .map(({ from, to, at }) => ({
      code: "step-unrecorded",
      file,
      at,
      message: `The step from ${name}@${from.number} to ${to.tool}@${to.number} has fixtures with no recorded result yet.`,
      remedy,
    }));
  return [...drafts, ...unrecorded];
}

/** Two stages that read one broken file both report it. */
function uniqueProblems(problems: Problem[]): Problem[] {
  const keyOf = ({ code, file, line, column, at, message }: Problem): string =>
    JSON.stringify([code, file, line, column, at, message]);
  return [...new Map(problems.map((problem) => [keyOf(problem), problem])).values()];
}

const REMEDY = "Run toolpin gen, and commit the result.";

/** Past this many files of one kind, one problem stands for them all. */
const MOST_LISTED = 10;

const DRIFT = {
  stale: { code: "output-stale", state: "not what the definitions now give" },
  missing: { code: "output-missing", state: "missing" },
  leftover: { code: "output-leftover", state: "left over from a version or a tool that is gone" },
};

const STUB = {
  missing: {
    code: "stub-missing",
    message: "This step needs an adapter, and has none.",
    remedy: "Run toolpin gen, and finish the stub that it writes.",
  },
  stale: {
    code: "stub-stale",
    message: "This stub was written for other schemas.",
    remedy: REMEDY,
  },
};

/**
 * With `complete` false the plan lacks a broken tool, so only the folders of the others can be
 * judged: the files that all tools share would look stale, and the broken tool's left over.
 */
function findOutputProblems(project: Project, plan: Plan, complete: boolean): Problem[] {
  const { config } = project;
  const drift = findDrift(config, plan);
  // Every other check runs on the plan, so a clone without the folder is held to just as much.
  if (drift.missing.length > 0 && isLeftOutOfGit(config, [...plan.generated.keys()]))
    drift.missing = [];
  const folders = project.tools.map((tool) => `${generatedPath(config, tool)}/`);
  const canJudge = (file: string): boolean =>
    complete || folders.some((folder) => file.startsWith(folder));
  const generated = (["stale", "missing", "leftover"] as const).flatMap((kind): Problem[] => {
    const { code, state } = DRIFT[kind];
    const files = drift[kind].filter(canJudge);
    const problem = { code, remedy: REMEDY };
    if (files.length <= MOST_LISTED)
      return files.map((file) => ({ ...problem, file, message: `The file is ${state}.` }));
    const lines = [`${files.length} files are ${state}:`, ...firstFew(files, MOST_LISTED)];
    return [{ ...problem, file: config.generated, message: lines.join("\n  ") }];
  });
  const stubs = [...plan.stubs.keys()].map((file) => ({
    file,
    ...STUB[readText(config.root, file) === undefined ? "missing" : "stale"],
  }));
  return [...generated, ...stubs];
}

/** Pins that routing.json closes, or is closing. The loader reports those to versions that are gone. */
function findClosedPins(project: Project, now: number): Problem[] {
  const { table } = parseRouting(project.routing);
  const file = `${project.config.definitions}/${AGENTS_FILE}`;
  return Object.entries(project.agents).flatMap(([agent, pins]) =>
    Object.entries(pins).flatMap(([name, version]): Problem[] => {
      const tool = findTool(project, name);
      if (!tool?.versions.some(({ number }) => number === version)) return [];
      const routed = routedTool(tool);
      const row = effectiveRow(table, routed, version, now);
      const state = describeClosed(row);
      if (state === undefined) return [];
      const open = defaultVersion(table, routed, now);
      const successor =
        tool.replacedBy ?? (open === undefined ? undefined : { tool: name, version: open });
      return [
        {
          code:
            row.status === "retired" && row.killed !== "permanent" ? "pin-retired" : "pin-refused",
          file,
          at: [agent, name],
          message: `The agent ${JSON.stringify(agent)} pins ${name}@${version}, which routing.json ${state}.`,
          remedy: successor
            ? `Move the agent to ${successor.tool}@${successor.version}.`
            : "Remove the pin, or change the row.",
        },
      ];
    }),
  );
}

/** A temporary kill is an incident, and must not block the deploy that ends it. */
function describeClosed({ status, killed, sunset_at }: EffectiveRow): string | undefined {
  if (killed === "permanent") return "has killed for good";
  if (status === "active" || status === "deprecated") return undefined;
  const deadline = status === "rejecting" && sunset_at ? ` (sunset_at ${sunset_at})` : "";
  return `has as ${status}${deadline}`;
}
