import { loadConfig } from "../../load/config.js";
import { loadProject } from "../../load/project.js";
import { historyOf } from "../../project/declarations.js";
import type { Config } from "../../project/model.js";
import { publishedPath, readPublished } from "../../project/published-file.js";
import { findTool } from "../../project/steps.js";
import { isFile, saveEdits } from "../../support/files.js";
import { recoverEdits } from "../../support/journal.js";
import { ProblemsError, stopOn, type Problem } from "../../support/problem.js";
import { bump } from "../bump/bump.js";
import { isSameVersion } from "../check/against.js";
import { check } from "../check/check.js";
import { generate } from "../gen/generate.js";
import { findClash, type Clash } from "./clash.js";
import { findCommits } from "./commits.js";
import { Edits, type Sides } from "./files.js";
import { moved, Numbering } from "./numbering.js";
import { republish } from "./republish.js";
import { isPublishedFile, placeOf, Side, toolPath } from "./side.js";
import { rebaseTool, type RebasedTool } from "./tool.js";

type RebaseOptions = { ref: string; resolved?: boolean };

export type Rebase = {
  renumbered: { tool: string; from: number; to: number; published: boolean }[];
  notes: string[];
  /** What is left for the user, such as an adapter that must carry the other branch's field. */
  problems: Problem[];
};

/**
 * Puts our versions after the ref's. All that it writes follows from the commits, so a second run
 * finishes a first. Throws a `ProblemsError`, with nothing written, if an edit would be lost.
 */
export async function rebase(root: string, options: RebaseOptions): Promise<Rebase> {
  const { ref, resolved = false } = options;
  stopOn(recoverEdits(root));
  const config = loadConfig(root);
  const { base, ours, theirs, earlier, inProgress } = findCommits(root, ref);
  const side = (commit: string): Side => new Side(config, commit);
  const sides: Sides = {
    base: side(base),
    ours: side(ours),
    theirs: side(theirs),
    ...(earlier && { earlier: { was: side(earlier.was), now: side(earlier.now) } }),
  };
  const all = await findClashes(config, sides);
  const edits = new Edits(config, sides, new Numbering(config, all), ref);
  // Every tool's files are written at once, so a finished tool means that only publishing is left.
  const clashes = all.filter((clash) => inProgress || !isFinished(edits, clash));
  if (clashes.length > 0 || inProgress) edits.carryOurFiles(all);

  const rebased: RebasedTool[] = [];
  for (const clash of clashes)
    await attempt(edits.problems, async () =>
      rebased.push(await rebaseTool(edits, clash, resolved)),
    );
  stopOn(edits.problems);
  await saveEdits(root, edits.withLineEnds(), [...edits.removed]);

  const problems: Problem[] = [];
  await attempt(problems, async () => {
    if (all.length > 0) await republish(config, rebased, linkedFolders(config, sides));
    await restoreOlderVersions(root, all);
    await generate(root);
    stopOn((await check(root, { against: theirs, allowDrafts: true })).problems);
  });
  const renumbered = clashes.flatMap((clash) =>
    clash.mine.map(({ tool, number, published }) => ({
      tool,
      from: number,
      to: moved(clash, number),
      published: published !== undefined,
    })),
  );
  return { renumbered, notes: edits.notes, problems };
}

async function attempt(problems: Problem[], work: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof ProblemsError)) throw error;
    problems.push(...error.problems);
  }
}

async function findClashes(config: Config, { base, ours, theirs }: Sides): Promise<Clash[]> {
  const changed = ({ files }: Side): string[] =>
    [...files]
      .filter(([file, text]) => base.files.get(file) !== text)
      .map(([file]) => placeOf(config, file)[0] ?? "");
  const changedByThem = new Set(changed(theirs));
  const folders = [...new Set(changed(ours))].filter((folder) => changedByThem.has(folder));
  const old = await base.tools(folders);
  const [mine, other] = [await ours.tools(folders), await theirs.tools(folders)];
  return [...mine].flatMap(([folder, tool]) => {
    const counterpart = other.get(folder);
    return (counterpart && findClash(old.get(folder), tool, counterpart)) ?? [];
  });
}

/** Whether their versions and ours are all published here. Later work may then have built on them. */
function isFinished(edits: Edits, clash: Clash): boolean {
  const { versions, tombstones } = readPublished(edits.config, clash.ours.folder);
  const here = new Map([...tombstones, ...versions].map((entry) => [entry.version, entry]));
  const last = clash.mine.findLast(({ published }) => published) ?? clash.mine[0];
  return (
    last !== undefined &&
    here.has(moved(clash, last.number)) &&
    edits.isEditedByHand(
      publishedPath(edits.config, clash.ours.folder, moved(clash, last.number)),
    ) &&
    historyOf(clash.theirs).every((entry) => {
      const found = here.get(entry.version);
      return found !== undefined && isSameVersion(entry, found);
    })
  );
}

/** The tools whose published files we changed, and which may so lead into one of our versions. */
function linkedFolders(config: Config, { base, ours }: Sides): string[] {
  const folders = [...ours.files]
    .filter(([file, text]) => isPublishedFile(config, file) && base.files.get(file) !== text)
    .map(([file]) => placeOf(config, file)[0] ?? "");
  return [...new Set(folders)].filter((folder) => isFile(config.root, toolPath(config, folder)));
}

/** A constant that one side edited may be used by the other's versions. The newest has the edit. */
async function restoreOlderVersions(root: string, clashes: Clash[]): Promise<void> {
  const { project } = await loadProject(root);
  for (const { ours } of clashes) {
    const versions = findTool(project, ours.name)?.versions ?? [];
    if (versions.some(({ pendingEdit }) => pendingEdit) && !versions.at(-1)?.pendingEdit)
      await bump(root, { tool: ours.name, discard: true });
  }
}
