// Runs the definitions with the new tool.ts, since any of them may have read a pruned version.
import type { ToolDefinition, VersionDefinition } from "../../../runtime/core/define.js";
import { own, sameJson } from "../../../runtime/core/json.js";
import { readContract } from "../../load/contract.js";
import { loadModules } from "../../load/modules.js";
import type { Project, Tool, Version } from "../../project/model.js";
import { contractHash } from "../../support/hash.js";
import type { Problem } from "../../support/problem.js";
import type { Cut } from "./refusals.js";

/** `source` is what tool.ts becomes, unless it goes too. */
export async function findSideEffects(
  { config, tools }: Project,
  cut: Cut,
  source: string | undefined,
): Promise<Problem[]> {
  const remaining = (tool: Tool): Version[] =>
    tool.versions.filter((one) => !cut.pruned.includes(one));
  const staying = tools.filter((tool) => remaining(tool).length > 0);
  const { modules, problems } = await loadModules<{ default: ToolDefinition }>(
    config.root,
    staying.map(({ file }) => file),
    new Map([[cut.tool.file, source ?? "export {};"]]),
  );
  const failure = (file: string, cause: string): Problem => ({
    code: "pruned-in-use",
    file,
    at: ["versions"],
    message: `Something here reads a version that prune deletes or edits. ${cause}`,
    remedy:
      "Move what the versions share into a constant, and give each its own changes, impact and adapter.",
  });
  if (problems.length > 0) return problems.map(({ file, message }) => failure(file, message));

  return staying.flatMap((tool) => {
    const declared = modules.get(tool.file)?.default.versions ?? {};
    const changed = remaining(tool).filter((version) => {
      const now = own(declared, String(version.number));
      const contract = now?.input && readContract(now, tool.file, version.number).contract;
      if (!now || !contract || contractHash(contract) !== version.hash) return true;
      const losesItsStep = tool === cut.tool && version === cut.successor;
      return !losesItsStep && !hasSameStep(version, now);
    });
    return changed.map(({ number }) => failure(tool.file, `${tool.name}@${number} would change.`));
  });
}

/** A version that spreads the oldest remaining one would lose what prune takes off that. */
function hasSameStep(was: Version, { changes = [], impact, adapter }: VersionDefinition): boolean {
  return (
    sameJson(was.changes, changes) &&
    was.declaredImpact === impact &&
    was.customAdapter === (adapter === "custom")
  );
}
