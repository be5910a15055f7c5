import type { PlanOptions } from "../../plan/plan.js";
import { loadAndPlan } from "../../plan/planned-project.js";
import { findFixtureProblems } from "../../plan/run-fixtures.js";
import { collecting, type Problem } from "../../support/problem.js";
import { checkAgainst } from "./against.js";
import { findDrafts } from "./drafts.js";
import { uniqueProblems, type Findings } from "./findings.js";
import { findOutputProblems } from "./output.js";
import { findClosedPins } from "./pins.js";

export type CheckOptions = { against?: string; allowDrafts?: boolean } & Pick<
  PlanOptions,
  "onProgress"
>;

/** With how much was checked. */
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
