import type { VersionId } from "../../../runtime/core/catalog.js";
import type { Impact } from "../../../runtime/core/define.js";
import { sameJson } from "../../../runtime/core/json.js";
import type { Progress } from "../../plan/plan.js";
import { loadAndPlan } from "../../plan/planned-project.js";
import { findFixtureProblems } from "../../plan/run-fixtures.js";
import { blocksPublishing } from "../../plan/schema-warnings.js";
import type { Project, Tool } from "../../project/model.js";
import { publishedPath, publishedText } from "../../project/published-file.js";
import { findTool, findVersion, namedTool } from "../../project/steps.js";
import { saveEdits, type Files } from "../../support/files.js";
import { stopOn } from "../../support/problem.js";
import { recordsChanged } from "../check/rewrites.js";
import { generate } from "../gen/generate.js";
import { freezeDrafts, recordSteps, reopenRecords } from "./freeze.js";

type PublishOptions = { tool?: string; updateFixtures?: boolean } & Progress;

export type Publication = {
  published: (VersionId & { impact?: Impact; file: string })[];
  /** Versions that were already published, and whose fixtures or records changed. */
  updated: (VersionId & { change: string; file: string })[];
};

/** Freezes drafts and regenerates. Throws a `ProblemsError`, with nothing written, if any cannot be. */
export async function publish(root: string, options: PublishOptions = {}): Promise<Publication> {
  const { onProgress } = options;
  const { project, plan, entries, problems } = await loadAndPlan(root, { onProgress });
  const sound = problems.length === 0;

  const chosen = chooseTools(project, options.tool, sound)
    .map((tool) => (options.updateFixtures ? reopenRecords(project, tool) : tool))
    .map((tool) => (sound ? freezeDrafts(project, plan, tool) : tool));
  const byName = new Map(chosen.map((tool) => [tool.name, tool]));
  const frozen = { ...project, tools: project.tools.map((tool) => byName.get(tool.name) ?? tool) };
  problems.push(...findFixtureProblems(frozen, plan, entries, chosen));
  const planned = plan.tools.filter(({ name }) => byName.has(name));
  problems.push(...planned.flatMap(({ warnings }) => warnings.filter(blocksPublishing)));
  stopOn(problems);

  const publication: Publication = { published: [], updated: [] };
  const files: Files = new Map();
  for (const tool of chosen) {
    for (const entry of recordSteps(frozen, plan, entries, tool)) {
      const before = findVersion(project, entry)?.published;
      if (sameJson(before, entry)) continue;
      const { version, impact } = entry;
      const file = publishedPath(project.config, tool.folder, version);
      if (before === undefined) {
        publication.published.push({ tool: entry.tool, version, impact, file });
      } else {
        const change = recordsChanged(before, entry) ?? "its records were brought up to date";
        publication.updated.push({ tool: entry.tool, version, change, file });
      }
      files.set(file, publishedText(entry));
    }
  }
  // Files go in version order, so even a killed process leaves no published version after a draft.
  await saveEdits(root, files, [], () => generate(root, { onProgress }));
  return publication;
}

/** With `sound` false, a name that is unknown may be that of a tool which did not load. */
function chooseTools(project: Project, name: string | undefined, sound: boolean): Tool[] {
  if (name === undefined) return project.tools;
  return sound || findTool(project, name) !== undefined ? [namedTool(project, name)] : [];
}
