// How the disk differs from what gen would leave on it.
import { firstFew } from "../../../runtime/core/text.js";
import { findDrift } from "../../plan/drift.js";
import type { Plan } from "../../plan/plan.js";
import type { Project } from "../../project/model.js";
import { generatedPath } from "../../project/names.js";
import { readText } from "../../support/files.js";
import type { Problem } from "../../support/problem.js";

const REMEDY = "Run npm run gen, and commit the result.";

/** Past this many files of one kind, one problem stands for them all. */
const MOST_LISTED = 10;

const DRIFT = {
  stale: { code: "output-stale", state: "not what the definitions now give" },
  missing: { code: "output-missing", state: "missing" },
  leftover: { code: "output-leftover", state: "left over from a version or a tool that is gone" },
};

/**
 * With `complete` false the plan lacks a broken tool, so only the folders of the others can be
 * judged: the files that all tools share would look stale, and the broken tool's left over.
 */
export function findOutputProblems(project: Project, plan: Plan, complete: boolean): Problem[] {
  const { config } = project;
  const drift = findDrift(config, plan);
  const folders = project.tools.map((tool) => `${generatedPath(config, tool)}/`);
  const canJudge = (file: string): boolean =>
    complete || folders.some((folder) => file.startsWith(folder));
  const generated = (["stale", "missing", "leftover"] as const).flatMap((kind): Problem[] => {
    const { code, state } = DRIFT[kind];
    const files = drift[kind].filter(canJudge);
    const problem = (file: string, message: string): Problem => ({
      code,
      file,
      message,
      remedy: REMEDY,
    });
    if (files.length <= MOST_LISTED)
      return files.map((file) => problem(file, `The file is ${state}.`));
    const lines = [`${files.length} files are ${state}:`, ...firstFew(files, MOST_LISTED)];
    return [problem(config.generated, lines.join("\n  "))];
  });
  const stubs = [...plan.stubs.keys()].map((file): Problem => {
    return readText(config.root, file) === undefined
      ? {
          code: "stub-missing",
          file,
          message: "This step needs an adapter, and has none.",
          remedy: "Run npm run gen, and finish the stub that it writes.",
        }
      : {
          code: "stub-stale",
          file,
          message: "This stub was written for other schemas.",
          remedy: REMEDY,
        };
  });
  return [...generated, ...stubs];
}
