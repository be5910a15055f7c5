import type { Command } from "commander";
import { generate } from "../../commands/gen/generate.js";
import { generationReport } from "../gen-report.js";
import { newCommand, report, showProgress, type CommonOptions } from "../report.js";

type Options = CommonOptions & { watch?: boolean };

export const command: Command = newCommand("gen", "write generated/ and any missing adapter stubs")
  .option("--watch", "run again whenever a definition changes")
  .action((options: Options) =>
    options.watch === true ? keepGenerating(options) : generateOnce(options),
  );

function generateOnce(options: Options): Promise<void> {
  return report(options, async () => {
    const onProgress = (done: number, total: number): void =>
      showProgress(`Generating tool ${done} of ${total}`);
    return generationReport(await generate(process.cwd(), { onProgress }));
  });
}

async function keepGenerating(options: Options): Promise<void> {
  const { watchProject } = await import("../../commands/gen/watch.js");
  await watchProject(process.cwd(), async (run) => {
    await report(options, async () => generationReport(await run()));
    process.stderr.write("Watching for changes.\n");
  });
  // The command lasts until it is interrupted.
  await new Promise(() => undefined);
}
