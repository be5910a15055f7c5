// A checkpoint of format 2, as first written. The sample is never edited.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

test("a checkpoint of format 2 opens with the same bytes, and each of its tables still acts", async () => {
  const project = new Scratch();
  cpSync(join(import.meta.dirname, "format-2-checkpoint"), project.root, { recursive: true });
  const checkpoint = JSON.parse(project.read("checkpoint.json"));
  const open = async () => {
    await project.must("gen");
    const { createToolbox } = await project.load();
    return createToolbox({ handlers: { pay: (args) => args, balance: () => 0 } });
  };

  const run = await (await open()).resume(checkpoint);
  expect(JSON.stringify(run.tools)).toBe(project.read("tools.json").trim());
  expect(run.checkpoint()).toEqual(checkpoint);
  expect(await run.dispatch({ name: "fax_v1" })).toMatchObject({ retryable: true });
  expect(await run.dispatch({ name: "pay_v2", arguments: { to: "Ann" } })).toMatchObject({
    ok: true,
  });
  expect(await run.dispatch({ name: "pay", arguments: { to: "Ann" } })).toMatchObject({
    ok: false,
  });

  project.edit("definitions/balance/tool.ts", / +2: .*\n/, "");
  const { moved } = await (await open()).migrate(checkpoint);
  expect(moved).toEqual([{ tool: "balance", from: 2, to: 1 }]);
});
