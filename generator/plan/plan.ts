import type { Catalog, VersionId } from "../../runtime/core/catalog.js";
import type { StepAdapter } from "../adapters/step-adapter.js";
import type { StepComparison } from "../analysis/diff/step.js";
import { catalogPath, emitProjectFiles } from "../emit/catalog.js";
import { loadModules } from "../load/modules.js";
import type { Project, Tool } from "../project/model.js";
import type { Files } from "../support/files.js";
import { ProblemsError, type Problem } from "../support/problem.js";
import { findProviderProblems } from "./provider-check.js";

export type StepPlan = StepComparison & { from: VersionId; to: VersionId; adapter: StepAdapter };

/** Plain JSON, so that it can be cached. */
export type ToolPlan = {
  name: string;
  generated: [file: string, text: string][];
  stubs: [file: string, text: string][];
  /** For each version, oldest first. */
  majors: number[];
  steps: StepPlan[];
  orphans: string[];
  problems: Problem[];
  warnings: Problem[];
};

/** Everything that gen would write, in memory. With `problems`, none of it may be written. */
export type Plan = {
  generated: Files;
  /** Adapter stubs to create or refresh. */
  stubs: Files;
  tools: ToolPlan[];
  problems: Problem[];
  warnings: Problem[];
};

export type PlanOptions = {
  /** An earlier plan for the tool, if nothing that it was made from has changed. */
  reuse?: (tool: Tool) => ToolPlan | undefined;
  onProgress?: (done: number, total: number) => void;
};

export async function planProject(
  project: Project,
  { reuse, onProgress }: PlanOptions = {},
): Promise<Plan> {
  const tools: ToolPlan[] = [];
  for (const tool of project.tools) {
    // Imported late: when every plan is reused, ajv and the emitters are never loaded.
    tools.push(reuse?.(tool) ?? (await (await import("./plan-tool.js")).planTool(project, tool)));
    onProgress?.(tools.length, project.tools.length);
  }
  return {
    generated: new Map([
      ...emitProjectFiles(project),
      ...tools.flatMap(({ generated }) => generated),
    ]),
    stubs: new Map(tools.flatMap(({ stubs }) => stubs)),
    tools,
    problems: [
      ...tools.flatMap(({ problems }) => problems),
      ...findProviderProblems(project, tools),
    ],
    warnings: tools.flatMap(({ warnings }) => warnings),
  };
}

/** Runs the planned output with the user's adapters, whatever state generated/ is in on disk. */
export async function loadCatalog({ config }: Project, plan: Plan): Promise<Catalog> {
  const file = catalogPath(config);
  const planned = new Map([...plan.generated, ...plan.stubs]);
  const { modules, problems } = await loadModules<{ catalog: Catalog }>(
    config.root,
    [file],
    planned,
  );
  const catalog = modules.get(file)?.catalog;
  if (catalog === undefined) throw new ProblemsError(problems);
  return catalog;
}
