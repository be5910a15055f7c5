import type { Command } from "commander";
import { plural } from "../../../runtime/core/text.js";
import {
  planImport,
  scanFile,
  type ImportedTool,
  type ImportPlan,
} from "../../commands/import/plan.js";
import { scanServer } from "../../commands/import/server.js";
import type { ToolList } from "../../commands/import/tool-list.js";
import { CONFIG_FILE } from "../../load/config.js";
import { saveEdits } from "../../support/files.js";
import { recoverEdits } from "../../support/journal.js";
import { stopOn } from "../../support/problem.js";
import { paragraphs } from "../../support/table.js";
import { sourcesOf, withServerOptions, type ListSource } from "../list-sources.js";
import { nextStep } from "../next-step.js";
import { newCommand, report, showProgress, type CommonOptions, type Report } from "../report.js";

type Options = CommonOptions & { timeout: number; short?: boolean };

export const command: Command = withServerOptions(
  newCommand("import", "turn tool lists into definitions"),
)
  .argument("[file...]", "tool lists as JSON, oldest first, and older than any server")
  .option("--short", "write new tools in the short form, and publish their older versions")
  .action(async (files: string[], options: Options) => {
    const sources = sourcesOf(command);
    const servers = sources.filter((source) => typeof source !== "string");
    if (sources.length === 0) command.error("error: give a file, --stdio or --url");
    // One server is the newest list wherever it stands. Among several, the order has a meaning.
    if (servers.length > 1 && sources.slice(files.length).some((one) => typeof one === "string"))
      command.error("error: give the files before the servers, oldest first");
    await report(options, () => importLists([...files, ...servers], options));
  });

async function importLists(sources: ListSource[], { timeout, short }: Options): Promise<Report> {
  const root = process.cwd();
  stopOn(recoverEdits(root));
  const lists: ToolList[] = [];
  for (const source of sources) {
    lists.push(
      typeof source === "string" ? scanFile(root, source) : await scanServer(root, source, timeout),
    );
  }
  const plan = await planImport(root, lists, { short, onProgress: showProgress });
  await saveEdits(root, plan.files);
  const ok = plan.tools.every(({ held_back }) => held_back === undefined);
  const json = { ok, tools: plan.tools, notes: plan.notes };
  return { exitCode: ok ? 0 : 1, text: describe(root, plan), json };
}

function describe(root: string, { tools, notes, choseScheme }: ImportPlan): string {
  const changed = tools.filter(({ status }) => status !== "unchanged");
  const held = tools.flatMap(({ name, held_back }) =>
    held_back === undefined
      ? []
      : [`Not imported: a newer version of ${JSON.stringify(name)}. ${held_back}`],
  );
  const noted = notes.map((note) => `Note: ${note}`);
  const scheme = choseScheme
    ? [`${CONFIG_FILE} now has "scheme": "stable", so each tool keeps its name.`]
    : [];
  return paragraphs([
    changed.flatMap(describeTool),
    scheme,
    noted,
    held,
    summary(root, tools, changed),
  ]);
}

function describeTool({
  file,
  status,
  added,
  updated = [],
  published = [],
}: ImportedTool): string[] {
  const range = added.length === 1 ? `v${added[0]}` : `v${added[0]} to v${added.at(-1)}`;
  const frozen =
    published.length > 0 ? `; ${plural(published.length, "older version")} published` : "";
  const versions = added.length === 0 ? "" : ` (${range}${frozen})`;
  return [
    `${status.padEnd(8)} ${file}${versions}`,
    ...updated.map((change) => `         ${change}`),
  ];
}

function summary(root: string, tools: ImportedTool[], changed: ImportedTool[]): string[] {
  if (tools.length === 0) return ["Nothing to import: no tool is listed."];
  if (changed.length === 0 && tools.some(({ held_back }) => held_back)) return [];
  if (changed.length === 0)
    return [`Nothing to import: ${plural(tools.length, "tool")} unchanged.`];
  const versions = changed.reduce((count, { added }) => count + added.length, 0);
  if (versions === 0)
    return [`Updated ${plural(changed.length, "tool")}.`, nextStep(root, "npx toolpin gen.")];
  const next = changed.some(({ status }) => status === "extended")
    ? "npx toolpin gen to see what changed and what is left to decide, then npx toolpin publish."
    : "npx toolpin gen, then npx toolpin publish to freeze what callers have already seen.";
  const rest = tools.length - changed.length;
  return [
    `Imported ${plural(versions, "version")} of ${plural(changed.length, "tool")}${rest > 0 ? `; ${rest} unchanged` : ""}.`,
    nextStep(root, next),
  ];
}
