import { untouchedStamp } from "../../adapters/fingerprint.js";
import { loadProject, type LoadCaches } from "../../load/project.js";
import { ToolCache } from "../../load/tool-cache.js";
import { PlanCache } from "../../plan/cache.js";
import { findDrift, foreignAmong } from "../../plan/drift.js";
import { planProject, type Plan, type Progress, type StepPlan } from "../../plan/plan.js";
import type { Config, Project } from "../../project/model.js";
import { listFolder, readText, removeFiles, withLf, writeFiles } from "../../support/files.js";
import { stopOn, type Problem } from "../../support/problem.js";
import { findEditedSteps } from "./edited-steps.js";

export type Generation = {
  project: Project;
  plan: Plan;
  /** Files under generated/ whose bytes changed. */
  written: string[];
  removed: string[];
  /** The steps that this run made or changed. */
  edited: StepPlan[];
};

type GenerateOptions = Progress &
  LoadCaches & {
    cache?: PlanCache;
    /** Told which files the definitions import, also when they have problems. */
    onSources?: (files: string[]) => Promise<void>;
  };

/** Writes generated/. If there are problems it throws them all, and the disk is untouched. */
export async function generate(root: string, options: GenerateOptions = {}): Promise<Generation> {
  const {
    cache = new PlanCache(),
    tools = new ToolCache(),
    modules,
    onProgress,
    onSources,
  } = options;
  const { project, problems, sources } = await loadProject(root, undefined, { modules, tools });
  await onSources?.(sources);
  const { config } = project;
  const plan = await planProject(project, {
    reuse: (tool) => cache.reuse(project, tool),
    onProgress,
  });
  problems.push(...plan.problems, ...findMissingDefinitions(config));
  const { stale, missing, leftover } = findDrift(config, plan);
  problems.push(...foreignAmong(config, stale).map(takenProblem));
  stopOn(problems);
  // Planning takes a while, and an editor may have saved an adapter since it was read.
  if ([...plan.stubs.keys()].some((file) => isEditedStub(root, file)))
    return generate(root, options);

  const changed = new Set([...stale, ...missing]);
  const edited = findEditedSteps(project, plan, changed);
  // Removing goes first: on a disk that ignores case, a leftover may be a planned file's old name.
  removeFiles(root, leftover);
  const recheck = leftover.length > 0 ? findDrift(config, plan).missing : [];
  for (const file of recheck) changed.add(file);
  writeFiles(
    root,
    new Map([...[...plan.generated].filter(([file]) => changed.has(file)), ...plan.stubs]),
  );
  const unusedStubs = removeUnusedStubs(root, plan);
  tools.keep(root);
  cache.keep(project, plan.tools);
  return { project, plan, written: [...changed], removed: [...leftover, ...unusedStubs], edited };
}

/** A stub that nobody has edited goes with its step, as when the edit that made a draft is undone. */
function removeUnusedStubs(root: string, { tools }: Plan): string[] {
  const unused = tools.flatMap(({ orphans }) =>
    orphans.filter((file) => !isEditedStub(root, file)),
  );
  removeFiles(root, unused);
  for (const tool of tools) tool.orphans = tool.orphans.filter((file) => !unused.includes(file));
  return unused;
}

function findMissingDefinitions({ root, definitions }: Config): Problem[] {
  if (listFolder(root, definitions).length > 0) return [];
  const message = "The folder is missing or empty.";
  const remedy =
    "Run the command in the project's root, or start with toolpin init or toolpin import.";
  return [{ code: "no-definitions", file: definitions, message, remedy, unreadable: true }];
}

function takenProblem(file: string): Problem {
  const message = "gen would overwrite this file, which it did not write.";
  const remedy = 'Move the file, or set "generated" to another folder in toolpin.config.json.';
  return { code: "output-taken", file, line: 1, message, remedy };
}

function isEditedStub(root: string, file: string): boolean {
  const text = readText(root, file);
  return text !== undefined && untouchedStamp(withLf(text)) === undefined;
}
