import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { positionOf, readText } from "./files.js";
import type { Problem } from "./problem.js";

/** Turns each problem's `at` into a line and column, as near to the fault as the source allows. */
export async function locateProblems(root: string, problems: Problem[]): Promise<Problem[]> {
  return problems.map((problem) => {
    if (problem.line !== undefined || problem.at === undefined) return problem;
    const text = readText(root, problem.file);
    return text === undefined ? problem : { ...problem, ...locateInJson(text, problem.at) };
  });
}

function locateInJson(text: string, at: (string | number)[]): { line: number; column: number } {
  const tree = parseTree(text);
  for (let depth = at.length; tree !== undefined && depth > 0; depth -= 1) {
    const node = findNodeAtLocation(tree, at.slice(0, depth));
    if (node !== undefined) return positionOf(text, node.offset);
  }
  return { line: 1, column: 1 };
}
