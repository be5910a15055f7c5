// The planner speaks of steps by number. This says its findings of a tool.ts that does not spell
// every step out: a short one, one that leaves versions out, or one that uses shared changes.
import type { Change } from "../../runtime/core/changes.js";
import type { Project, Tool, Version } from "../project/model.js";
import type { Findings, Problem } from "../support/problem.js";
import { changeCall } from "../support/change-call.js";
import { lineCode } from "./spent-lines.js";

export function asInSource({ tools }: Project, { problems, warnings }: Findings): Findings {
  const byFile = new Map(tools.map((tool) => [tool.file, tool]));
  const restate = (problem: Problem): Problem[] => {
    const tool = byFile.get(problem.file);
    const [key, number] = problem.at ?? [];
    const version = tool?.versions.find((one) => key === "versions" && one.number === number);
    return tool && version ? restated(problem, tool, version) : [problem];
  };
  return {
    problems: problems.flatMap(restate),
    warnings: [...warnings.flatMap(restate), ...tools.flatMap(findIdleImpact)],
  };
}

function restated(problem: Problem, tool: Tool, version: Version): Problem[] {
  const { number, changes, sharedChanges = 0, leftOut, published, positions } = version;
  const [, , key, index] = problem.at ?? [];
  const change = key === "changes" && typeof index === "number" ? changes[index] : undefined;
  const isShared = change !== undefined && Number(index) >= changes.length - sharedChanges;
  // A shared schema answers for all of its uses, and not each of them is asked.
  if (isShared && change.kind === "sameMeaning" && problem.code === "change-unmatched") return [];

  const isOnlyInFile = leftOut === true || (tool.short === true && published !== undefined);
  if (problem.code === "untagged-needless" && isOnlyInFile && published?.step?.untagged) return [];
  if (problem.code === "untagged-call-ambiguous" && tool.short)
    return [{ ...problem, at: ["input"], remedy: problem.remedy + untaggedHint(tool, version) }];
  if (leftOut === true || (isOnlyInFile && change !== undefined)) {
    // A field that returns is declared by the later version.
    const isOfStep =
      (change !== undefined && problem.code !== "ignored-field-returns") ||
      problem.code === "untagged-call-ambiguous";
    const first = `Only published/v${number}.json declares v${number}: write it under versions in tool.ts first. `;
    return [{ ...problem, at: ["name"], remedy: (isOfStep ? first : "") + problem.remedy }];
  }
  if (isShared) {
    const message = `${problem.message} A shared schema declares ${changeCall(change)}.`;
    const isTwice = changes
      .slice(-sharedChanges)
      .some((other) => other !== change && isSequence(change, other));
    const remedy = isTwice
      ? `The schema has changed this field twice since ${tool.name} was published. Delete the earlier line from the schema, and declare what the two edits come to in the changes of ${tool.name}.`
      : problem.remedy;
    return [{ ...problem, at: ["versions", number, change.side], message, remedy }];
  }
  const position = change && positions?.[Number(index)];
  return [position === undefined ? problem : { ...problem, at: ["changes", position] }];
}

/** Whether two lines make the same kind of change to one field, one after the other. */
function isSequence(a: Change, b: Change): boolean {
  if (a.kind !== b.kind || a.side !== b.side) return false;
  if (a.kind === "renamed" && b.kind === "renamed") return a.to === b.from || b.to === a.from;
  return "path" in a && "path" in b && a.path === b.path;
}

function untaggedHint({ versions }: Tool, { number }: Version): string {
  const isNewestMajor = versions.every(({ published }) => (published?.major ?? 0) <= number);
  const isLast = versions.at(-1)?.number === number || versions.at(-1)?.published !== undefined;
  if (!isNewestMajor || !isLast)
    return ` In this file, give the number: untagged: { ${number}: "older" }.`;
  return versions.some(({ untagged }) => untagged !== undefined)
    ? ' To give the same answer as an earlier step did, also add ids: { untagged: "a new name" }.'
    : "";
}

/** An impact is about the whole tool, so any draft may be what its author has in mind. */
function findIdleImpact({ name, file, versions }: Tool): Problem[] {
  const { number, published, spent = [] } = versions.at(-1) ?? {};
  const impact = spent.find((line) => "key" in line && line.key === "impact");
  if (impact === undefined || published !== undefined) return [];
  return [
    {
      code: "impact-spent",
      file,
      at: ["impact"],
      message: `${lineCode(impact)} was used by an earlier step, and does not apply to ${name}@${number}.`,
      remedy: 'Delete it or, to apply it again, add ids: { impact: "a new name" }.',
    },
  ];
}
