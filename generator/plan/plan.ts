import type { Catalog, VersionId } from "../../runtime/core/catalog.js";
import {
  describeUnsupported,
  findUnsupported,
  type ShownTool,
} from "../../runtime/providers/index.js";
import { defaultVersion, parseRouting } from "../../runtime/routing/index.js";
import type { StepAdapter } from "../adapters/step-adapter.js";
import type { NameChange } from "../analysis/diff/listed-name.js";
import type { StepComparison } from "../analysis/diff/step.js";
import { catalogPath, emitProjectFiles } from "../emit/catalog.js";
import { CONFIG_FILE } from "../load/config.js";
import { AGENTS_FILE } from "../load/folders.js";
import { loadModules } from "../load/modules.js";
import { asInSource } from "../load/source-problems.js";
import type { Project, Tool } from "../project/model.js";
import { placeOf, shownTool } from "../project/shown.js";
import { routedTool } from "../project/steps.js";
import type { Files } from "../support/files.js";
import { ProblemsError, type Findings, type Problem } from "../support/problem.js";

export type StepPlan = StepComparison & {
  from: VersionId;
  to: VersionId;
  /** `publish` has not recorded the step yet. */
  isDraft: boolean;
  adapter: StepAdapter;
  nameChange?: NameChange;
  /** Arguments of a draft that keep their name and change their meaning, which `tsc` cannot see. */
  convertedInPlace: string[];
};

/** Plain JSON, so that it can be cached. */
export type ToolPlan = Findings & {
  name: string;
  generated: [file: string, text: string][];
  stubs: [file: string, text: string][];
  /** For each version, oldest first. */
  majors: number[];
  steps: StepPlan[];
  orphans: string[];
  /** Its findings come from running adapters that read more than the cache's key covers. */
  isUncacheable?: boolean;
};

export type PlannedOutput = {
  generated: Files;
  /** Adapter stubs to create or refresh. */
  stubs: Files;
  tools: ToolPlan[];
};

/** Everything that gen would write, in memory. With `problems`, none of it may be written. */
export type Plan = Findings & PlannedOutput;

export type Progress = { onProgress?: (done: number, total: number) => void };

export type PlanOptions = Progress & {
  /** An earlier plan for the tool, if nothing that it was made from has changed. */
  reuse?: (tool: Tool) => ToolPlan | undefined;
};

export async function planProject(
  project: Project,
  { reuse, onProgress }: PlanOptions = {},
): Promise<Plan> {
  const reused = project.tools.map((tool) => reuse?.(tool));
  const unplanned = project.tools.filter((_, index) => reused[index] === undefined);
  let done = reused.length - unplanned.length;
  const onPlanned = (): void => onProgress?.((done += 1), reused.length);
  // Imported late: when every plan is reused, ajv and the emitters are never loaded.
  const planned =
    unplanned.length === 0
      ? undefined
      : await (await import("./plan-tools.js")).planTools(project, unplanned, { onPlanned });
  const fresh = unplanned.flatMap((tool) => planned?.get(tool) ?? []);
  const tools = project.tools.flatMap((tool, index) => reused[index] ?? planned?.get(tool) ?? []);
  const output: PlannedOutput = {
    generated: new Map([
      ...emitProjectFiles(project),
      ...tools.flatMap(({ generated }) => generated),
    ]),
    stubs: new Map(tools.flatMap(({ stubs }) => stubs)),
    tools,
  };
  // This runs the planned output, so it comes after every tool. The cache keeps what it finds.
  if (project.config.scheme === "stable" && fresh.length > 0)
    await (await import("./untagged-calls.js")).addUntaggedFindings(project, output, fresh);
  return {
    ...output,
    ...asInSource(project, {
      problems: [
        ...tools.flatMap(({ problems }) => problems),
        ...findProviderProblems(project, tools),
      ],
      warnings: tools.flatMap(({ warnings }) => warnings),
    }),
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

type Pins = [tool: string, version: number | undefined][];

/** One bad tool fails a provider's whole request, so gen tries the lists that runs will send. */
function findProviderProblems(project: Project, plans: ToolPlan[]): Problem[] {
  const { config, agents } = project;
  const tools = new Map(
    project.tools.map((tool, index) => [tool.name, { tool, majors: plans[index]?.majors }]),
  );
  const problems = new Map<string, Problem>();
  // `tag-key-taken` already reports an argument with the tag's key, and gives the right remedy.
  const withTakenKey = new Set(
    plans.flatMap((plan) =>
      plan.problems.flatMap(({ code, file }) => (code === "tag-key-taken" ? [file] : [])),
    ),
  );

  /** `list` is where a fault of the list as a whole is reported; without it there is no such list. */
  function tryList(pins: Pins, list?: Pick<Problem, "file" | "at"> & { label: string }): void {
    const shown = pins.flatMap(([name, number]): ShownTool[] => {
      const found = tools.get(name);
      if (found?.tool.removed !== undefined) return [];
      const version = found?.tool.versions.find((candidate) => candidate.number === number);
      return found && version ? [shownTool(config.scheme, found.tool, version, found.majors)] : [];
    });
    if (shown.length === 0) return;
    for (const fault of findUnsupported(config.format, shown, config)) {
      const owner = fault.tool === undefined ? undefined : tools.get(fault.tool)?.tool;
      if (owner && withTakenKey.has(owner.file) && fault.path === owner.tagKey) continue;
      const described = describeUnsupported({ ...fault, remedy: "" }).trimEnd();
      const place = owner === undefined ? list : { file: owner.file, at: placeOf(fault) };
      if (place === undefined) continue;
      const message = owner === undefined ? `${list?.label}: ${fault.message}` : described;
      problems.set(message, {
        code: "unsupported-schema",
        file: place.file,
        at: place.at,
        message,
        remedy: fault.remedy,
      });
    }
  }

  // A project with agents need never send all its tools at once; `start` refuses it if it tries.
  const hasAgents = Object.keys(agents).length > 0;
  tryList(
    defaultPins(project),
    hasAgents ? undefined : { file: CONFIG_FILE, at: ["format"], label: "The list of all tools" },
  );
  for (const [agent, pins] of Object.entries(agents)) {
    const file = `${config.definitions}/${AGENTS_FILE}`;
    tryList(Object.entries(pins), {
      file,
      at: [agent],
      label: `The list for the agent ${JSON.stringify(agent)}`,
    });
  }
  return [...problems.values()];
}

/** The default versions before any `sunset_at`, since the clock must not change what gen says. */
function defaultPins({ tools, routing }: Project): Pins {
  const { table } = parseRouting(routing);
  return tools
    .filter(({ replacedBy, removed }) => replacedBy === undefined && removed === undefined)
    .map((tool) => [tool.name, defaultVersion(table, routedTool(tool), 0)]);
}
