import type { Tool } from "../../project/model.js";
import type { Problem } from "../../support/problem.js";
import { pastOf, type Listing, type ToolHistory } from "./history.js";

/** Tools named `x_v2` beside a version 2 of `x`, where the import brings either of the two. */
export function findCollisions(histories: ToolHistory[], tools: Tool[]): Problem[] {
  const newest = new Map(tools.map((tool) => [tool.name, pastOf(tool).at(-1)?.number ?? 0]));
  for (const history of histories) newest.set(history.name, history.newest);
  const byName = new Map(histories.map((history) => [history.name, history]));

  return [...newest.keys()].flatMap((name): Problem[] => {
    const [, stem = "", digits] = /^(.+)_v([1-9]\d*)$/s.exec(name) ?? [];
    const version = Number(digits);
    if (digits === undefined || version > (newest.get(stem) ?? 0)) return [];
    const suffixed = byName.get(name);
    const culprit: Listing | undefined =
      suffixed !== undefined && suffixed.existing === undefined
        ? suffixed.latest
        : byName.get(stem)?.added.find(({ number }) => number === version);
    if (culprit === undefined) return [];
    const [tool, other] = [JSON.stringify(name), JSON.stringify(stem)];
    return [
      {
        code: "name-collision",
        file: culprit.source,
        at: [...culprit.at, "name"],
        message: `The tool ${tool} has the name that version ${version} of ${other} is served under.`,
        remedy: `Rename one of them. If ${tool} is only a version of ${other}, list it under that name in a file of its own.`,
      },
    ];
  });
}
