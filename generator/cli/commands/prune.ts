import { InvalidArgumentError, type Command } from "commander";
import type { Kept } from "../../commands/prune/cleared.js";
import type { Pruning } from "../../commands/prune/prune.js";
import { paragraphs } from "../../support/table.js";
import { newCommand, report, showProgress, type CommonOptions, type Report } from "../report.js";
import {
  addEvidenceOptions,
  evidenceOptions,
  storeOption,
  type EvidenceFlags,
} from "../store-options.js";

type Options = CommonOptions &
  EvidenceFlags & { through?: number; store?: string; force?: boolean; dryRun?: boolean };

export const command: Command = addEvidenceOptions(
  newCommand("prune", "delete old versions, and leave tombstones")
    .argument("[tool]", "prune only this tool")
    .option(
      "--through <version>",
      "the newest version to delete (default: all that sunset has cleared)",
      parseVersion,
    )
    .addOption(storeOption())
    .option("--force", "with --through, delete them even if they are not rejecting")
    .option("--dry-run", "show what would change, and change nothing"),
).action((tool: string | undefined, options: Options) => {
  const { through, force, window, grace, maxGap } = options;
  if (through === undefined) {
    if (force) command.error("error: --force needs a tool and --through");
    return report(options, () => pruneAll(tool, options));
  }
  if (tool === undefined) return command.error("error: --through needs a tool");
  if (window ?? grace ?? maxGap)
    command.error(
      "error: --through weighs no evidence, so it takes no --window, --grace or --max-gap",
    );
  return report(options, () => pruneOne(tool, through, options));
});

async function pruneOne(tool: string, through: number, options: Options): Promise<Report> {
  // Imported late, so that `toolpin --help` does not wait for ts-morph.
  const { prune } = await import("../../commands/prune/prune.js");
  const outcome = await prune(process.cwd(), { ...options, tool, through });
  return {
    exitCode: 0,
    text: describe(outcome, options, `${tool}@${through} is already pruned.`).join("\n"),
    json: { ...jsonOf(outcome, options), replaced_by: outcome.tools[0]?.replacedBy },
  };
}

async function pruneAll(tool: string | undefined, options: Options): Promise<Report> {
  const { pruneCleared } = await import("../../commands/prune/cleared.js");
  showProgress("Weighing the evidence. Deleting waits for the next report of each process.");
  const { store, dryRun } = options;
  const request = { tool, store, dryRun, ...evidenceOptions(options) };
  const { kept, ...outcome } = await pruneCleared(process.cwd(), request);
  return {
    exitCode: 0,
    text: paragraphs([
      describe(outcome, options, "No version is ready to delete."),
      describeKept(kept),
    ]),
    json: { ...jsonOf(outcome, options), kept },
  };
}

function parseVersion(text: string): number {
  const digits = /^v?([1-9]\d{0,8})$/i.exec(text.trim())?.[1];
  if (digits === undefined) throw new InvalidArgumentError("Use a version number, such as 2.");
  return Number(digits);
}

function jsonOf({ tools, written, removed }: Pruning, { dryRun = false }: Options): object {
  const pruned = tools.flatMap((tool) => tool.pruned);
  return { ok: true, dry_run: dryRun, pruned, written, removed };
}

function describe(
  { tools, written, removed }: Pruning,
  { dryRun }: Options,
  ifNone: string,
): string[] {
  if (tools.length === 0) return [ifNone];
  return [
    ...tools.map(({ pruned, replacedBy }) => {
      const versions = pruned.map(({ version }) => `v${version}`).join(", ");
      return `${dryRun ? "Would prune" : "Pruned"} ${pruned[0]?.tool} ${versions}. Callers ${dryRun ? "would be" : "are"} told what to ${replacedBy ? "use" : "do"} instead.`;
    }),
    ...written.map((file) => `  ${dryRun ? "write " : "wrote  "} ${file}`),
    ...removed.map((file) => `  ${dryRun ? "remove" : "removed"} ${file}`),
    dryRun
      ? "Their generated code and tests would go too. Nothing was changed."
      : "Their generated code and tests are gone too. Commit it all as one change.",
  ];
}

/** What holds up every version alike is said once. */
function describeKept(kept: Kept[]): string[] {
  if (kept.length === 0) return [];
  const messages = kept.map(({ blockers }) => blockers.map(({ message }) => message));
  const [first = [], ...others] = messages;
  const shared = first.filter(
    (message) => others.length > 0 && others.every((each) => each.includes(message)),
  );
  const lines = kept.map(({ tool, version, status, next, blockers }, index) => {
    const own = messages[index]?.filter((message) => !shared.includes(message)) ?? [];
    const reasons = blockers.length === 0 ? [`toolpin sunset --apply makes it ${next}`] : own;
    return `  ${tool}@${version} is ${status}${reasons.length > 0 ? `: ${reasons.join("; ")}` : ""}`;
  });
  return ["Kept", ...lines, ...shared.map((message) => `  All of them: ${message}`)];
}
