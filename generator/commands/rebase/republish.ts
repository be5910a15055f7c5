// Publishes our renumbered versions again. The short form has no source for any but its last, so
// they are given to the planner from memory.
import { sameJson } from "../../../runtime/core/json.js";
import { loadProject } from "../../load/project.js";
import { planProject } from "../../plan/plan.js";
import { findFixtureProblems, loadEntries } from "../../plan/run-fixtures.js";
import { publishedOf, withDeclarations } from "../../project/declarations.js";
import type { Config, Project, Tool } from "../../project/model.js";
import { publishedPath, publishedText, readPublished } from "../../project/published-file.js";
import { findTool, findVersion, needsRecording, stepsOf } from "../../project/steps.js";
import { saveEdits, type Files } from "../../support/files.js";
import { stopOn } from "../../support/problem.js";
import { freezeDrafts, recordSteps } from "../publish/freeze.js";
import { evaluate } from "./side.js";
import type { RebasedTool } from "./tool.js";

/**
 * A step whose fixtures fail is left without a record, so `check` fails until its adapter is mended
 * and `publish` has run. `linked` has the folders of other tools that lead into one of our versions.
 */
export async function republish(
  config: Config,
  rebased: RebasedTool[],
  linked: string[],
): Promise<void> {
  const project = await loadWith(config, rebased, linked);
  const plan = await planProject(project);
  const folders = [...rebased.map(({ clash }) => clash.ours.folder), ...linked];
  const files = folders.map((folder) => `${config.definitions}/${folder}/`);
  stopOn(plan.problems.filter(({ file }) => files.some((one) => file.startsWith(one))));
  const { entries } = await loadEntries(project, plan);

  const tools = project.tools.map((tool): Tool => {
    const { pending = [] } = rebased.find(({ clash }) => clash.ours.name === tool.name) ?? {};
    if (pending.length === 0) return tool;
    const frozen = freezeDrafts(project, plan, tool);
    const versions = tool.versions.map((version, index) => {
      const before = pending.find((entry) => entry.version === version.number);
      const published = frozen.versions[index]?.published;
      return before && published ? { ...version, published: { ...before, ...published } } : version;
    });
    return { ...tool, versions };
  });
  const frozen = { ...project, tools };

  const written: Files = new Map();
  for (const tool of tools.filter(({ folder }) => folders.includes(folder))) {
    if (!stepsOf(frozen, tool).some(needsRecording)) continue;
    const passes = findFixtureProblems(frozen, plan, entries, [tool]).length === 0;
    const recorded = passes ? recordSteps(frozen, plan, entries, tool) : tool;
    for (const entry of publishedOf(withDeclarations(frozen, recorded))) {
      if (sameJson(findVersion(project, entry)?.published, entry)) continue;
      written.set(publishedPath(config, tool.folder, entry.version), publishedText(entry));
    }
  }
  await saveEdits(config.root, written);
}

/** The project on disk, with our versions in it as drafts. */
async function loadWith(
  config: Config,
  rebased: RebasedTool[],
  linked: string[],
): Promise<Project> {
  const { project } = await loadProject(config.root);
  const folders = [...new Set([...rebased.map(({ clash }) => clash.ours.folder), ...linked])];
  const build = await evaluate(config, folders, new Map());
  const built = folders.map((folder): Tool => {
    const { pending = [] } = rebased.find(({ clash }) => clash.ours.folder === folder) ?? {};
    const { versions, tombstones, problems } = readPublished(config, folder);
    stopOn(problems);
    const name = (versions[0] ?? pending[0])?.tool ?? "";
    const typeName = findTool(project, name)?.versions[0]?.typeName;
    const tool = build(folder, [...tombstones, ...versions, ...pending], typeName);
    const isPending = (number: number): boolean => pending.some((one) => one.version === number);
    return {
      ...tool,
      versions: tool.versions.map((version) =>
        isPending(version.number) ? { ...version, published: undefined } : version,
      ),
    };
  });
  const others = project.tools.filter(({ folder }) => !folders.includes(folder));
  return { ...project, tools: [...others, ...built] };
}
