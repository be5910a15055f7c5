// Runs a project's fixtures in this process, on the planned output and the user's adapters.
import type { ToolEntry } from "../../runtime/core/catalog.js";
import { FixtureRunner, type Fault } from "../../runtime/operations/fixtures/index.js";
import type { StepAdapter } from "../adapters/step-adapter.js";
import { buildSuite } from "../emit/fixtures/suite.js";
import { loadModules, type ImportGraph } from "../load/modules.js";
import type { Project, Step, Tool } from "../project/model.js";
import { generatedPath } from "../project/names.js";
import { savedCallsPath } from "../project/saved-calls.js";
import { findTool, stepsOf, toolsReached } from "../project/steps.js";
import { readText } from "../support/files.js";
import type { Problem } from "../support/problem.js";
import type { Plan, PlannedOutput } from "./plan.js";

export type AdaptedStep = { step: Step; adapter: StepAdapter };

/** By name. Each is loaded alone, so that one broken adapter does not hide another's faults. */
export type Entries = Map<string, ToolEntry>;

export async function loadEntries(
  { config, tools }: Project,
  plan: PlannedOutput,
): Promise<{ entries: Entries; problems: Problem[]; graph: ImportGraph }> {
  const files = tools
    .map((tool) => generatedPath(config, tool, "index.ts"))
    .filter((file) => plan.generated.has(file));
  const planned = new Map([...plan.generated, ...plan.stubs]);
  const { modules, problems, graph } = await loadModules<{ tool: ToolEntry }>(
    config.root,
    files,
    planned,
  );
  return {
    entries: new Map([...modules.values()].map(({ tool }) => [tool.name, tool])),
    problems,
    graph,
  };
}

export function adaptedSteps(project: Project, plan: PlannedOutput, tools: Tool[]): AdaptedStep[] {
  const planned = new Map(plan.tools.map(({ name, steps }) => [name, steps]));
  return tools.flatMap((tool) =>
    stepsOf(project, tool).flatMap((step, index) => {
      const adapter = planned.get(tool.name)?.[index]?.adapter;
      return adapter === undefined ? [] : [{ step, adapter }];
    }),
  );
}

/** `undefined` if a tool on the step's chain did not load. */
export function runnerFor(
  project: Project,
  entries: Entries,
  { step, adapter }: AdaptedStep,
): FixtureRunner | undefined {
  const names = new Set(toolsReached(project, step.from.tool).map(({ name }) => name));
  const chain = [...names].flatMap((name) => entries.get(name) ?? []);
  const endsWell =
    chain.length === names.size &&
    chain.every(({ replacedBy }) => replacedBy === undefined || names.has(replacedBy.tool));
  return endsWell ? new FixtureRunner(chain, buildSuite(project, step, adapter)) : undefined;
}

/** The open todos and failing fixtures of some tools. Many fixtures with one cause are one problem. */
export function findFixtureProblems(
  project: Project,
  plan: Plan,
  entries: Entries,
  tools: Tool[],
): Problem[] {
  const steps = adaptedSteps(project, plan, tools);
  const todos = steps.flatMap((adapted) => todoProblems(plan, adapted));
  const causes = new Map<string, { first: Problem; count: number }>();
  for (const adapted of steps) {
    const origin = `${adapted.step.from.tool}@${adapted.step.from.number}`;
    for (const { name, run } of runnerFor(project, entries, adapted)?.tests() ?? []) {
      for (const fault of run()) {
        const place = placeOf(project, plan, fault);
        if (fault.code === "adapter-unfinished" && todos.some(({ file }) => file === place.file))
          continue;
        const { code, message, remedy } = fault;
        const key = JSON.stringify([code, place]);
        const first = { code, ...place, message: `${origin}, ${name}: ${message}`, remedy };
        const cause = causes.get(key) ?? { first, count: 0 };
        causes.set(key, { ...cause, count: cause.count + 1 });
      }
    }
  }
  const failures = [...causes.values()].map(({ first, count }) =>
    count === 1
      ? first
      : { ...first, message: `${first.message} (And ${count - 1} more of this kind.)` },
  );
  return [...todos, ...failures];
}

function todoProblems(plan: Plan, { step, adapter }: AdaptedStep): Problem[] {
  const { from, to } = step;
  const finish = "Do what it asks, and remove its todo(...) if the adapter has one.";
  return adapter.todos.map(({ message, line }) => ({
    code: "adapter-unfinished",
    file: adapter.file,
    line,
    message: `The adapter from ${from.tool}@${from.number} to ${to.tool}@${to.number} has a todo: ${message.replace(/\.?$/, ".")}`,
    remedy: plan.stubs.has(adapter.file) ? `Run toolpin gen to write the stub. ${finish}` : finish,
  }));
}

/** The file that the user can change: never one under generated/. */
function placeOf(
  project: Project,
  plan: Plan,
  { code, from }: Fault,
): Pick<Problem, "file" | "at"> {
  const { config } = project;
  const tool = findTool(project, from.tool);
  if (tool === undefined) return { file: config.definitions };
  if (code === "fixture-invalid" || code === "fixtures-missing") {
    const saved = savedCallsPath(config, tool.folder, from.version);
    const isSaved = code === "fixture-invalid" && readText(config.root, saved) !== undefined;
    return isSaved ? { file: saved } : { file: tool.file, at: ["versions", from.version] };
  }
  const blamed = adaptedSteps(project, plan, [tool]).find(
    ({ step }) => step.from.number === from.version,
  );
  return blamed === undefined || blamed.adapter.owner === "generated"
    ? { file: tool.file, at: blamed?.step.at }
    : { file: blamed.adapter.file };
}
