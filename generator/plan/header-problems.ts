import { withLegalHeaders } from "../../runtime/providers/index.js";
import type { Tool } from "../project/model.js";
import type { Problem } from "../support/problem.js";

/**
 * Each illegal `x-mcp-header` in a draft. A verbatim version records what a server has already
 * listed, so there it is a warning. No such annotation reaches a list.
 */
export function findHeaderProblems({ file, versions }: Tool): {
  problems: Problem[];
  warnings: Problem[];
} {
  const problems: Problem[] = [];
  const warnings: Problem[] = [];
  for (const { number, contract, published, verbatim } of versions) {
    if (published !== undefined) continue;
    withLegalHeaders(contract.input, ({ at, message }) =>
      (verbatim ? warnings : problems).push({
        code: "invalid-header",
        file,
        at: ["versions", number, "input", ...at],
        message: `${message} MCP clients drop such a tool${verbatim ? ", so it is listed without the annotation" : ""}.`,
        remedy: "Correct the annotation, or remove it.",
      }),
    );
  }
  return { problems, warnings };
}
