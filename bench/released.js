// The first release, built from git history, as a baseline.
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { emptyProject, repository } from "./project.js";

const COMMIT = "cae152f";

/** The package's folder, on this checkout's dependencies. There is none in a shallow clone. */
export function buildRelease() {
  if (spawnSync("git", ["cat-file", "-e", COMMIT], { cwd: repository }).status !== 0) return;
  const home = join(emptyProject(), "released");
  fs.mkdirSync(home);
  const archive = join(home, "release.tar");
  const parts = ["package.json", "runtime", "generator"];
  execFileSync("git", ["archive", "--output", archive, COMMIT, ...parts], { cwd: repository });
  execFileSync("tar", ["-xf", archive], { cwd: home });
  fs.symlinkSync(join(repository, "node_modules"), join(home, "node_modules"));
  buildSync({
    absWorkingDir: home,
    entryPoints: ["runtime/**/*.ts", "generator/**/*.ts"],
    outdir: "dist",
    format: "esm",
    target: "es2023",
    tsconfigRaw: {},
  });
  return home;
}
