import { loadProject } from "../load/project.js";
import type { Project } from "../project/model.js";
import { findHoles } from "../project/published-file.js";
import { inputError, type Problem } from "../support/problem.js";
import { planProject, type Plan, type PlanOptions } from "./plan.js";
import { loadEntries, type Entries } from "./run-fixtures.js";

/** Where publish and check both start: the project loaded, planned and ready to run. */
type PlannedProject = {
  project: Project;
  plan: Plan;
  entries: Entries;
  problems: Problem[];
  /** Whether gen could write the plan. If not, it may lack a tool. */
  complete: boolean;
};

/** Goes on past broken tools, and writes nothing. */
export async function loadAndPlan(root: string, options: PlanOptions): Promise<PlannedProject> {
  const { project, problems } = await loadProject(root);
  const plan = await planProject(project, options);
  const complete = problems.length + plan.problems.length === 0;
  if (complete && project.tools.length === 0) {
    throw inputError({
      code: "no-definitions",
      file: project.config.definitions,
      message: "There are no tools here.",
      remedy: "Run the command in the project's root, or start with toolpin init.",
    });
  }
  const { entries, problems: unloaded } = await loadEntries(project, plan);
  const holes = project.tools.flatMap((tool) => findHoles(project, tool));
  return {
    project,
    plan,
    entries,
    complete,
    problems: [...problems, ...plan.problems, ...unloaded, ...holes],
  };
}
