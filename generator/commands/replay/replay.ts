import { statSync } from "node:fs";
import { CallReader, type RecordingOptions } from "../../../runtime/operations/replay/index.js";
import { loadProject } from "../../load/project.js";
import { PlanCache } from "../../plan/cache.js";
import { loadCatalog, planProject } from "../../plan/plan.js";
import { writeFiles } from "../../support/files.js";
import { stopOn, type Problem } from "../../support/problem.js";
import { generate } from "../gen/generate.js";
import { DraftTrials, type DraftReport } from "./drafts.js";
import { FileReplay, type Replay } from "./file.js";
import { Output } from "./output.js";
import { FixtureCandidates, type Saved } from "./save.js";
import { byVersion, Tally, type Failure, type FailureKind, type VersionRow } from "./tally.js";

type ReplayOptions = RecordingOptions & {
  save?: boolean;
  /** Where to write the one file, upgraded. */
  out?: string;
  mostListed: number;
  onProgress?: (calls: number) => void;
};

export type ReplayReport = {
  calls: number;
  versions: VersionRow[];
  other_tools: { name: string; calls: number }[];
  drafts: DraftReport[];
  failure_counts: Record<FailureKind, number>;
  failures: Failure[];
  /** Files that hold no call at all. */
  empty_files: string[];
  saved?: Saved[];
  upgrade?: { out: string; upgraded: number; failed: number };
};

/** Runs the definitions and adapters as they are now, whatever state generated/ is in. */
export async function replay(
  root: string,
  files: string[],
  options: ReplayOptions,
): Promise<ReplayReport> {
  const { project, problems } = await loadProject(root);
  const cache = new PlanCache();
  const plan = await planProject(project, { reuse: (tool) => cache.reuse(project, tool) });
  problems.push(...plan.problems, ...files.flatMap(findFileProblems));
  stopOn(problems);

  const { out, save, mostListed, onProgress } = options;
  const reader = new CallReader(await loadCatalog(project, plan), options);
  const output = out === undefined ? undefined : await Output.open(out, files[0] ?? "");
  const [tally, drafts] = [new Tally(mostListed), new DraftTrials(project)];
  const candidates = save ? new FixtureCandidates() : undefined;
  const upgrade = output && { output, upgraded: 0, failed: 0 };
  const parts: Replay = { reader, tally, drafts, candidates, upgrade, onProgress };
  const emptyFiles: string[] = [];
  try {
    for (const file of files) {
      const before = tally.calls;
      await new FileReplay(file, parts).run();
      if (tally.calls === before) emptyFiles.push(file);
    }
    if (emptyFiles.length === 0) await output?.keep();
  } finally {
    await output?.discard();
  }

  const saving = candidates?.plan(project);
  if (saving !== undefined && saving.files.size > 0) {
    writeFiles(root, saving.files);
    await generate(root);
  }
  return {
    calls: tally.calls,
    versions: tally.versions,
    other_tools: tally.otherTools.ranked().map(([name, calls]) => ({ name, calls })),
    drafts: drafts.report().sort(byVersion),
    failure_counts: tally.failureCounts,
    failures: tally.failures,
    empty_files: emptyFiles,
    ...(saving && { saved: saving.saved.sort(byVersion) }),
    ...(out !== undefined &&
      emptyFiles.length === 0 && {
        upgrade: { out, upgraded: upgrade?.upgraded ?? 0, failed: upgrade?.failed ?? 0 },
      }),
  };
}

function findFileProblems(file: string): Problem[] {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats !== undefined && !stats.isDirectory()) return [];
  const message = stats === undefined ? "There is no such file." : "This is a folder.";
  return [{ code: "file-unreadable", file, message, remedy: "Check the path.", unreadable: true }];
}
