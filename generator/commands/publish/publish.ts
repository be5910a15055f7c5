import type { VersionId } from "../../../runtime/core/catalog.js";
import type { Impact } from "../../../runtime/core/changes.js";
import { sameJson } from "../../../runtime/core/json.js";
import type { NameChange } from "../../analysis/diff/listed-name.js";
import { STEP_EDITED } from "../../load/step-edits.js";
import type { Progress } from "../../plan/plan.js";
import { loadAndPlan } from "../../plan/planned-project.js";
import { findFixtureProblems } from "../../plan/run-fixtures.js";
import { blocksPublishing } from "../../plan/schema-warnings.js";
import { publishedOf, recordsDeclarations, withDeclarations } from "../../project/declarations.js";
import type { Project, Tool } from "../../project/model.js";
import {
  publishedPath,
  publishedText,
  type PublishedVersion,
} from "../../project/published-file.js";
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
  /** The new steps that change the name under which a tool is listed. */
  listed_names: NameChange[];
};

/** Freezes drafts and regenerates. Throws a `ProblemsError`, with nothing written, if any cannot be. */
export async function publish(root: string, options: PublishOptions = {}): Promise<Publication> {
  const { onProgress } = options;
  const { project, plan, entries, ...loaded } = await loadAndPlan(root, { onProgress });
  // --update-fixtures records an edited step anew. check --against still reports the edit.
  // In a short tool.ts the edited line would make a step of its own.
  const isShort = (file: string): boolean =>
    project.tools.some((tool) => tool.file === file && tool.short);
  const problems = loaded.problems.filter(
    ({ code, file }) =>
      !(options.updateFixtures && code === STEP_EDITED && isChosen(project, options.tool, file)) ||
      isShort(file),
  );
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

  const steps = planned.flatMap((tool) => tool.steps);
  const listed_names = steps.flatMap(({ nameChange }) => nameChange ?? []);
  const publication: Publication = { published: [], updated: [], listed_names };
  const files: Files = new Map();
  for (const tool of chosen) {
    const isNew = (entry: PublishedVersion): boolean =>
      !sameJson(findVersion(project, entry)?.published, entry);
    const recorded = recordSteps(frozen, plan, entries, tool);
    const declares =
      options.updateFixtures ||
      options.tool !== undefined ||
      recordsDeclarations(project, tool) ||
      publishedOf(recorded).some(isNew);
    const after = declares ? withDeclarations(frozen, recorded) : recorded;
    for (const entry of publishedOf(after).filter(isNew)) {
      const before = findVersion(project, entry)?.published;
      const { version, impact } = entry;
      const file = publishedPath(project.config, tool.folder, version);
      if (before === undefined) {
        publication.published.push({ tool: entry.tool, version, impact, file });
      } else {
        const change = describeUpdate(before, entry);
        publication.updated.push({ tool: entry.tool, version, change, file });
      }
      files.set(file, publishedText(entry));
    }
  }
  // Files go in version order, so even a killed process leaves no published version after a draft.
  await saveEdits(root, files, [], () => generate(root, { onProgress }));
  return publication;
}

function describeUpdate(before: PublishedVersion, after: PublishedVersion): string {
  const changed = recordsChanged(before, after);
  if (changed !== undefined) return changed;
  return sameJson(before.records, after.records)
    ? "its file now records what tool.ts declares"
    : "its records were brought up to date";
}

function isChosen(project: Project, name: string | undefined, file: string): boolean {
  return name === undefined || findTool(project, name)?.file === file;
}

/** With `sound` false, a name that is unknown may be that of a tool which did not load. */
function chooseTools(project: Project, name: string | undefined, sound: boolean): Tool[] {
  if (name === undefined) return project.tools;
  return sound || findTool(project, name) !== undefined ? [namedTool(project, name)] : [];
}
