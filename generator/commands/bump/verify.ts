// Nothing is written until the rewritten files have been run and compared with what they must say.
import type { Contract } from "../../../runtime/core/catalog.js";
import { editedProblem } from "../../load/contract-edits.js";
import { loadProject, type LoadedProject } from "../../load/project.js";
import type { Project, Version } from "../../project/model.js";
import { findTool, findVersion } from "../../project/steps.js";
import type { Files } from "../../support/files.js";
import { contractHash } from "../../support/hash.js";
import { stopOn, type Problem } from "../../support/problem.js";
import { METHODS, rewriteTool, type Method, type ToolBump } from "./rewrite.js";

/** The new text of each tool.ts. Throws a `ProblemsError` if no rewriting gives the right contracts. */
export async function verifiedRewrite(
  before: Project,
  bumps: ToolBump[],
  base: Files,
): Promise<Files> {
  const files: Files = new Map();
  const methods = new Map(bumps.map((bump) => [bump, new Map<number, Method>()]));
  let pending = bumps;
  for (let round = 1; ; round += 1) {
    for (const bump of pending)
      files.set(bump.tool.file, await rewriteTool(bump, methods.get(bump) ?? new Map()));
    const after = await loadProject(before.config.root, new Map([...base, ...files]));
    const fallback = METHODS[round];
    pending = bumps.filter((bump) => unrestored(bump, after.project).length > 0);
    if (pending.length === 0 || fallback === undefined) {
      const problems = findMismatches(before, bumps, after);
      stopOn(problems);
      return files;
    }
    for (const bump of pending) {
      for (const { number } of unrestored(bump, after.project))
        methods.get(bump)?.set(number, fallback);
    }
  }
}

function unrestored({ tool }: ToolBump, after: Project): Version[] {
  return tool.versions.filter(({ number, pendingEdit }) => {
    const now = findVersion(after, { tool: tool.name, version: number });
    return pendingEdit !== undefined && (now === undefined || now.pendingEdit !== undefined);
  });
}

function findMismatches(before: Project, bumps: ToolBump[], after: LoadedProject): Problem[] {
  return before.tools.flatMap((tool): Problem[] => {
    const { name, file } = tool;
    const bump = bumps.find((one) => one.tool === tool);
    const failure = (number: number | undefined, message: string): Problem => ({
      code: "bump-failed",
      file,
      at: number === undefined ? ["versions"] : ["versions", number],
      message: `bump wrote nothing, since ${message}`,
      remedy: "Undo the edit, and write the new version by hand.",
    });
    if (findTool(after.project, name) === undefined) {
      const cause = after.problems.find((problem) => problem.file === file) ?? after.problems[0];
      return [failure(undefined, `${name} would no longer load: ${cause?.message}`)];
    }

    const mint = bump?.mint;
    const mismatches = [...tool.versions, ...(mint ? [mint.next] : [])].flatMap((version) => {
      const now = findVersion(after.project, { tool: name, version: version.number });
      const given = now?.pendingEdit ?? now?.contract;
      let wanted: Contract = bump ? version.contract : (version.pendingEdit ?? version.contract);
      // An alias lasts for one version, so the new one has only those of its own renames.
      if (version === mint?.next) wanted = { ...wanted, aliases: given?.aliases };
      if (given !== undefined && contractHash(given) === contractHash(wanted)) return [];
      const shown = given && editedProblem({ ...version, contract: wanted }, given, file).message;
      const difference = shown?.slice(shown.indexOf("\n")) ?? " it would be missing.";
      return [
        failure(
          version.number,
          `${name}@${version.number} would not come out as it must:${difference}`,
        ),
      ];
    });
    const examples = after.problems
      .filter((problem) => bump && problem.file === file && problem.code === "invalid-example")
      .map((problem) => ({ ...problem, at: ["versions", mint?.old.number ?? 0, "examples"] }));
    return [...mismatches, ...examples];
  });
}
