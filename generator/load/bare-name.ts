// What a call under a tool's bare name means must not change for those who already make it.
import { sameJson } from "../../runtime/core/json.js";
import type { Config, Tool } from "../project/model.js";
import type { Naming } from "../project/published-file.js";
import { numberedVersions, untaggedMajors } from "../project/tag.js";
import type { Findings, Problem } from "../support/problem.js";

export type BareName = Pick<Naming, "unversioned" | "untagged_majors">;

/**
 * Under `stable`, the untagged majors never change. Under another scheme, to move `unversioned`
 * across a break is only a warning once the versions that it named are pruned: their callers are gone.
 */
export function findMovedBareName(
  { scheme }: Config,
  tool: Tool,
  majors: number[],
  { unversioned: before = [], untagged_majors: frozen }: BareName,
): Findings {
  const none: Findings = { problems: [], warnings: [] };
  if (tool.versions.length === 0) return none;
  const history = numberedVersions(tool, majors);
  const untagged = untaggedMajors(history, tool.unversioned);
  if (scheme === "stable" && frozen !== undefined) {
    if (sameJson(frozen, untagged)) return none;
    return { ...none, problems: [untaggedMoved(tool, before, frozen, untagged)] };
  }

  const now = scheme === "stable" && tool.unversioned.length === 0 ? untagged : tool.unversioned;
  const majorOf = (number: number): number =>
    history.find(({ version }) => version === number)?.major ?? number;
  const left = before.filter((one) => !now.map(majorOf).includes(majorOf(one)));
  if (left.length === 0) return none;
  const isServed = tool.versions.some(({ number }) => left.includes(number));
  if (now.some((version) => !before.includes(version))) {
    const problem = moved(tool, left, `it means ${named(now)}, so such a call could be misread`);
    return { ...none, [isServed ? "problems" : "warnings"]: [problem] };
  }
  return isServed ? { ...none, warnings: [moved(tool, left, "such a call is refused")] } : none;
}

function named(versions: number[]): string {
  return versions.map((one) => `v${one}`).join(", ");
}

function moved({ name, file }: Tool, left: number[], outcome: string): Problem {
  return {
    code: "bare-name-moved",
    file,
    at: ["unversioned"],
    message: `As published, a call to the bare name ${name} means ${named(left)}. Here ${outcome}.`,
    remedy: `Keep ${named(left)} in unversioned for as long as anyone may call it that way.`,
  };
}

function untaggedMoved(
  { name, file, unversioned }: Tool,
  before: number[],
  frozen: number[],
  untagged: number[],
): Problem {
  const restore =
    before.length > 0 ? `Write unversioned: [${before.join(", ")}]` : "Take out unversioned";
  const isSameList = sameJson(before, unversioned);
  return {
    code: "bare-name-moved",
    file,
    at: [unversioned.length > 0 ? "unversioned" : "versions"],
    message: `As published, a call to ${name} with no tag is in the major that begins at ${named(frozen)}. Here that would be ${named(untagged)}, so such a call could be misread.`,
    remedy: `${isSameList ? "Restore the tool's oldest versions and tombstones from version control" : restore}. The untagged major never moves, even after it is pruned: callers reach a later one by its tag.`,
  };
}
