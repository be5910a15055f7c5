import type { Command } from "commander";
import { planInit } from "../../commands/init/plan.js";
import { CONFIG_FILE } from "../../load/config.js";
import { saveEdits } from "../../support/files.js";
import { recoverEdits } from "../../support/journal.js";
import { stopOn } from "../../support/problem.js";
import { nextStep } from "../next-step.js";
import { newCommand, report, type CommonOptions, type Report } from "../report.js";

export const command: Command = newCommand(
  "init",
  "set up a project: its settings, a sample tool, the gen script and a handler",
).action((options: CommonOptions) => report(options, init));

async function init(): Promise<Report> {
  stopOn(recoverEdits(process.cwd()));
  const { files, created, notes, gen } = planInit(process.cwd());
  await saveEdits(process.cwd(), files);
  const updated = [...files.keys()].filter((file) => !created.includes(file));
  const lines = [
    ...created.map((file) => `created ${file}`),
    ...updated.map(
      (file) =>
        `updated ${file} (${file === CONFIG_FILE ? 'the "scheme" setting' : 'the "gen" script'})`,
    ),
    ...notes.map((note) => `Note: ${note}`),
    "",
    `${files.size === 0 ? "Already set up. " : ""}${nextStep(process.cwd(), gen)}`,
  ];
  return {
    exitCode: 0,
    text: lines.join("\n"),
    json: { ok: true, created, updated, notes },
  };
}
