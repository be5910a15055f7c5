// Where `splitsInto` may lead.
import type { VersionId } from "../../runtime/core/catalog.js";
import type { Step, Tool, Version } from "../project/model.js";
import { branchesOf, stepsOf } from "../project/steps.js";
import type { Problem } from "../support/problem.js";

/** Why no call can be sent to such a version, if that is so. */
type Lookup = (tool: string, version: number) => Pick<Problem, "message" | "remedy"> | undefined;

export function findSplitProblems(tools: Tool[], lookup: Lookup): Problem[] {
  const steps = tools.flatMap((tool) => stepsOf({ tools }, tool));
  const leaving = new Map(steps.map((step) => [step.from, step]));

  /** The versions on a way from `start` to `end`, both included. */
  const wayTo = (start: Version, end: Version, seen: Set<Version>): Version[] | undefined => {
    if (start === end) return [end];
    const step = seen.has(start) ? undefined : leaving.get(start);
    seen.add(start);
    for (const { to } of step ? [step, ...branchesOf({ tools }, step)] : []) {
      const rest = wayTo(to, end, seen);
      if (rest !== undefined) return [start, ...rest];
    }
    return undefined;
  };

  return steps.flatMap((step): Problem[] => {
    const misnamed = (step.splitsInto ?? []).flatMap((target) => {
      const fault = ownTarget(step, target) ?? lookup(target.tool, target.version);
      return fault ? [{ code: "split-target-invalid", ...placeOf(step, target), ...fault }] : [];
    });
    if (misnamed.length > 0) return misnamed;
    return branchesOf({ tools }, step).flatMap(({ from, to }): Problem[] => {
      const way = wayTo(to, from, new Set());
      if (way === undefined) return [];
      const labels = [from, ...way].map(({ tool, number }) => `${tool}@${number}`);
      return [
        {
          code: "split-cycle",
          ...placeOf(step, to),
          message: `splitsInto goes in a circle: ${labels.join(" -> ")}.`,
          remedy: `Name a later version of ${to.tool}, or take out one of these steps.`,
        },
      ];
    });
  });
}

function placeOf(step: Step, target: { tool: string }): Pick<Problem, "file" | "at"> {
  return { file: step.tool.file, at: [...step.at, "splitsInto", target.tool] };
}

function ownTarget({ from, to }: Step, { tool }: VersionId): ReturnType<Lookup> {
  if (tool !== from.tool && tool !== to.tool) return undefined;
  return {
    message: `splitsInto names ${tool}, where this step ${tool === to.tool ? "leads" : "starts"} anyway.`,
    remedy: `Name only other tools. A call that the adapter does not send on goes to ${to.tool}@${to.number}.`,
  };
}
