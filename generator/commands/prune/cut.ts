// Which versions go, and where their callers are sent.
import type { VersionId } from "../../../runtime/core/catalog.js";
import type { Project, Tool, Version } from "../../project/model.js";
import { chainFrom } from "../../project/steps.js";
import { inputError, ProblemsError } from "../../support/problem.js";

export type Cut = {
  tool: Tool;
  /** The tool's oldest versions. */
  pruned: Version[];
  /** The first version up their chain that stays. Only a removed tool may have none. */
  successor: Version | undefined;
};

/** `through` has the newest version to delete of each tool. */
export function cutsThrough(project: Project, through: Map<Tool, number>): Cut[] {
  const parts = [...through].map(([tool, number]) => ({
    tool,
    pruned: versionsThrough(project, tool, number),
  }));
  return parts.map(({ tool, pruned }) => {
    const successor = pruned
      .slice(-1)
      .flatMap((last) => chainFrom(project, last))
      .map(({ to }) => to)
      .find((version) => !parts.some((part) => part.pruned.includes(version)));
    if (successor === undefined && tool.removed === undefined) throw lastVersion(tool, pruned);
    return { tool, pruned, successor };
  });
}

export function isWhole({ tool, pruned }: Cut): boolean {
  return pruned.length === tool.versions.length;
}

/** The cut that deletes a version, if any does. */
export function cutOf(cuts: Cut[], id: VersionId | undefined): Cut | undefined {
  return cuts.find(
    ({ tool, pruned }) =>
      tool.name === id?.tool && pruned.some(({ number }) => number === id.version),
  );
}

function versionsThrough({ config }: Project, tool: Tool, through: number): Version[] {
  const { name, file, versions } = tool;
  const count = versions.findIndex(({ number }) => number === through) + 1;
  if (count > 0) return versions.slice(0, count);
  const numbers = versions.map(({ number }) => number).join(", ");
  throw inputError({
    code: "unknown-version",
    file: numbers ? file : config.definitions,
    message: `${name} has no v${through}.`,
    remedy: numbers ? `Use one of: ${numbers}.` : "All of its versions are pruned.",
  });
}

function lastVersion({ name, file }: Tool, pruned: Version[]): ProblemsError {
  const [newest, previous] = pruned.map(({ number }) => number).toReversed();
  return new ProblemsError([
    {
      code: "last-version",
      file,
      at: ["versions", newest ?? 1],
      message: `v${newest} is the ${previous ? "newest" : "only"} version of ${name}, and nothing replaces it.`,
      remedy: `${previous ? `Prune through v${previous}` : "Add a version"}, point replacedBy at the tool that takes its calls, or say in removed what to do instead.`,
    },
  ]);
}
