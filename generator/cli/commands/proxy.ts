import { statSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import { printableLines } from "../../../runtime/core/text.js";
import type { ServerAddress } from "../../commands/import/address.js";
import { runProxy } from "../../commands/proxy/proxy.js";
import { report, type Report } from "../report.js";
import { secondsUpTo } from "../seconds.js";
import { storeOption } from "../store-options.js";

type Options = {
  stdio?: string;
  url?: string;
  header?: string[];
  port?: number;
  host?: string;
  allowHost?: string[];
  project?: string;
  agent?: string;
  store?: string;
  lenient?: boolean;
  interval: number;
  timeout: number;
};

const parseSeconds = secondsUpTo(86_400);

// There is no --json, since stdout belongs to the protocol.
export const command: Command = new Command("proxy")
  .description("serve the published definitions in front of an MCP server")
  .addOption(new Option("--stdio <command>", "start this MCP server").conflicts("url"))
  .option("--url <url>", "or reach one over Streamable HTTP")
  .option("--header <header>", 'send "Name: value" with --url; may be repeated', collect)
  .option(
    "--port <number>",
    "serve Streamable HTTP instead of stdio; 0 takes a free port",
    parsePort,
  )
  .option("--host <address>", "where --port listens (default: 127.0.0.1)")
  .option(
    "--allow-host <name>",
    "also accept this name in Host and Origin; may be repeated",
    collect,
  )
  .option("--project <folder>", "run in this folder instead of the current one", parseFolder)
  .option("--agent <name>", "serve this agent's pins")
  .addOption(storeOption())
  .option("--lenient", 'repair arguments where nothing is lost, such as "5" for a number')
  .option("--interval <seconds>", "how often to read the server's list", parseSeconds, 30)
  .option("--timeout <seconds>", "how long the server may be silent", parseSeconds, 30)
  .action(async (options: Options) => {
    const { stdio, url, header, port, host, allowHost } = options;
    if (header && url === undefined) command.error("error: --header needs --url");
    if (port === undefined && (host !== undefined || allowHost))
      command.error("error: --host and --allow-host need --port");
    // Node would take an empty host for every interface.
    if (host?.trim() === "") command.error("error: --host needs an address");
    if (stdio !== undefined) await report({}, () => run({ stdio }, options));
    else if (url !== undefined)
      await report({}, () => run({ url, headers: header ?? [] }, options));
    else command.error("error: give --stdio or --url");
  });

async function run(address: ServerAddress, options: Options): Promise<Report> {
  const { port, host = "127.0.0.1", allowHost = [], project, agent, store } = options;
  if (project !== undefined) process.chdir(project);
  const stopping = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopping.abort());
  // A host that has gone takes its end of stderr with it.
  process.stderr.on("error", () => {});
  await runProxy(process.cwd(), {
    address,
    front:
      port === undefined
        ? { input: process.stdin, output: process.stdout }
        : { port, host, allowedHosts: allowHost },
    agent,
    lenient: options.lenient,
    store: store === "" ? undefined : store,
    intervalMs: options.interval * 1000,
    timeoutMs: options.timeout * 1000,
    log: (line) => process.stderr.write(`toolpin: ${printableLines(line)}\n`),
    onStderr: (text) => process.stderr.write(text),
    signal: stopping.signal,
  });
  return { exitCode: 0, text: "", json: {} };
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a number from 0 to 65535.");
}

function parseFolder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new InvalidArgumentError("There is no such folder.");
}
