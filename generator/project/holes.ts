import type { Problem } from "../support/problem.js";
import type { Project, Tool } from "./model.js";
import { publishedPath } from "./published-file.js";

/**
 * Versions are published in order, so one with no file before one that has a file was deleted.
 * Publishing it again could give its number other content.
 */
export function findHoles(
  { config }: Project,
  { name, folder, versions, tombstones }: Tool,
): Problem[] {
  return versions.flatMap(({ number, published }, index): Problem[] => {
    const previous = number - 1;
    const followedOne = index > 0 || published?.impact !== undefined;
    const isKept =
      versions[index - 1]?.published || tombstones.some(({ version }) => version === previous);
    if (published === undefined || !followedOne || isKept) return [];
    return [
      {
        code: "published-missing",
        file: publishedPath(config, folder, previous),
        message: `${name}@${previous} was published before v${number}, but its file is gone.`,
        remedy: "Restore the file from version control. To remove a version, use toolpin prune.",
      },
    ];
  });
}
