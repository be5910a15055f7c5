// The little that check and rebase ask of git. Nothing here changes the repository.
import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import { inputError, ProblemsError } from "../../support/problem.js";

const FETCH_ALL = "in actions/checkout, set fetch-depth: 0";

/** The commit that a ref names, and the last one that it shares with HEAD. */
type Fork = { tip: string; base: string };

export function ask(root: string, args: string[], input?: string): SpawnSyncReturns<Buffer> {
  // A hook in a linked worktree gets GIT_DIR alone, with which git takes a sub-folder for the top.
  const env = process.env.GIT_WORK_TREE ? process.env : { ...process.env, GIT_DIR: undefined };
  return spawnSync("git", args, { cwd: root, env, input, maxBuffer: Infinity });
}

function unusable(code: string, message: string, remedy: string): ProblemsError {
  return inputError({ code, file: ".", message, remedy });
}

export function git(root: string, args: string[], input?: string): Buffer {
  const { status, stdout, stderr, error } = ask(root, args, input);
  if (status === 0) return stdout;
  throw unusable(
    "git-failed",
    `This needs git, which failed here: ${error?.message ?? stderr.toString().trim()}.`,
    "Install git, and run the command inside a clone of the repository.",
  );
}

export function commitOf(root: string, args: string[]): string | undefined {
  const { status, stdout } = ask(root, args);
  return status === 0 ? /^[\da-f]+$/.exec(stdout.toString().trim())?.[0] : undefined;
}

/** Throws a `ProblemsError` where the two histories cannot be compared in full. */
export function findFork(root: string, ref: string): Fork {
  if (git(root, ["rev-parse", "--is-shallow-repository"]).toString().trim() === "true") {
    throw unusable(
      "shallow-clone",
      `This clone is shallow, so its history cannot be compared with ${JSON.stringify(ref)}.`,
      `Run git fetch --unshallow; ${FETCH_ALL}.`,
    );
  }
  const tip = commitOf(root, ["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`]);
  if (tip === undefined) {
    throw unusable(
      "ref-missing",
      `git knows no commit ${JSON.stringify(ref)}.`,
      `Check the name (in CI, a branch is usually origin/<name>) and fetch it; ${FETCH_ALL}.`,
    );
  }
  const base = commitOf(root, ["merge-base", "HEAD", tip]);
  if (base === undefined) {
    throw unusable(
      "ref-unrelated",
      `HEAD shares no history with ${JSON.stringify(ref)}.`,
      "Name the branch that this one will be merged into.",
    );
  }
  return { tip, base };
}

/** The way from the repository's root down to `root`, ending in `/`; empty outside a repository. */
export function repositoryPrefix(root: string): string {
  const { status, stdout } = ask(root, ["rev-parse", "--show-prefix"]);
  return status === 0 ? stdout.toString().replace(/\n$/, "") : "";
}

/**
 * The text of the wanted files at or under `path` in a commit, by their path from `root`. It takes
 * two git processes however many there are. With `commit:folder`, that folder stands for `root`.
 */
export function readCommitted(
  root: string,
  commit: string,
  path: string,
  isWanted: (file: string) => boolean = () => true,
): Map<string, string> {
  const options = ["-r", "-z", ...(commit.includes(":") ? ["--full-tree"] : [])];
  const listing = git(root, ["--literal-pathspecs", "ls-tree", ...options, commit, "--", path]);
  const blobs = listing
    .toString()
    .split("\0")
    .flatMap((row) => {
      const [, id, file] = /^\d+ blob ([\da-f]+)\t(.+)$/s.exec(row) ?? [];
      return id !== undefined && file !== undefined && isWanted(file) ? [{ id, file }] : [];
    });
  if (blobs.length === 0) return new Map();

  const ids = blobs.map(({ id }) => `${id}\n`).join("");
  const output = git(root, ["cat-file", "--batch=%(objectsize)"], ids);
  const decoder = new TextDecoder();
  let offset = 0;
  return new Map(
    blobs.map(({ file }) => {
      const start = output.indexOf("\n", offset) + 1;
      const size = Number(output.toString("utf8", offset, start));
      if (Number.isNaN(size)) {
        throw unusable("git-failed", `git lacks ${file} of ${commit}.`, "Fetch the whole history.");
      }
      offset = start + size + 1;
      return [file, decoder.decode(output.subarray(start, start + size))];
    }),
  );
}
