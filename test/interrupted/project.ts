import { readdirSync } from "node:fs";
import { expect } from "vitest";
import { bin, run, type Scratch } from "../support/scratch.js";

const preload = new URL("interrupt.js", import.meta.url).href;

/** What gen writes after another command's own edits, which the test of gen covers. */
export const AFTERWARDS = process.env.TOOLPIN_EVERY_WRITE ? "^$" : "/generated/|/node_modules/";

export function stopped(project: Scratch, args: string[], at: number, env = {}) {
  const argv = ["--import", preload, bin, ...args];
  return run(process.execPath, argv, project.root, { STOP_AT: String(at), ...env });
}

export function restore(project: Scratch, files: Record<string, string>) {
  for (const name of readdirSync(project.root)) if (name !== "node_modules") project.remove(name);
  for (const [file, text] of Object.entries(files)) project.write(file, text);
}

/** Stops the command at each write in turn, each time from the same files, and calls `then`. */
export async function atEachWrite(
  project: Scratch,
  args: string[],
  env: object,
  then: (at: number) => Promise<void>,
) {
  const before = project.snapshot();
  let at = 1;
  for (; ; at++) {
    restore(project, before);
    const { code, output } = await stopped(project, args, at, env);
    if (code === 0) break;
    expect(code === 128 || output.includes("ENOSPC"), output).toBe(true);
    await then(at);
  }
  expect(at).toBeGreaterThan(2);
}

/** A second run must leave the very files that one run leaves. */
export async function expectResumable(
  project: Scratch,
  args: string[],
  again: () => Promise<unknown> = () => project.must(...args),
  env: object = { SKIP: AFTERWARDS },
) {
  const before = project.snapshot();
  await project.must(...args);
  const after = project.snapshot();
  expect(after).not.toEqual(before);
  restore(project, before);
  await atEachWrite(project, args, env, async (at) => {
    await again();
    expect(project.snapshot(), `stopped at write ${at}`).toEqual(after);
  });
}
