// What must hold before versions are deleted.
import type { VersionId } from "../../../runtime/core/catalog.js";
import type { Status } from "../../../runtime/routing/index.js";
import { AGENTS_FILE, ROUTING_FILE } from "../../load/folders.js";
import type { Project } from "../../project/model.js";
import { idOf, stepsOf } from "../../project/steps.js";
import type { Problem } from "../../support/problem.js";
import { cutOf, type Cut } from "./cut.js";

/** The versions that may still have callers. `--force` skips this check. */
export function findServed(
  { tool, pruned }: Cut,
  statusOf: (id: VersionId) => Status | undefined,
  hasStore: boolean,
): Problem[] {
  return pruned.flatMap(({ number }): Problem[] => {
    const status = statusOf({ tool: tool.name, version: number });
    if (status === "rejecting" || status === "deleted") return [];
    const source = hasStore
      ? "the live routing table, or in a running process's own (see toolpin status)"
      : "the committed routing table (no --store was given)";
    const retire = tool.removed
      ? "Deploy its removal first."
      : hasStore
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
export function findDependants(project: Project, cuts: Cut[]): Problem[] {
  return [...findPins(project, cuts), ...findEnteringSteps(project, cuts)];
}

function findPins({ config, agents }: Project, cuts: Cut[]): Problem[] {
  return Object.entries(agents).flatMap(([agent, pins]) =>
    Object.entries(pins).flatMap(([tool, version]): Problem[] => {
      const cut = cutOf(cuts, { tool, version });
      if (cut === undefined) return [];
      const next = cut.tool.removed === undefined ? cut.successor : undefined;
      return [
        {
          code: "version-pinned",
          file: `${config.definitions}/${AGENTS_FILE}`,
          at: [agent, tool],
          message: `The agent ${JSON.stringify(agent)} pins ${tool}@${version}.`,
          remedy: next
            ? `Move it to ${next.tool}@${next.number} or later first.`
            : "The tool is removed, so delete the pin.",
        },
      ];
    }),
  );
}

/** The steps that stay, and that continue in a pruned version or send some of their calls to one. */
function findEnteringSteps(project: Project, cuts: Cut[]): Problem[] {
  const steps = project.tools
    .flatMap((tool) => stepsOf(project, tool))
    .filter(({ from }) => !cutOf(cuts, idOf(from)));
  return steps.flatMap(({ tool: { name, file }, from, to, splitsInto = [], at }) =>
    [idOf(to), ...splitsInto].flatMap((target, index): Problem[] => {
      const cut = cutOf(cuts, target);
      if (cut === undefined) return [];
      const isSplit = index > 0;
      const next = isSplit ? undefined : cut.successor;
      const otherWay = next ? `, or point replacedBy at ${next.tool}@${next.number}` : "";
      return [
        {
          code: "version-in-chain",
          file,
          at: isSplit ? [...at, "splitsInto"] : at,
          message: `${isSplit ? `Some calls to ${name}@${from.number}` : `Calls to ${name}`} go through ${target.tool}@${target.version}.`,
          remedy: `Run toolpin prune ${name} --through ${from.number} first${otherWay}.`,
        },
      ];
    }),
  );
}

/** Only publishing fixes a version's `major`; a draft that comes first takes its own number. */
export function findRenumbering(
  { config }: Project,
  { tool, pruned, successor }: Cut,
  majors: number[],
): Problem[] {
  if (successor?.tool !== tool.name) return [];
  const { number, published } = successor;
  if (published || majors[pruned.length] === number) return [];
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
