// The first release, built from git history, and a project that has it installed.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { repository, run, Scratch } from "../support/scratch.js";

const COMMIT = "cae152f";

/** False, with a notice, in a shallow clone or a copy with no history. */
export function hasRelease(skipped: string) {
  const found = spawnSync("git", ["cat-file", "-e", COMMIT], { cwd: repository }).status === 0;
  if (!found) process.stderr.write(`Skipped ${skipped}: git does not have the commit ${COMMIT}.\n`);
  return found;
}

async function must(file: string, args: string[], cwd: string) {
  const { code, output } = await run(file, args, cwd);
  if (code !== 0) throw new Error(`${file} ${args.join(" ")} failed:\n${output}`);
}

/** Its `cli` and its generated code are the release's, on this checkout's dependencies. */
export async function releasedProject() {
  const project = new Scratch();
  const home = project.path("node_modules/toolpin");
  fs.unlinkSync(home);
  fs.mkdirSync(home);
  const archive = join(home, "release.tar");
  const parts = ["package.json", "runtime", "generator"];
  await must("git", ["archive", "--output", archive, COMMIT, ...parts], repository);
  await must("tar", ["-xf", archive], home);
  await build({
    absWorkingDir: home,
    entryPoints: ["runtime/**/*.ts", "generator/**/*.ts"],
    outdir: "dist",
    format: "esm",
    target: "es2023",
    tsconfigRaw: {},
  });
  const bin = join(home, "dist/generator/cli/bin.js");
  project.cli = (...args) => run(process.execPath, [bin, ...args], project.root);
  return project;
}
