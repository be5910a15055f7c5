// Folders outside the checkout, for tests that install the packed tarball as a user would.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import { repository, run } from "../support/scratch.js";

export const home = fs.mkdtempSync(join(tmpdir(), "toolpin-install-"));
afterAll(() => fs.rmSync(home, { recursive: true, force: true }));

const manifest = JSON.parse(fs.readFileSync(join(repository, "package.json"), "utf8"));
export const pinned = (name) => `${name}@${manifest.devDependencies[name]}`;

/** Runs a shell command that must succeed, and returns what it printed. */
export async function must(command: string, cwd: string) {
  const outcome = await run("bash", ["-c", command], cwd, {
    NO_COLOR: "1",
    npm_config_audit: "false",
  });
  expect(outcome.code, `${command}\n${outcome.output}`).toBe(0);
  return outcome.stdout;
}

export async function pack() {
  await must(`npm pack --pack-destination ${JSON.stringify(home)}`, repository);
  return join(home, `toolpin-${manifest.version}.tgz`);
}
