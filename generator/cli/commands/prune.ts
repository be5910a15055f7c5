import { InvalidArgumentError, type Command } from "commander";
import type { PruneOptions, Pruning } from "../../commands/prune/prune.js";
import { newCommand, report, type CommonOptions } from "../report.js";
import { storeOption } from "../store-options.js";

type Options = CommonOptions & Omit<PruneOptions, "tool">;

export const command: Command = newCommand(
  "prune",
  "delete a tool's oldest versions, and leave tombstones",
)
  .argument("<tool>", "the tool's name")
  .requiredOption("--through <version>", "the newest version to delete", parseVersion)
  .addOption(storeOption())
  .option("--force", "delete them even if they are not rejecting")
  .option("--dry-run", "show what would change, and change nothing")
  .action((tool: string, options: Options) =>
    report(options, async () => {
      // Imported late, so that `toolpin --help` does not wait for ts-morph.
      const { prune } = await import("../../commands/prune/prune.js");
      const { dryRun = false } = options;
      const outcome = await prune(process.cwd(), { ...options, tool });
      const { pruned, replacedBy, written, removed } = outcome;
      return {
        exitCode: 0,
        text:
          pruned.length === 0
            ? `${tool}@${options.through} is already pruned.`
            : describe(outcome, dryRun),
        json: { ok: true, dry_run: dryRun, pruned, replaced_by: replacedBy, written, removed },
      };
    }),
  );

function parseVersion(text: string): number {
  const digits = /^v?([1-9]\d{0,8})$/i.exec(text.trim())?.[1];
  if (digits === undefined) throw new InvalidArgumentError("Use a version number, such as 2.");
  return Number(digits);
}

function describe({ pruned, written, removed }: Pruning, dryRun: boolean): string {
  const versions = pruned.map(({ version }) => `v${version}`).join(", ");
  return [
    `${dryRun ? "Would prune" : "Pruned"} ${pruned[0]?.tool} ${versions}. Callers ${dryRun ? "would be" : "are"} told what to use instead.`,
    ...written.map((file) => `  ${dryRun ? "write " : "wrote  "} ${file}`),
    ...removed.map((file) => `  ${dryRun ? "remove" : "removed"} ${file}`),
    dryRun
      ? "Their generated code and tests would go too. Nothing was changed."
      : "Their generated code and tests are gone too. Commit it all as one change.",
  ].join("\n");
}
