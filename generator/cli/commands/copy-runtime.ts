import type { Command } from "commander";
import { copyRuntime } from "../../commands/copy-runtime/copy.js";
import { newCommand, report, type CommonOptions } from "../report.js";

export const command: Command = newCommand(
  "copy-runtime",
  "write a small copy of toolpin, without its build tools, for an application to ship",
)
  .argument("<folder>", "where to write node_modules/toolpin")
  .action((folder: string, options: CommonOptions) =>
    report(options, async () => {
      const { path, bytes } = copyRuntime(folder);
      const text = `Wrote ${path} (${Math.ceil(bytes / 1000)} kB). Ship it with toolpin as a dev dependency, so that a production install leaves out the build tools.`;
      return { exitCode: 0, text, json: { ok: true, path, bytes } };
    }),
  );
