// A project may keep generated/ out of git, and is then checked just as strictly.
import { sameJson } from "../../../runtime/core/json.js";
import { historyOf, recordedNaming } from "../../project/declarations.js";
import type { Config, Project } from "../../project/model.js";
import { generatedPath } from "../../project/names.js";
import { filesUnder, readText } from "../../support/files.js";
import type { Problem } from "../../support/problem.js";
import { ask } from "./git.js";
import { writtenUnversioned } from "./written-unversioned.js";

/** Whether generated/ is absent only because git ignores it, as in a fresh clone. */
export function isLeftOutOfGit({ root, generated }: Config, planned: string[]): boolean {
  const present = new Set(filesUnder(root, generated));
  return !planned.some((file) => present.has(file)) && areIgnored(root, planned);
}

/** git calls no tracked file ignored, and outside a repository it calls none so. */
function areIgnored(root: string, files: string[]): boolean {
  const { status, stdout } = ask(root, ["check-ignore", "-z", "--stdin"], files.join("\0"));
  return status === 0 && stdout.toString().split("\0").filter(Boolean).length === files.length;
}

/** A commit must say what its bare names mean: in published files, generated code or tool.ts's text. */
export function findUntraceableNames({ config, tools }: Project): Problem[] {
  return tools.flatMap((tool): Problem[] => {
    const { name, file, unversioned } = tool;
    const history = historyOf(tool);
    if (unversioned.length === 0 || history.length === 0) return [];
    const isTraceable =
      sameJson(recordedNaming(history)?.unversioned, unversioned) ||
      sameJson(writtenUnversioned(readText(config.root, file) ?? ""), unversioned) ||
      !areIgnored(config.root, [generatedPath(config, tool, "index.ts")]);
    if (isTraceable) return [];
    return [
      {
        code: "declaration-unrecorded",
        file,
        at: ["unversioned"],
        message: `git ignores ${config.generated}/, and no published file of ${name} records its unversioned, so a later edit of that would go unnoticed.`,
        remedy: `Write the list out as numbers, or run toolpin publish --update-fixtures ${name}.`,
      },
    ];
  });
}
