// Published files of format 2, as first written. The sample is never edited.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

test("format 2: published steps, a replacement and a tombstone open unchanged, and still bind", async () => {
  const project = new Scratch();
  cpSync(join(import.meta.dirname, "format-2"), project.root, { recursive: true });
  const before = project.snapshot("definitions");
  await project.must("gen");
  expect(JSON.parse((await project.must("check", "--json")).stdout).warnings).toEqual([]);
  expect((await project.must("publish")).stdout).toContain("Nothing to publish");
  expect(project.snapshot("definitions")).toEqual(before);

  const { createToolbox } = await project.load();
  const toolbox = createToolbox({ handlers: { deploy: (args) => args } });
  const call = async (name, args) => await toolbox.dispatch({ name, arguments: args });
  expect((await call("deploy", { region: "eu" })).result).toEqual({ region: "eu-west-1" });
  expect((await call("deploy", { toolpin_version: 3, region: "eu" })).result).toEqual({
    region: "eu",
  });
  expect((await call("ship", { zone: "us" })).result).toEqual({ region: "us" });

  project.edit("definitions/deploy/tool.ts", "eu-west-1", "eu-north-1");
  expect((await project.cli("gen")).output).toContain("published-step-edited");
});
