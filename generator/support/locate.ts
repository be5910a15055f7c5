import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { readText } from "./files.js";
import { positionOf } from "./json-file.js";
import type { Problem } from "./problem.js";

/** Turns each problem's `at` into a line and column, as near to the fault as the source allows. */
export async function locateProblems(root: string, problems: Problem[]): Promise<Problem[]> {
  const inSource = ({ file, line, at }: Problem): boolean =>
    file.endsWith(".ts") && line === undefined && at !== undefined;
  const locateInSource = problems.some(inSource)
    ? (await import("./locate-in-source.js")).sourceLocator(root)
    : undefined;
  return problems.map((problem) => {
    const { file, line, at } = problem;
    if (line !== undefined || at === undefined) return problem;
    try {
      const place = inSource(problem)
        ? locateInSource?.(file, at)
        : locateInJson(readText(root, file), at);
      return { ...problem, ...place };
    } catch (error) {
      // A file that is refused for its depth can be too deep for the parser as well.
      if (error instanceof RangeError) return { ...problem, line: 1 };
      throw error;
    }
  });
}

function locateInJson(
  text: string | undefined,
  at: (string | number)[],
): { line: number; column: number } | undefined {
  if (text === undefined) return undefined;
  const tree = parseTree(text);
  for (let depth = at.length; tree !== undefined && depth > 0; depth -= 1) {
    const node = findNodeAtLocation(tree, at.slice(0, depth));
    if (node !== undefined) return positionOf(text, node.offset);
  }
  return { line: 1, column: 1 };
}
