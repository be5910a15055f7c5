// Runs the definitions as prune would leave them, since any of them may have read a pruned version.
import { sameJson } from "../../../runtime/core/json.js";
import { loadModules } from "../../load/modules.js";
import { readSource } from "../../load/project.js";
import { buildTool, type ToolSource } from "../../load/tool.js";
import type { Project, Tool, Version } from "../../project/model.js";
import { isTombstone, type PublishedEntry } from "../../project/published-file.js";
import { idOf } from "../../project/steps.js";
import type { Files } from "../../support/files.js";
import { collecting, type Problem } from "../../support/problem.js";
import { cutOf, isWhole, type Cut } from "./cut.js";
import type { ChangedEntry } from "./tombstones.js";

/** `sources` has the new text of each tool.ts that is edited. */
export async function findSideEffects(
  { config, tools }: Project,
  cuts: Cut[],
  sources: Files,
  history: ChangedEntry[],
): Promise<Problem[]> {
  if (cuts.length === 0) return [];
  const remaining = (tool: Tool): Version[] =>
    tool.versions.filter((version) => !cutOf(cuts, idOf(version)));
  const staying = tools.filter((tool) => remaining(tool).length > 0);
  const emptied = cuts
    .filter(isWhole)
    .map(({ tool }): [string, string] => [tool.file, "export {};"]);
  const { modules, problems } = await loadModules(
    config.root,
    staying.map(({ file }) => file),
    new Map([...sources, ...emptied]),
  );
  if (problems.length > 0) return problems.map(({ file, message }) => inUse(file, message));

  return staying.flatMap((tool) => {
    const faults: Problem[] = [];
    const source = collecting(faults, () => readSource(config, tool.folder, true, modules));
    const kept = remaining(tool);
    const built =
      source && buildTool(config, withHistory(source, history), kept[0]?.typeName ?? "");
    if (built?.tool === undefined)
      return [...faults, ...(built?.problems ?? [])].map(({ message }) =>
        inUse(tool.file, message),
      );

    const { versions } = built.tool;
    const changed = kept.filter((was, index) => {
      const now = versions[index];
      if (now?.hash !== was.hash || now.pendingEdit || now.leftOut !== was.leftOut) return true;
      const losesItsStep = index === 0 && was !== tool.versions[0];
      return !losesItsStep && !hasSameStep(was, now);
    });
    return [...changed, ...versions.slice(kept.length)].map(({ number }) =>
      inUse(tool.file, `${tool.name}@${number} would change.`),
    );
  });
}

function withHistory(source: ToolSource, history: ChangedEntry[]): ToolSource {
  const changed = history
    .filter(({ folder }) => folder === source.folder)
    .map(({ entry }) => entry);
  const all: PublishedEntry[] = [...source.tombstones, ...source.published, ...changed];
  const entries = [...new Map(all.map((entry) => [entry.version, entry])).values()];
  return {
    ...source,
    published: entries.flatMap((entry) => (isTombstone(entry) ? [] : [entry])),
    tombstones: entries.filter(isTombstone),
  };
}

/** A version that spreads the oldest remaining one would lose what prune takes off that. */
function hasSameStep(was: Version, now: Version): boolean {
  return (
    sameJson(was.changes, now.changes) &&
    sameJson(was.splitsInto, now.splitsInto) &&
    was.declaredImpact === now.declaredImpact &&
    was.untagged === now.untagged &&
    was.customAdapter === now.customAdapter
  );
}

function inUse(file: string, cause: string): Problem {
  return {
    code: "pruned-in-use",
    file,
    at: ["versions"],
    message: `Something here reads a version that prune deletes or edits. ${cause}`,
    remedy:
      "Move what the versions share into a constant, and give each its own changes, impact, untagged and adapter.",
  };
}
