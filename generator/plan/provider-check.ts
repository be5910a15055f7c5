// One bad tool fails a provider's whole request, so gen tries the lists that runs will send.
import {
  describeUnsupported,
  findUnsupported,
  type ShownTool,
} from "../../runtime/providers/index.js";
import { defaultVersion, parseRouting } from "../../runtime/routing/index.js";
import { CONFIG_FILE } from "../load/config.js";
import { AGENTS_FILE } from "../load/folders.js";
import type { Project } from "../project/model.js";
import { placeOf, shownTool } from "../project/shown.js";
import { routedTool } from "../project/steps.js";
import type { Problem } from "../support/problem.js";
import type { ToolPlan } from "./plan.js";

type Pins = [tool: string, version: number | undefined][];

export function findProviderProblems(project: Project, plans: ToolPlan[]): Problem[] {
  const { config, agents } = project;
  const tools = new Map(
    project.tools.map((tool, index) => [tool.name, { tool, majors: plans[index]?.majors }]),
  );
  const problems = new Map<string, Problem>();

  /** `list` is where a fault of the list as a whole is reported; without it there is no such list. */
  function tryList(pins: Pins, list?: Pick<Problem, "file" | "at"> & { label: string }): void {
    const shown = pins.flatMap(([name, number]): ShownTool[] => {
      const found = tools.get(name);
      const version = found?.tool.versions.find((candidate) => candidate.number === number);
      return found && version ? [shownTool(config.scheme, found.tool, version, found.majors)] : [];
    });
    if (shown.length === 0) return;
    for (const fault of findUnsupported(config.format, shown, config)) {
      const owner = fault.tool === undefined ? undefined : tools.get(fault.tool)?.tool;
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
    .filter(({ replacedBy }) => replacedBy === undefined)
    .map((tool) => [tool.name, defaultVersion(table, routedTool(tool), 0)]);
}
