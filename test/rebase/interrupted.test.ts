import { expect, test } from "vitest";
import { AFTERWARDS } from "../interrupted/project.js";
import { bin, run } from "../support/scratch.js";
import { Repo } from "./repo.js";

const preload = new URL("../interrupted/interrupt.js", import.meta.url).href;
const STRIDE = process.env.TOOLPIN_EVERY_WRITE ? 1 : 7;

test("killed at a write, it is finished by running it again", async () => {
  const repo = new Repo({ short: true });
  const adapter = {
    "definitions/ticket/adapters/v1-to-v2.ts":
      'export const upgrade = (args) => ({ ...args, due: "b" });\n',
  };
  await repo.diverge(
    () => repo.release([{ fields: ["title"] }]),
    () => repo.release([{ fields: ["title", "team?"] }]),
    () => repo.release([{ fields: ["title", "due"] }], adapter),
  );
  await repo.conflict("merge", "main");
  const before = repo.scratch.snapshot();
  await repo.rebase();
  const after = repo.scratch.snapshot();

  let at = 1;
  for (; ; at += STRIDE) {
    repo.scratch.remove("apps");
    for (const [file, text] of Object.entries(before)) repo.scratch.write(file, text);
    const env = { STOP_AT: String(at), SKIP: `toolpin-merge-|${AFTERWARDS}` };
    const argv = ["--import", preload, bin, "rebase", "main"];
    const { code, output } = await run(process.execPath, argv, repo.root, env);
    if (code === 0) break;
    expect(code, output).toBe(128);
    expect((await repo.rebase()).problems).toEqual([]);
    expect(repo.scratch.snapshot(), `stopped at write ${at}`).toEqual(after);
  }
  expect(at).toBeGreaterThan(8);
}, 900_000);
