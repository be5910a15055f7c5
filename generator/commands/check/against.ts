// Compares published history with a git ref: what this branch undid, and what both branches minted.
import { stepEdits } from "../../load/step-edits.js";
import type { Plan } from "../../plan/plan.js";
import { recordedStep } from "../../project/declarations.js";
import type { Project } from "../../project/model.js";
import { isTombstone, type PublishedEntry } from "../../project/published-file.js";
import { findTool, findVersion } from "../../project/steps.js";
import { readText, withLf } from "../../support/files.js";
import type { Findings, Problem } from "../../support/problem.js";
import { findUndoneDeclarations } from "./declarations.js";
import { findFork, readCommitted } from "./git.js";
import { historyAt, historyOnDisk, type Filed, type History } from "./histories.js";
import { projectIn } from "./moved.js";
import { describeRewrite, recordsChanged } from "./rewrites.js";

type Comparison = {
  project: Project;
  ref: string;
  baseCommit: string;
  /** The ref has the project in another folder. */
  isMoved: boolean;
  /** Where the branches parted, the ref as it is now, and the working tree. */
  base: History;
  theirs: History;
  ours: History;
};

export function checkAgainst(project: Project, plan: Plan, ref: string): Findings {
  const { root } = project.config;
  const commits = findFork(root, ref);
  const fork = { tip: projectIn(project, commits.tip), base: projectIn(project, commits.base) };
  const theirs = historyAt(root, fork.tip);
  const base = fork.base === fork.tip ? theirs : historyAt(root, fork.base);
  const ours = historyOnDisk(project.config);
  const isMoved = fork.tip !== commits.tip;
  const comparison = { project, ref, isMoved, baseCommit: fork.base, base, theirs, ours };

  const damaged = new Set([...base.problems, ...theirs.problems]);
  const unread = [...damaged].map((problem) => unreadAt(ref, problem));
  const declarations = findUndoneDeclarations(project, plan, fork.base, base, theirs);
  return {
    problems: [
      ...ours.problems,
      ...declarations.problems,
      ...unread.filter(({ unreadable }) => unreadable),
      ...[...base.entries].flatMap(([id, before]) => undone(comparison, id, before) ?? []),
      ...[...theirs.entries].flatMap(([id, filed]) => mintedTwice(comparison, id, filed) ?? []),
    ],
    warnings: [
      ...declarations.warnings,
      ...unread.filter(({ unreadable }) => !unreadable),
      ...[...base.entries].flatMap(([id, before]) => updatedRecords(comparison, id, before) ?? []),
      ...(theirs.entries.size === 0 ? [nothingPublished(project, ref)] : []),
    ],
  };
}

/** Measured from the merge base, so that the branch answers only for what it did itself. */
function undone(comparison: Comparison, id: string, before: Filed): Problem | undefined {
  const { ref, theirs, ours, isMoved } = comparison;
  const [now, atRef] = [ours.entries.get(id), theirs.entries.get(id)];
  const restore = isMoved
    ? `Restore it from ${ref}, where the project has another folder.`
    : `Restore it: git checkout ${ref} -- ${atRef?.file ?? before.file}`;
  if (now === undefined) {
    if (atRef === undefined || ours.problems.some(({ file }) => file === before.file)) return;
    const pruned = isTombstone(before.entry);
    return {
      code: pruned ? "tombstone-deleted" : "published-deleted",
      file: before.file,
      message: pruned
        ? `${id} is pruned in ${ref}, but the tombstone that reserves its number is gone.`
        : `${id} is published in ${ref}, but its file is gone. Running conversations may hold it.`,
      remedy: pruned ? restore : `To remove a version, use toolpin prune. ${restore}`,
    };
  }
  const rewrite = describeRewrite(before.entry, now.entry);
  if (rewrite === undefined) return;
  if (atRef !== undefined && describeRewrite(atRef.entry, now.entry) === undefined) return;
  const revived = isTombstone(before.entry) && !isTombstone(now.entry);
  return {
    code: revived ? "tombstone-revived" : "published-refrozen",
    file: now.file,
    at: ["hash"],
    message: `${id} is not what ${ref} has: ${rewrite}.`,
    remedy: `Published history only grows: put the change in a new version. ${restore}`,
  };
}

function mintedTwice(comparison: Comparison, id: string, theirs: Filed): Problem | undefined {
  const { project, ref, base, ours } = comparison;
  if (base.entries.has(id) || base.problems.some(({ file }) => file === theirs.file)) return;
  const { tool, version } = theirs.entry;
  const clash = (place: Pick<Problem, "file" | "at">, state: string): Problem => {
    const taken = [...comparison.theirs.entries.values()].filter(
      ({ entry }) => entry.tool === tool,
    );
    const free = Math.max(...taken.map(({ entry }) => entry.version)) + 1;
    return {
      code: "version-minted-twice",
      ...place,
      message: `Both ${ref} and this branch made ${id}: it is published there, and ${state} here with other content.`,
      remedy: `Merge ${ref}, then run toolpin rebase ${ref} to renumber yours to v${free}.`,
    };
  };
  const published = ours.entries.get(id);
  if (published !== undefined) {
    const same = isSameVersion(theirs.entry, published.entry);
    return same ? undefined : clash({ file: published.file, at: ["hash"] }, "published");
  }
  const [draft, file] = [findVersion(project, theirs.entry), findTool(project, tool)?.file];
  if (draft === undefined || file === undefined || draft.hash === theirs.entry.hash) return;
  // A draft that both branches inherited is the ref's to finish.
  if (isUntouched(comparison, file)) return;
  return clash({ file, at: ["versions", version] }, "a draft");
}

/** A file of format 1 does not say what its step means, so it agrees with any. */
export function isSameVersion(a: PublishedEntry, b: PublishedEntry): boolean {
  if (a.hash !== b.hash || a.major !== b.major) return false;
  const [theirs, ours] = [a, b].map((one) => (isTombstone(one) ? undefined : recordedStep(one)));
  return theirs === undefined || ours === undefined || stepEdits(theirs, ours).length === 0;
}

function isUntouched({ project, baseCommit }: Comparison, file: string): boolean {
  const { root } = project.config;
  const before = readCommitted(root, baseCommit, file).get(file);
  return before !== undefined && withLf(before) === withLf(readText(root, file) ?? "");
}

function updatedRecords(comparison: Comparison, id: string, before: Filed): Problem | undefined {
  const now = comparison.ours.entries.get(id);
  if (now === undefined || describeRewrite(before.entry, now.entry) !== undefined) return;
  const changed = recordsChanged(before.entry, now.entry);
  if (changed === undefined) return;
  return {
    code: "fixtures-updated",
    file: now.file,
    at: ["records"],
    message: `The fixtures of ${id} were updated since ${comparison.ref}: ${changed}.`,
    remedy: "Review the file's diff: it shows what changes for older callers.",
  };
}

/** A damaged file in the ref is a warning, so that a branch can repair it. A newer format is an error. */
function unreadAt(ref: string, { code, file, message, remedy }: Problem): Problem {
  const tooNew = code === "format-too-new";
  return {
    code: tooNew ? code : "ref-file-damaged",
    file,
    message: `This file cannot be compared with its copy in the history of ${ref}. There: ${message}`,
    remedy: tooNew ? remedy : "Check by hand that the version is what was first published.",
    unreadable: tooNew,
  };
}

function nothingPublished({ config }: Project, ref: string): Problem {
  return {
    code: "ref-has-no-history",
    file: config.definitions,
    message: `${ref} has no published versions for this project, so there was nothing to compare.`,
    remedy: "That is expected until the first publish is merged.",
  };
}
