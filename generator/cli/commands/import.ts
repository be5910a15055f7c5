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
import { writeFiles } from "../../support/files.js";
import { paragraphs } from "../../support/table.js";
import { newCommand, report, showProgress, type CommonOptions, type Report } from "../report.js";

type Options = CommonOptions & { stdio?: string; url?: string; header?: string[]; timeout: number };

const MAX_SECONDS = 3600;

export const command: Command = newCommand("import", "turn tool lists into definitions")
  .argument("[file...]", "tool lists as JSON, oldest first")
  .addOption(
    new Option("--stdio <command>", "start an MCP server and read its list").conflicts("url"),
  )
  .option("--url <url>", "read the list of an MCP server over Streamable HTTP")
  .option("--header <header>", 'send "Name: value" with --url; may be repeated', collect)
  .option("--timeout <seconds>", "how long a server has to list its tools", parseSeconds, 30)
  .action(async (files: string[], options: Options) => {
    const server = addressIn(options);
    if (files.length === 0 && server === undefined)
      command.error("error: give a file, --stdio or --url");
    if (options.header && options.url === undefined) command.error("error: --header needs --url");
    await report(options, () => importLists(files, server, options.timeout));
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
  seconds: number,
): Promise<Report> {
  const root = process.cwd();
  const lists = files.map((file) => scanFile(root, file));
  if (server !== undefined) lists.push(await scanServer(root, server, seconds));
  const plan = await planImport(root, lists, showProgress);
  writeFiles(root, plan.files);
  const json = { ok: true, tools: plan.tools, notes: plan.notes };
  return { exitCode: 0, text: describe(plan), json };
}

function describe({ tools, notes, choseScheme }: ImportPlan): string {
  const changed = tools.filter(({ added }) => added.length > 0);
  const noted = notes.map((note) => `Note: ${note}`);
  const scheme = choseScheme
    ? [`${CONFIG_FILE} now has "scheme": "stable", so each tool keeps its name.`]
    : [];
  return paragraphs([changed.map(describeTool), scheme, noted, summary(tools, changed)]);
}

function describeTool({ file, status, added }: ImportedTool): string {
  const range = added.length === 1 ? `v${added[0]}` : `v${added[0]} to v${added.at(-1)}`;
  return `${status.padEnd(8)} ${file} (${range})`;
}

function summary(tools: ImportedTool[], changed: ImportedTool[]): string[] {
  if (tools.length === 0) return ["Nothing to import: no tool is listed."];
  if (changed.length === 0)
    return [`Nothing to import: ${plural(tools.length, "tool")} unchanged.`];
  const versions = changed.reduce((count, { added }) => count + added.length, 0);
  const rest = tools.length - changed.length;
  return [
    `Imported ${plural(versions, "version")} of ${plural(changed.length, "tool")}${rest > 0 ? `; ${rest} unchanged` : ""}.`,
    "Next: npx toolpin gen, then npx toolpin publish to freeze what callers have already seen.",
  ];
}
