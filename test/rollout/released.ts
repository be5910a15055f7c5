// A project that has the first release installed.
import { unlinkSync } from "node:fs";
import { join } from "node:path";
import { buildReleaseIn, gitHasRelease, RELEASE_COMMIT } from "../../scripts/build-release.js";
import { run, Scratch } from "../support/scratch.js";

/** False, with a notice, in a shallow clone or a copy with no history. */
export function hasRelease(skipped: string) {
  const found = gitHasRelease();
  if (!found)
    process.stderr.write(`Skipped ${skipped}: git does not have the commit ${RELEASE_COMMIT}.\n`);
  return found;
}

/** Its `cli` and its generated code are the release's, on this checkout's dependencies. */
export function releasedProject() {
  const project = new Scratch();
  const home = project.path("node_modules/toolpin");
  unlinkSync(home);
  buildReleaseIn(home);
  const bin = join(home, "dist/generator/cli/bin.js");
  project.cli = (...args) => run(process.execPath, [bin, ...args], project.root);
  return project;
}
