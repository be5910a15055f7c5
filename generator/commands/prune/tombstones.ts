import type { Project } from "../../project/model.js";
import { publishedFiles, type PublishedEntry } from "../../project/published-file.js";
import { idOf } from "../../project/steps.js";
import type { Files } from "../../support/files.js";
import type { Cut } from "./refusals.js";

/** The files under published/ that change. `majors` has one number for each of the tool's versions. */
export function tombstoneFiles(
  { config, tools }: Project,
  { tool, pruned, successor }: Cut,
  majors: number[],
): Files {
  const replacedBy = idOf(successor);
  const entries: PublishedEntry[] = pruned.map((version, index) => ({
    ...idOf(version),
    major: majors[index] ?? version.number,
    hash: version.hash,
    replacedBy,
  }));
  // The record of the step out of the last pruned version may hold that version's real calls.
  const { published } = successor;
  if (published !== undefined && successor.tool === tool.name) {
    const records = published.records.filter(({ from }) => from.version === successor.number);
    if (records.length < published.records.length) entries.push({ ...published, records });
  }

  // An earlier tombstone must not send its callers to a version that is gone too.
  const earlier = tools.flatMap(({ folder, tombstones }) => {
    const stale = tombstones.filter(
      ({ replacedBy: named }) =>
        named.tool === tool.name && pruned.some(({ number }) => number === named.version),
    );
    return [
      ...publishedFiles(
        config,
        folder,
        stale.map((tombstone) => ({ ...tombstone, replacedBy })),
      ),
    ];
  });
  return new Map([...earlier, ...publishedFiles(config, tool.folder, entries)]);
}
