// What must hold before versions are deleted.
import type { ToolDefinition, VersionDefinition } from "../../../runtime/core/define.js";
import { own, sameJson } from "../../../runtime/core/json.js";
import { effectiveRow, type RoutingTable } from "../../../runtime/routing/index.js";
import { readContract } from "../../load/contract.js";
import { AGENTS_FILE, ROUTING_FILE } from "../../load/folders.js";
import { loadModules } from "../../load/modules.js";
import type { Project, Tool, Version } from "../../project/model.js";
import { routedTool } from "../../project/steps.js";
import { contractHash } from "../../support/hash.js";
import type { Problem } from "../../support/problem.js";

/** The tool's oldest versions, and the version that their callers are sent to. */
export type Cut = { tool: Tool; pruned: Version[]; successor: Version };

/** The versions that may still have callers. `--force` skips this check. */
export function findServed(
  { tool, pruned }: Cut,
  table: RoutingTable,
  hasStore: boolean,
): Problem[] {
  return pruned.flatMap(({ number }): Problem[] => {
    const { status } = effectiveRow(table, routedTool(tool), number, Date.now());
    if (status === "rejecting" || status === "deleted") return [];
    const source = hasStore
      ? "the live routing table, or in a running process's own (see toolpin status)"
      : "the committed routing table (no --store was given)";
    const retire = hasStore
      ? `Retire it with toolpin sunset, or run toolpin route ${tool.name}@${number} --status rejecting.`
      : `Name the fleet's store with --store, or give the version "status": "rejecting" in ${ROUTING_FILE} and deploy that first.`;
    return [
      {
        code: "version-not-rejecting",
        file: tool.file,
        at: ["versions", number],
        message: `${tool.name}@${number} is ${status} in ${source}, so it may still have callers.`,
        remedy: `${retire} To delete it anyway, add --force.`,
      },
    ];
  });
}

/** What in the project would point at nothing. */
export function findDependants(
  { config, agents, tools }: Project,
  { tool, pruned, successor }: Cut,
): Problem[] {
  const isPruned = (version: number | undefined): boolean =>
    pruned.some(({ number }) => number === version);
  const instead = `${successor.tool}@${successor.number}`;
  const pins = Object.entries(agents)
    .filter(([, pinned]) => isPruned(own(pinned, tool.name)))
    .map(([agent, pinned]) => ({
      code: "version-pinned",
      file: `${config.definitions}/${AGENTS_FILE}`,
      at: [agent, tool.name],
      message: `The agent ${JSON.stringify(agent)} pins ${tool.name}@${own(pinned, tool.name)}.`,
      remedy: `Move it to ${instead} or later first.`,
    }));
  const replaced = tools
    .filter(({ replacedBy }) => replacedBy?.tool === tool.name && isPruned(replacedBy.version))
    .map(({ name, file, replacedBy, versions }) => ({
      code: "version-in-chain",
      file,
      at: ["replacedBy"],
      message: `Calls to ${name} go through ${tool.name}@${replacedBy?.version}.`,
      remedy: `Run toolpin prune ${name} --through ${versions.at(-1)?.number} first, or point replacedBy at ${instead}.`,
    }));
  return [...pins, ...replaced];
}

/** Only publishing fixes a version's `major`; a draft that comes first takes its own number. */
export function findRenumbering(
  { config }: Project,
  { tool, pruned, successor }: Cut,
  majors: number[],
): Problem[] {
  const { number, published } = successor;
  if (successor.tool !== tool.name || published || majors[pruned.length] === number) return [];
  const effect =
    config.scheme === "stable"
      ? `it would leave the major that begins at v${majors[pruned.length]}, whose calls it answers`
      : 'its name under the "major" scheme would change';
  return [
    {
      code: "successor-draft",
      file: tool.file,
      at: ["versions", number],
      message: `${tool.name}@${number} is a draft, and without the versions before it ${effect}.`,
      remedy: `Run toolpin publish ${tool.name} first.`,
    },
  ];
}

/**
 * Runs the definitions with the new tool.ts, since any of them may have read a pruned version.
 * `source` is what tool.ts becomes, unless it goes too.
 */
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
      "Move what the versions share into a constant, and give each its own changes, impact, untagged and adapter.",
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
function hasSameStep(was: Version, now: VersionDefinition): boolean {
  const { changes = [], impact, untagged, adapter } = now;
  return (
    sameJson(was.changes, changes) &&
    was.declaredImpact === impact &&
    was.untagged === untagged &&
    was.customAdapter === (adapter === "custom")
  );
}
