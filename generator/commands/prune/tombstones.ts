// What becomes of the files under published/.
import { declaredStep, namingOf } from "../../project/declarations.js";
import type { Project, Tool } from "../../project/model.js";
import type { PublishedEntry, PublishedTombstone } from "../../project/published-file.js";
import { idOf, stepsOf } from "../../project/steps.js";
import { numberedVersions } from "../../project/tag.js";
import { cutOf, isWhole, type Cut } from "./cut.js";

export type ChangedEntry = { folder: string; entry: PublishedEntry };

/** `majors` has a number for each version of each tool that is cut. */
export function changedHistory(
  project: Project,
  cuts: Cut[],
  majors: Map<Tool, number[]>,
): ChangedEntry[] {
  // An earlier tombstone must not send its callers to a version that is gone too.
  const redirected = project.tools.flatMap(({ folder, tombstones }) =>
    tombstones.flatMap(({ replacedBy, ...rest }) => {
      const cut = cutOf(cuts, replacedBy);
      if (cut === undefined) return [];
      // Only a file of format 2, which has `naming`, can say `removed`.
      return rest.naming || cut.successor ? [{ folder, entry: { ...rest, ...answerOf(cut) } }] : [];
    }),
  );
  const own = cuts.flatMap((cut) =>
    entriesOf(project, cut, majors.get(cut.tool) ?? []).map((entry) => ({
      folder: cut.tool.folder,
      entry,
    })),
  );
  return [...redirected, ...own];
}

function entriesOf(project: Project, cut: Cut, majors: number[]): PublishedEntry[] {
  const { tool, pruned, successor } = cut;
  const naming = namingOf(project, tool, numberedVersions(tool, majors));
  const steps = stepsOf(project, tool);
  const tombstones = pruned.map((version, index): PublishedTombstone => {
    const major = majors[index] ?? version.number;
    // A line of `changes` that this step used may still be in tool.ts, and must stay spent.
    const step = version.published?.step ?? declaredStep(version);
    const identity = { ...idOf(version), major, hash: version.hash, naming };
    const splits_into = steps.find(({ from }) => from === version)?.splitsInto;
    return {
      ...identity,
      ...(step && { step }),
      ...(splits_into?.length && { splits_into }),
      ...answerOf(cut),
    };
  });
  const published = isWhole(cut) ? undefined : successor?.published;
  if (published === undefined) return tombstones;
  // The record of the step out of the last pruned version may hold that version's real calls.
  const records = published.records.filter(({ from }) => from.version === published.version);
  const isSame = records.length === published.records.length;
  return isSame ? tombstones : [...tombstones, { ...published, records }];
}

function answerOf({ tool, successor }: Cut): Pick<PublishedTombstone, "replacedBy" | "removed"> {
  return successor ? { replacedBy: idOf(successor) } : { removed: tool.removed };
}
