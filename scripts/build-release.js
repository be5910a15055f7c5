// Builds the first release from git history, for the tests and the benchmark to compare with.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";

export const RELEASE_COMMIT = "cae152f";

const repository = join(import.meta.dirname, "..");

/** False in a shallow clone, or a copy with no history. */
export function gitHasRelease() {
  return spawnSync("git", ["cat-file", "-e", RELEASE_COMMIT], { cwd: repository }).status === 0;
}

/** Makes the folder `home`, with the package in it. The caller provides its dependencies. */
export function buildReleaseIn(home) {
  mkdirSync(home);
  const archive = join(home, "release.tar");
  const parts = ["package.json", "runtime", "generator"];
  execFileSync("git", ["archive", "--output", archive, RELEASE_COMMIT, ...parts], {
    cwd: repository,
  });
  execFileSync("tar", ["-xf", archive], { cwd: home });
  buildSync({
    absWorkingDir: home,
    entryPoints: ["runtime/**/*.ts", "generator/**/*.ts"],
    outdir: "dist",
    format: "esm",
    target: "es2023",
    tsconfigRaw: {},
  });
}
