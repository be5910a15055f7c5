import {
  defaultVersion,
  effectiveRow,
  parseRouting,
  type EffectiveRow,
} from "../../../runtime/routing/index.js";
import { AGENTS_FILE } from "../../load/folders.js";
import type { Project } from "../../project/model.js";
import { findTool, routedTool } from "../../project/steps.js";
import type { Problem } from "../../support/problem.js";

/** Pins that routing.json closes, or is closing. The loader reports those to versions that are gone. */
export function findClosedPins(project: Project, now: number): Problem[] {
  const { table } = parseRouting(project.routing);
  const file = `${project.config.definitions}/${AGENTS_FILE}`;
  return Object.entries(project.agents).flatMap(([agent, pins]) =>
    Object.entries(pins).flatMap(([name, version]): Problem[] => {
      const tool = findTool(project, name);
      if (!tool?.versions.some(({ number }) => number === version)) return [];
      const routed = routedTool(tool);
      const row = effectiveRow(table, routed, version, now);
      const state = describeClosed(row);
      if (state === undefined) return [];
      const open = defaultVersion(table, routed, now);
      const successor =
        tool.replacedBy ?? (open === undefined ? undefined : { tool: name, version: open });
      return [
        {
          code:
            row.status === "retired" && row.killed !== "permanent" ? "pin-retired" : "pin-refused",
          file,
          at: [agent, name],
          message: `The agent ${JSON.stringify(agent)} pins ${name}@${version}, which routing.json ${state}.`,
          remedy: successor
            ? `Move the agent to ${successor.tool}@${successor.version}.`
            : "Remove the pin, or change the row.",
        },
      ];
    }),
  );
}

/** A temporary kill is an incident, and must not block the deploy that ends it. */
function describeClosed({ status, killed, sunset_at }: EffectiveRow): string | undefined {
  if (killed === "permanent") return "has killed for good";
  if (status === "active" || status === "deprecated") return undefined;
  const deadline = status === "rejecting" && sunset_at ? ` (sunset_at ${sunset_at})` : "";
  return `has as ${status}${deadline}`;
}
