import type { PlanOptions } from "../../plan/plan.js";
import { loadAndPlan } from "../../plan/planned-project.js";
import { findFixtureProblems } from "../../plan/run-fixtures.js";
import type { Project, Tool } from "../../project/model.js";
import { needsRecording, stepsOf } from "../../project/steps.js";
import { collecting, type Findings, type Problem } from "../../support/problem.js";
import { checkAgainst } from "./against.js";
import { findOutputProblems } from "./output.js";
import { findClosedPins } from "./pins.js";

export type CheckOptions = { against?: string; allowDrafts?: boolean } & Pick<
  PlanOptions,
  "onProgress"
>;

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
      : collecting(gitProblems, () => checkAgainst(project, against));
  const problems = [
    ...loaded.problems,
    ...gitProblems,
    ...(history?.problems ?? []),
    ...findOutputProblems(project, plan, complete),
    ...(allowDrafts ? [] : tools.flatMap((tool) => findDrafts(project, tool))),
    ...findFixtureProblems(project, plan, entries, tools),
    ...findClosedPins(project, Date.now()),
  ];
  return {
    problems: uniqueProblems(problems),
    warnings: [...plan.warnings, ...(history?.warnings ?? [])],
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
  const keyOf = ({ code, file, line, at, message }: Problem): string =>
    JSON.stringify([code, file, line, at, message]);
  return [...new Map(problems.map((problem) => [keyOf(problem), problem])).values()];
}
