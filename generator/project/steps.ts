import type { VersionId } from "../../runtime/core/catalog.js";
import type { Project, Step, Tool, Version } from "./model.js";

export function findTool(project: Project, name: string): Tool | undefined {
  return project.tools.find((tool) => tool.name === name);
}

export function findVersion(project: Project, id: VersionId): Version | undefined {
  return findTool(project, id.tool)?.versions.find(({ number }) => number === id.version);
}

/** The step between two versions of one tool. */
export function stepBetween(tool: Tool, from: Version, to: Version): Step {
  const custom = to.customAdapter || to.declaredImpact === "breaking";
  return { tool, from, to, changes: to.changes, custom, at: ["versions", to.number] };
}

/** A tool's own steps, oldest first, ending with the one into its replacement. */
export function stepsOf(project: Project, tool: Tool): Step[] {
  return tool.versions.flatMap((from, index): Step[] => {
    const next = tool.versions[index + 1];
    if (next !== undefined) return [stepBetween(tool, from, next)];
    const { replacedBy } = tool;
    const to = replacedBy && findVersion(project, replacedBy);
    if (replacedBy === undefined || to === undefined) return [];
    const { changes, customAdapter: custom } = replacedBy;
    return [{ tool, from, to, changes, custom, at: ["replacedBy"] }];
  });
}

/** Every step from a version up to its handler, through any replacements. */
export function chainFrom(project: Project, start: Version): Step[] {
  const tool = findTool(project, start.tool);
  if (tool === undefined) return [];
  const steps = stepsOf(project, tool).filter(({ from }) => from.number >= start.number);
  const end = steps.at(-1)?.to;
  return end === undefined || end.tool === tool.name
    ? steps
    : [...steps, ...chainFrom(project, end)];
}
