import type { Problem } from "../../support/problem.js";

/** Problems fail the gate; warnings are only mentioned. */
export type Findings = { problems: Problem[]; warnings: Problem[] };

/** Two stages that read one broken file both report it. */
export function uniqueProblems(problems: Problem[]): Problem[] {
  const keyOf = ({ code, file, line, at, message }: Problem): string =>
    JSON.stringify([code, file, line, at, message]);
  return [...new Map(problems.map((problem) => [keyOf(problem), problem])).values()];
}
