// The first release, as a baseline.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildReleaseIn, gitHasRelease } from "../scripts/build-release.js";
import { emptyProject, repository } from "./project.js";

/** The package's folder, on this checkout's dependencies. There is none in a shallow clone. */
export function buildRelease() {
  if (!gitHasRelease()) return;
  const home = join(emptyProject(), "released");
  buildReleaseIn(home);
  symlinkSync(join(repository, "node_modules"), join(home, "node_modules"));
  return home;
}
