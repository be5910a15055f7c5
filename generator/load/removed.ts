// Which tools are removed: by their own `removed`, by their tombstones, or through `replacedBy`.
import type { Tool } from "../project/model.js";
import type { Problem } from "../support/problem.js";

/** Calls to a replaced tool reach its successor's handler, so it is removed when that one is. */
export function withRemovals(tools: Tool[]): Tool[] {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  return tools.map((start) => {
    const seen = new Set<Tool>();
    for (let tool: Tool | undefined = start; tool !== undefined && !seen.has(tool);) {
      seen.add(tool);
      const end: Pick<Tool, "removed"> & { replacedBy?: { tool: string } } =
        tool.versions.length > 0 ? tool : (tool.tombstones.at(-1) ?? tool);
      if (end.removed !== undefined) return { ...start, removed: end.removed };
      tool = end.replacedBy && byName.get(end.replacedBy.tool);
    }
    return start;
  });
}

/** `tool` is as its own tool.ts declares it. */
export function findRemovalProblems(tool: Tool): Problem[] {
  const { name, file, removed, replacedBy, versions, tombstones } = tool;
  if (versions.length > 0 && tombstones.at(-1)?.removed !== undefined) {
    const message = `${name} was removed and pruned. Its name is reserved, since callers may still hold its schema.`;
    const remedy = "Give the new tool another name, in a folder of its own.";
    return [{ code: "name-reserved", file, at: ["name"], message, remedy }];
  }
  const invalid = (message: string, remedy: string): Problem[] => [
    { code: "invalid-definition", file, at: ["removed"], message, remedy },
  ];
  if (removed?.trim() === "")
    return invalid("removed is blank.", "Say what a caller should do instead of calling the tool.");
  if (removed === undefined || replacedBy === undefined) return [];
  return invalid(
    `${name} has both removed, which refuses its calls, and replacedBy, which sends them to ${replacedBy.tool}.`,
    `Keep one. To stop serving a replaced tool, retire its versions and prune it.`,
  );
}
