import type { VersionId } from "../../runtime/core/catalog.js";
import { own, sameJson } from "../../runtime/core/json.js";
import { nearMiss } from "../../runtime/core/near-miss.js";
import type { RoutedTool } from "../../runtime/routing/index.js";
import { inputError } from "../support/problem.js";
import type { Project, Step, Tool, Version } from "./model.js";
import type { StepRecord } from "./published-file.js";

type Tools = Pick<Project, "tools">;

export function findTool(project: Tools, name: string): Tool | undefined {
  return project.tools.find((tool) => tool.name === name);
}

export function findVersion(project: Tools, id: VersionId): Version | undefined {
  return findTool(project, id.tool)?.versions.find(({ number }) => number === id.version);
}

export function routedTool({ name, versions, replacedBy }: Tool): RoutedTool {
  return { name, versions: versions.map(({ number }) => number), replacedBy };
}

/** The step between two versions of one tool. */
export function stepBetween(tool: Tool, from: Version, to: Version): Step {
  const { changes, splitsInto } = to;
  const custom = to.customAdapter || to.declaredImpact === "breaking";
  return { tool, from, to, changes, custom, splitsInto, at: ["versions", to.number] };
}

/** A tool's own steps, oldest first, ending with the one into its replacement. */
export function stepsOf(project: Tools, tool: Tool): Step[] {
  return tool.versions.flatMap((from, index): Step[] => {
    const next = tool.versions[index + 1];
    if (next !== undefined) return [stepBetween(tool, from, next)];
    const { replacedBy } = tool;
    const to = replacedBy && findVersion(project, replacedBy);
    if (replacedBy === undefined || to === undefined) return [];
    const { changes, customAdapter: custom, splitsInto } = replacedBy;
    return [{ tool, from, to, changes, custom, splitsInto, at: ["replacedBy"] }];
  });
}

/** The other ways out of a step that splits, each as a step of its own. `changes` covers none of them. */
export function branchesOf(project: Tools, { tool, from, splitsInto = [], at }: Step): Step[] {
  return splitsInto.flatMap((target): Step[] => {
    const to = findVersion(project, target);
    const place = [...at, "splitsInto", target.tool];
    return to === undefined ? [] : [{ tool, from, to, changes: [], custom: false, at: place }];
  });
}

export function isBranch({ at }: Step): boolean {
  return at.at(-2) === "splitsInto";
}

/** The tool, then each that its replacements and splits lead to, however far. All must be linked together. */
export function toolsReached(project: Tools, name: string): Tool[] {
  const names = new Set([name]);
  for (const each of names) {
    const tool = findTool(project, each);
    for (const { to, splitsInto = [] } of tool ? stepsOf(project, tool) : [])
      for (const target of [to, ...splitsInto]) names.add(target.tool);
  }
  return [...names].flatMap((each) => findTool(project, each) ?? []);
}

/** All the tools that a tool's plan depends on: those that it reaches, and those that these replaced. */
export function toolsRelated(project: Tools, name: string): Tool[] {
  const related = new Set(toolsReached(project, name));
  for (const { name: later } of related) {
    for (const tool of project.tools) {
      const replacement = tool.replacedBy ?? tool.tombstones.at(-1)?.replacedBy;
      if (replacement?.tool === later) related.add(tool);
    }
  }
  return [...related];
}

/** Every step from a version up to its handler, through any replacements but no branch of a split. */
export function chainFrom(project: Project, start: Version): Step[] {
  const tool = findTool(project, start.tool);
  if (tool === undefined) return [];
  const steps = stepsOf(project, tool).filter(({ from }) => from.number >= start.number);
  const end = steps.at(-1)?.to;
  return end === undefined || end.tool === tool.name
    ? steps
    : [...steps, ...chainFrom(project, end)];
}

export function idOf({ tool, number }: Version): VersionId {
  return { tool, version: number };
}

/**
 * The version whose file keeps a step's record. That is the newer one, so that publishing only adds
 * a file. A step into a replacement stays with the tool that declares it.
 */
export function recordHolder({ from, to }: Step): Version {
  return from.tool === to.tool ? to : from;
}

export function findRecord(step: Step): StepRecord | undefined {
  return recordHolder(step).published?.records.find(
    ({ from, to }) => sameJson(from, idOf(step.from)) && sameJson(to, idOf(step.to)),
  );
}

/** A merge or an edit by hand can leave a record without some of the frozen calls. */
export function needsRecording(step: Step): boolean {
  const { from, to } = step;
  if (from.published === undefined || to.published === undefined) return false;
  const record = findRecord(step);
  if (record === undefined) return true;
  if (record.unchanged) return false;
  const { calls, deferred } = from.published.fixtures;
  const samples = deferred ? record.samples?.calls : [];
  return (
    samples === undefined ||
    [...calls, ...samples].some(({ name }) => own(record.calls, name) === undefined)
  );
}

/** The tool that a command was given. Throws a `ProblemsError` if there is none of that name. */
export function namedTool(project: Project, name: string): Tool {
  const tool = findTool(project, name);
  if (tool !== undefined) return tool;
  const names = project.tools.map((each) => each.name);
  const nearest = nearMiss(name, names);
  throw inputError({
    code: "unknown-tool",
    file: project.config.definitions,
    message: `There is no tool ${JSON.stringify(name)}.`,
    remedy: nearest
      ? `Did you mean ${nearest}?`
      : "Run the command in the project's root, and give the name in a tool.ts.",
  });
}
