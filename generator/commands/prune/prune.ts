import type { VersionId } from "../../../runtime/core/catalog.js";
import { BREAK_INSIDE_MAJOR } from "../../load/history-rules.js";
import { loadProject } from "../../load/project.js";
import { planTool } from "../../plan/plan-tool.js";
import type { Project, Tool } from "../../project/model.js";
import { findHoles } from "../../project/published-file.js";
import { findVersion, idOf, namedTool } from "../../project/steps.js";
import { ToolSource } from "../../support/edit/tool-source.js";
import { saveEdits } from "../../support/files.js";
import { inputError, ProblemsError, stopOn } from "../../support/problem.js";
import { readLiveTable } from "../fleet/open.js";
import { generate } from "../gen/generate.js";
import {
  findDependants,
  findRenumbering,
  findServed,
  findSideEffects,
  type Cut,
} from "./refusals.js";
import { planRemoval, tombstoneFiles } from "./removal.js";
import { prunedSource } from "./source.js";

export type PruneOptions = {
  tool: string;
  through: number;
  store?: string;
  force?: boolean;
  dryRun?: boolean;
};

export type Pruning = {
  pruned: VersionId[];
  /** Absent if the versions had been pruned before. */
  replacedBy?: VersionId;
  /** Among the definitions. The generated code follows them. */
  written: string[];
  removed: string[];
};

/** Deletes a tool's oldest versions and regenerates. Throws a `ProblemsError`, with nothing changed, if it must not. */
export async function prune(root: string, options: PruneOptions): Promise<Pruning> {
  const { project, problems } = await loadProject(root);
  stopOn(problems);
  const tool = namedTool(project, options.tool);
  if (tool.tombstones.some(({ version }) => version === options.through))
    return { pruned: [], written: [], removed: [] };

  const cut = cutThrough(project, tool, options.through);
  const { store } = options;
  const served = options.force
    ? []
    : findServed(cut, await readLiveTable(project, store), store !== undefined);
  const { majors, problems: unplanned } = await planTool(project, tool);
  stopOn([
    // Pruning the older version is how this one is mended.
    ...unplanned.filter(({ code }) => code !== BREAK_INSIDE_MAJOR),
    ...findHoles(project, tool),
    ...served,
    ...findDependants(project, cut),
    ...findRenumbering(project, cut, majors),
  ]);

  const isWhole = cut.successor.tool !== tool.name;
  const source = isWhole ? undefined : prunedSource(ToolSource.open(root, tool.file), cut);
  const { removed, problems: broken } = planRemoval(project, cut, source);
  stopOn(broken);
  stopOn(await findSideEffects(project, cut, source));

  const written = tombstoneFiles(project, cut, majors);
  if (source !== undefined) written.set(tool.file, source);
  if (!options.dryRun) await saveEdits(root, written, removed, () => generate(root));
  return {
    pruned: cut.pruned.map(idOf),
    replacedBy: idOf(cut.successor),
    written: [...written.keys()],
    removed,
  };
}

function cutThrough(project: Project, tool: Tool, through: number): Cut {
  const { name, file, versions, replacedBy } = tool;
  const count = versions.findIndex(({ number }) => number === through) + 1;
  if (count === 0) {
    const numbers = versions.map(({ number }) => number).join(", ");
    throw inputError({
      code: "unknown-version",
      file: numbers ? file : project.config.definitions,
      message: `${name} has no v${through}.`,
      remedy: numbers ? `Use one of: ${numbers}.` : "All of its versions are pruned.",
    });
  }
  const successor = versions[count] ?? (replacedBy && findVersion(project, replacedBy));
  if (successor !== undefined) return { tool, pruned: versions.slice(0, count), successor };
  throw new ProblemsError([
    {
      code: "last-version",
      file,
      at: ["versions", through],
      message: `v${through} is the ${count === 1 ? "only" : "newest"} version of ${name}, and nothing replaces it.`,
      remedy: `${count === 1 ? "Add a version" : `Prune through v${through - 1}`}, or point replacedBy at the tool that takes its calls.`,
    },
  ]);
}
