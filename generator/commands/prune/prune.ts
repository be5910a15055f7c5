import type { VersionId } from "../../../runtime/core/catalog.js";
import { BREAK_INSIDE_MAJOR } from "../../load/history-rules.js";
import { loadProject } from "../../load/project.js";
import { planTool } from "../../plan/plan-tool.js";
import type { Project, Tool } from "../../project/model.js";
import { findHoles, publishedPath, publishedText } from "../../project/published-file.js";
import { idOf, namedTool } from "../../project/steps.js";
import { ToolSource } from "../../support/edit/tool-source.js";
import { saveEdits, type Files } from "../../support/files.js";
import { stopOn, type Problem } from "../../support/problem.js";
import { readLiveStatus } from "../fleet/open.js";
import { generate } from "../gen/generate.js";
import { cutsThrough, isWhole } from "./cut.js";
import { findDependants, findRenumbering, findServed } from "./refusals.js";
import { planRemoval } from "./removal.js";
import { findSideEffects } from "./side-effects.js";
import { prunedSource } from "./source.js";
import { changedHistory } from "./tombstones.js";

type Flags = { store?: string; force?: boolean; dryRun?: boolean };

export type PruneOptions = Flags & { tool: string; through: number };

export type Pruning = {
  /** Empty if the versions had been pruned before. `replacedBy` is absent for a removed tool's last. */
  tools: { pruned: VersionId[]; replacedBy?: VersionId }[];
  /** Among the definitions. The generated code follows them. */
  written: string[];
  removed: string[];
};

/** Deletes a tool's oldest versions and regenerates. Throws a `ProblemsError`, with nothing changed, if it must not. */
export async function prune(root: string, options: PruneOptions): Promise<Pruning> {
  const { project, problems } = await loadProject(root);
  stopOn(problems);
  const tool = namedTool(project, options.tool);
  const isDone = tool.tombstones.some(({ version }) => version === options.through);
  return pruneThrough(project, new Map(isDone ? [] : [[tool, options.through]]), options);
}

/**
 * Deletes each tool's versions through the given one, in one change. With none to delete it still
 * regenerates, since an earlier run may have been stopped before that.
 */
export async function pruneThrough(
  project: Project,
  through: Map<Tool, number>,
  { store, force, dryRun }: Flags,
): Promise<Pruning> {
  const { config } = project;
  const { root } = config;
  const cuts = cutsThrough(project, through);
  const statusOf = force || cuts.length === 0 ? undefined : await readLiveStatus(project, store);
  const problems: Problem[] = [];
  const majors = new Map<Tool, number[]>();
  for (const cut of cuts) {
    const plan = await planTool(project, cut.tool);
    majors.set(cut.tool, plan.majors);
    problems.push(
      // Pruning the older version is how this one is mended.
      ...plan.problems.filter(({ code }) => code !== BREAK_INSIDE_MAJOR),
      ...findHoles(project, cut.tool),
      ...(statusOf ? findServed(cut, statusOf, store !== undefined) : []),
      ...findRenumbering(project, cut, plan.majors),
    );
  }
  stopOn([...problems, ...findDependants(project, cuts)]);

  // A short tool.ts declares only the newest version, so nothing in it goes.
  const sources: Files = new Map(
    cuts
      .filter((cut) => !isWhole(cut) && !cut.tool.short)
      .map((cut) => [cut.tool.file, prunedSource(ToolSource.open(root, cut.tool.file), cut)]),
  );
  const { removed, problems: broken } = planRemoval(project, cuts, sources);
  stopOn(broken);
  const history = changedHistory(project, cuts, majors);
  stopOn(await findSideEffects(project, cuts, sources, history));

  const written: Files = new Map([
    ...history.map(({ folder, entry }): [string, string] => [
      publishedPath(config, folder, entry.version),
      publishedText(entry),
    ]),
    ...[...sources].filter(([file, text]) => text !== ToolSource.open(root, file).text),
  ]);
  if (!dryRun) await saveEdits(root, written, removed, () => generate(root));
  return {
    tools: cuts.map(({ pruned, successor }) => ({
      pruned: pruned.map(idOf),
      replacedBy: successor && idOf(successor),
    })),
    written: [...written.keys()],
    removed,
  };
}
