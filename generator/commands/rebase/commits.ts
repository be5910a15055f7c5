// Which commits hold the two branches as they were before git put them together.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { inputError } from "../../support/problem.js";
import { ask, commitOf, findFork, git } from "../check/git.js";

export type Commits = {
  base: string;
  /** The ref, as far as it was merged. */
  theirs: string;
  /** Our branch. During a git rebase that is not HEAD, which git calls "ours". */
  ours: string;
  /** Whether git is waiting for the merge or the rebase to be finished. */
  inProgress: boolean;
  /** During a git rebase: our commits before this one, as they were and as they are now. */
  earlier?: { was: string; now: string };
};

export function findCommits(root: string, ref: string): Commits {
  const { tip } = findFork(root, ref);
  const named = (name: string): string | undefined =>
    commitOf(root, ["rev-parse", "--quiet", "--verify", `${name}^{commit}`]);
  const holds = (commit: string, ancestor: string): boolean =>
    ask(root, ["merge-base", "--is-ancestor", ancestor, commit]).status === 0;
  const lines = (...args: string[]): string[] =>
    ask(root, args).stdout.toString().split("\n").filter(Boolean);
  const sides = (ours: string, theirs: string, inProgress: boolean): Commits => {
    const base = git(root, ["merge-base", ours, theirs]).toString().trim();
    return { base, theirs, ours, inProgress };
  };
  const head = named("HEAD") ?? tip;

  const merging = named("MERGE_HEAD");
  if (merging !== undefined) {
    if (holds(tip, merging)) return sides(head, merging, true);
    if (holds(head, tip)) return sides(merging, head, true);
    if (holds(merging, tip)) return sides(head, merging, true);
  }

  // git leaves REBASE_HEAD behind when a rebase ends.
  const isRebasing = lines("rev-parse", "--git-path", "rebase-merge", "--git-path", "rebase-apply")
    .map((folder) => resolve(root, folder))
    .some((folder) => existsSync(folder));
  const picked = isRebasing ? named("REBASE_HEAD") : undefined;
  if (picked !== undefined) {
    const onto = git(root, ["merge-base", head, tip]).toString().trim();
    const earlier = { was: named(`${picked}^`) ?? picked, now: head };
    return { ...sides(picked, onto, true), earlier };
  }

  if (merging === undefined && holds(head, tip)) {
    // The oldest such merge is the one that brought the ref in.
    const merges = lines("rev-list", "--ancestry-path", "--merges", "--parents", `${tip}..HEAD`);
    const parents = merges.at(-1)?.split(" ").slice(1) ?? [];
    const merged = parents.find((parent) => !holds(parent, tip));
    if (merged !== undefined) return sides(merged, tip, false);

    // After a git rebase, only the branch's reflog knows what it was before.
    const [branch = "HEAD"] = lines("symbolic-ref", "--quiet", "HEAD");
    const log = lines("reflog", "show", "--format=%H %gs", branch, "--");
    const before = log.findIndex((entry) => !holds(entry.split(" ")[0] ?? "", tip));
    const isRebased = /\brebase\b.*finish/.test(log[before - 1] ?? "");
    return sides((isRebased && log[before]?.split(" ")[0]) || head, tip, false);
  }
  throw inputError({
    code: "ref-not-merged",
    file: ".",
    message: `This branch does not hold all of ${ref}, and git is not merging it now.`,
    remedy: `Run git merge ${ref} or git rebase ${ref}, leave any conflicts, then run toolpin rebase ${ref}.`,
  });
}
