import { InvalidArgumentError, Option, type Command } from "commander";
import { plural } from "../../../runtime/core/text.js";
import {
  planImport,
  scanFile,
  type ImportedTool,
  type ImportPlan,
} from "../../commands/import/plan.js";
import { scanServer, type ServerAddress } from "../../commands/import/server.js";
import { CONFIG_FILE } from "../../load/config.js";
import { saveEdits } from "../../support/files.js";
import { recoverEdits } from "../../support/journal.js";
import { stopOn } from "../../support/problem.js";
import { paragraphs } from "../../support/table.js";
import { newCommand, report, showProgress, type CommonOptions, type Report } from "../report.js";

type Options = CommonOptions & {
  stdio?: string;
  url?: string;
  header?: string[];
  timeout: number;
  short?: boolean;
};

const MAX_SECONDS = 3600;

export const command: Command = newCommand("import", "turn tool lists into definitions")
  .argument("[file...]", "tool lists as JSON, oldest first")
  .addOption(
    new Option("--stdio <command>", "start an MCP server and read its list").conflicts("url"),
  )
  .option("--url <url>", "read the list of an MCP server over Streamable HTTP")
  .option("--header <header>", 'send "Name: value" with --url; may be repeated', collect)
  .option("--timeout <seconds>", "how long a server has to list its tools", parseSeconds, 30)
  .option("--short", "write new tools in the short form, and publish their older versions")
  .action(async (files: string[], options: Options) => {
    const server = addressIn(options);
    if (files.length === 0 && server === undefined)
      command.error("error: give a file, --stdio or --url");
    if (options.header && options.url === undefined) command.error("error: --header needs --url");
    await report(options, () => importLists(files, server, options));
  });

function collect(header: string, earlier: string[] = []): string[] {
  return [...earlier, header];
}

function parseSeconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= MAX_SECONDS) return Number(text);
  throw new InvalidArgumentError(`Give a number of seconds, up to ${MAX_SECONDS}.`);
}

function addressIn({ stdio, url, header = [] }: Options): ServerAddress | undefined {
  if (stdio !== undefined) return { stdio };
  return url === undefined ? undefined : { url, headers: header };
}

async function importLists(
  files: string[],
  server: ServerAddress | undefined,
  { timeout, short }: Options,
): Promise<Report> {
  const root = process.cwd();
  stopOn(recoverEdits(root));
  const lists = files.map((file) => scanFile(root, file));
  if (server !== undefined) lists.push(await scanServer(root, server, timeout));
  const plan = await planImport(root, lists, { short, onProgress: showProgress });
  await saveEdits(root, plan.files);
  const ok = plan.tools.every(({ held_back }) => held_back === undefined);
  const json = { ok, tools: plan.tools, notes: plan.notes };
  return { exitCode: ok ? 0 : 1, text: describe(plan), json };
}

function describe({ tools, notes, choseScheme }: ImportPlan): string {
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
  return paragraphs([changed.flatMap(describeTool), scheme, noted, held, summary(tools, changed)]);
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

function summary(tools: ImportedTool[], changed: ImportedTool[]): string[] {
  if (tools.length === 0) return ["Nothing to import: no tool is listed."];
  if (changed.length === 0 && tools.some(({ held_back }) => held_back)) return [];
  if (changed.length === 0)
    return [`Nothing to import: ${plural(tools.length, "tool")} unchanged.`];
  const versions = changed.reduce((count, { added }) => count + added.length, 0);
  if (versions === 0)
    return [`Updated ${plural(changed.length, "tool")}.`, "Next: npx toolpin gen."];
  const rest = tools.length - changed.length;
  return [
    `Imported ${plural(versions, "version")} of ${plural(changed.length, "tool")}${rest > 0 ? `; ${rest} unchanged` : ""}.`,
    "Next: npx toolpin gen, then npx toolpin publish to freeze what callers have already seen.",
  ];
}
