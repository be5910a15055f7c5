// Prunes every version that `sunset` finds ready to delete.
import type { VersionId } from "../../../runtime/core/catalog.js";
import {
  sunset,
  type EvidenceOptions,
  type SunsetReport,
} from "../../../runtime/operations/fleet/index.js";
import { loadProject } from "../../load/project.js";
import { namedTool } from "../../project/steps.js";
import { stopOn } from "../../support/problem.js";
import { fleetProject, withStore } from "../fleet/open.js";
import { pruneThrough, type Pruning } from "./prune.js";

type Options = EvidenceOptions & { tool?: string; store?: string; dryRun?: boolean };

/** An old version that stays. With no blockers, it has a move to make first. */
export type Kept = VersionId &
  Pick<SunsetReport["blocked"][number], "blockers"> & { status: string; next: string };

/** With `tool`, only that tool's versions. Throws a `ProblemsError`, with nothing changed, if any cannot go. */
export async function pruneCleared(
  root: string,
  options: Options,
): Promise<Pruning & { kept: Kept[] }> {
  const { project, problems } = await loadProject(root);
  stopOn(problems);
  const only = options.tool === undefined ? undefined : namedTool(project, options.tool);
  const { windowMs, graceMs, maxGapMs } = options;
  const { moves, blocked } = await withStore(options.store, { create: false }, (store) =>
    sunset({ catalog: fleetProject(project), store, windowMs, graceMs, maxGapMs }),
  );
  const steps = [...moves.map((move) => ({ ...move, blockers: [] })), ...blocked].filter(
    ({ tool }) => tool === (only?.name ?? tool),
  );
  const ready = steps.filter(({ to, blockers }) => to === "ready_to_delete" && !blockers.length);
  // A tool's versions come oldest first, so the last one of each is kept here.
  const through = new Map(
    ready.map((step) => [namedTool(project, step.tool), step.schema_version]),
  );
  const kept = steps
    .filter((step) => !ready.includes(step))
    .map(({ tool, schema_version: version, from: status, to: next, blockers }) => {
      return { tool, version, status, next, blockers };
    });
  return { ...(await pruneThrough(project, through, options)), kept };
}
