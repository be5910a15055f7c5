// What must hold between tools.
import { suffixName } from "../../runtime/toolbox/index.js";
import type { Config, Tool } from "../project/model.js";
import { definitionPath } from "../project/names.js";
import type { Problem } from "../support/problem.js";
import type { ToolSource } from "./tool.js";

/** A wire name must mean one thing under every scheme, and a folder one thing on every disk. */
export function findCollisions(config: Config, sources: ToolSource[]): Problem[] {
  const fileOf = (source: ToolSource): string => definitionPath(config, source, "tool.ts");
  const suffixed = new Map<string, string>();
  for (const { definition, tombstones } of sources) {
    const numbers = [
      ...Object.keys(definition.versions).map(Number),
      ...tombstones.map(({ version }) => version),
    ];
    for (const number of numbers)
      suffixed.set(suffixName(definition.name, number), `version ${number} of ${definition.name}`);
  }

  const names = new Map<string, ToolSource>();
  const folders = new Map<string, ToolSource>();
  const problems: Problem[] = [];
  for (const source of sources) {
    const { name } = source.definition;
    const report = (code: string, message: string, remedy: string): void => {
      problems.push({ code, file: fileOf(source), at: ["name"], message, remedy });
    };
    const sameName = names.get(name);
    const sameFolder = folders.get(source.folder.toLowerCase());
    if (sameName !== undefined) {
      report(
        "duplicate-name",
        `${fileOf(sameName)} also declares ${JSON.stringify(name)}.`,
        "Rename one, or make it a version of the other.",
      );
    } else if (suffixed.has(name)) {
      report(
        "name-collision",
        `${JSON.stringify(name)} is also what a model calls ${suffixed.get(name)}.`,
        "Rename this tool, or make it a version of that one.",
      );
    } else if (sameFolder !== undefined) {
      report(
        "folder-collision",
        `This folder and ${sameFolder.folder} differ only in letter case, so they are one folder on macOS and Windows.`,
        "Rename one folder; the tool's name can stay.",
      );
    }
    names.set(name, source);
    folders.set(source.folder.toLowerCase(), source);
  }
  return problems;
}

/** Why no such version can be pinned or continued in, if that is so. */
type Lookup = (tool: string, version: number) => Pick<Problem, "message" | "remedy"> | undefined;

/** With `complete` false some tool did not load, and a name that is unknown may be that tool's. */
export function versionLookup(tools: Tool[], complete: boolean): Lookup {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  return (name, version) => {
    const tool = byName.get(name);
    if (tool === undefined) {
      const message = `There is no tool ${JSON.stringify(name)}.`;
      return complete ? { message, remedy: "Correct the name, or add the tool." } : undefined;
    }
    const numbers = tool.versions.map(({ number }) => number);
    if (numbers.includes(version)) return undefined;
    const pruned = tool.tombstones.find((tombstone) => tombstone.version === version)?.replacedBy;
    return pruned === undefined
      ? { message: `${name} has no v${version}.`, remedy: `Use one of: ${numbers.join(", ")}.` }
      : {
          message: `${name}@${version} was pruned.`,
          remedy: `Use ${pruned.tool}@${pruned.version} or later.`,
        };
  };
}

export function findReplacementProblems(tools: Tool[], lookup: Lookup): Problem[] {
  const successors = new Map(tools.map(({ name, replacedBy }) => [name, replacedBy?.tool]));
  return tools.flatMap(({ name, file, replacedBy }): Problem[] => {
    if (replacedBy === undefined) return [];
    const at = ["replacedBy"];
    const missing = lookup(replacedBy.tool, replacedBy.version);
    if (missing !== undefined) return [{ code: "replacement-missing", file, at, ...missing }];

    const trail = [name];
    let next = successors.get(name);
    for (; next !== undefined && !trail.includes(next); next = successors.get(next))
      trail.push(next);
    if (next !== name) return [];
    const message = `replacedBy goes in a circle: ${[...trail, name].join(" -> ")}.`;
    return [
      {
        code: "replacement-cycle",
        file,
        at,
        message,
        remedy: "Remove it from the tool that has the handler.",
      },
    ];
  });
}

export function findPinProblems(
  agents: Record<string, Record<string, number>>,
  file: string,
  lookup: Lookup,
): Problem[] {
  return Object.entries(agents).flatMap(([agent, pins]) =>
    Object.entries(pins).flatMap(([tool, version]): Problem[] => {
      const missing = lookup(tool, version);
      if (missing === undefined) return [];
      const message = `The agent ${JSON.stringify(agent)} pins ${tool}@${version}. ${missing.message}`;
      return [{ code: "pin-missing", file, at: [agent, tool], message, remedy: missing.remedy }];
    }),
  );
}
