// What must hold before versions are deleted.
import { own } from "../../../runtime/core/json.js";
import { effectiveRow, type RoutingTable } from "../../../runtime/routing/index.js";
import { AGENTS_FILE, ROUTING_FILE } from "../../load/folders.js";
import type { Project, Tool, Version } from "../../project/model.js";
import { routedTool } from "../../project/steps.js";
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
      ? "the live routing table"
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
export function findRenaming({ tool, pruned, successor }: Cut, majors: number[]): Problem[] {
  const { number, published } = successor;
  if (successor.tool !== tool.name || published || majors[pruned.length] === number) return [];
  return [
    {
      code: "successor-draft",
      file: tool.file,
      at: ["versions", number],
      message: `${tool.name}@${number} is a draft, and without the versions before it its name under the "major" scheme would change.`,
      remedy: `Run toolpin publish ${tool.name} first.`,
    },
  ];
}
