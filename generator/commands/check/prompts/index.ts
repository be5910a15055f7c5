// Holds the prompts, skills and allow-lists that the settings name to the tools that are listed.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { escapePath, globSync } from "tinyglobby";
import { compareText, own } from "../../../../runtime/core/json.js";
import { quote } from "../../../../runtime/core/text.js";
import { CONFIG_FILE } from "../../../load/config.js";
import type { Plan } from "../../../plan/plan.js";
import type { Config, Project } from "../../../project/model.js";
import { readText } from "../../../support/files.js";
import { collecting, type Problem } from "../../../support/problem.js";
import { promptScanner } from "./scan.js";

export function findPromptProblems(project: Project, plan: Plan, now: number): Problem[] {
  const { root, prompts } = project.config;
  if (prompts.globs.length === 0) return [];
  const { files, problems } = findFiles(project.config);
  const scan = promptScanner(project, plan, now);
  const unread: Problem[] = [];
  const stale = files.flatMap((file) => {
    const kept = own(prompts.exceptions, file) ?? [];
    return scan(collecting(unread, () => readText(root, file)) ?? "").flatMap(
      ({ word, ...finding }) => (kept.includes(word) ? [] : [{ ...finding, file }]),
    );
  });
  const remedy = 'Save it as UTF-8 or, if it is no prompt, leave it out of "prompts".';
  return [...problems, ...unread.map((problem) => ({ ...problem, remedy })), ...stale];
}

function findFiles(config: Config): { files: string[]; problems: Problem[] } {
  const { globs } = config.prompts;
  const isExclusion = (glob: string): boolean => glob.startsWith("!");
  // toolpin's own files hold old names by design.
  const ignore = [
    "**/{node_modules,.git}/**",
    CONFIG_FILE,
    `${escapePath(config.generated)}/**`,
    `${escapePath(config.definitions)}/**/*.{ts,json}`,
    ...globs.filter(isExclusion).map((glob) => glob.slice(1)),
  ];
  const problems: Problem[] = [];
  const files = globs.flatMap((glob, index) => {
    if (isExclusion(glob)) return [];
    // A real path may hold a glob's signs, as app/(chat)/prompt.ts does.
    const pattern = existsSync(resolve(config.root, glob)) ? escapePath(glob) : glob;
    const found = globSync(pattern, { cwd: config.root, dot: true, ignore });
    if (found.length > 0) return found;
    problems.push({
      code: "prompts-unmatched",
      file: CONFIG_FILE,
      at: ["prompts", index],
      message: `The glob ${quote(glob)} matches no file to check.`,
      remedy: `Write it from the folder of ${CONFIG_FILE}, with / between folders, or take it out.`,
    });
    return [];
  });
  return { files: [...new Set(files)].toSorted(compareText), problems };
}
