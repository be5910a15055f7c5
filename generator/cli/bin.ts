#!/usr/bin/env node
import { Console } from "node:console";
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { printableLines } from "../../runtime/core/text.js";

type CommandModule = { command: Command };

const COMMANDS = [
  "init",
  "gen",
  "import",
  "diff",
  "bump",
  "rebase",
  "publish",
  "check",
  "replay",
  "eval",
  "proxy",
  "status",
  "route",
  "sunset",
  "prune",
  "copy-runtime",
];

const { version }: { version: string } = createRequire(import.meta.url)("toolpin/package.json");
const program = new Command("toolpin")
  .description("Change an LLM tool's schema without breaking runs that are already going.")
  .version(version)
  .showHelpAfterError("Run with --help for usage.")
  // A mistyped --store flag is echoed, and its URL may hold a password.
  .configureOutput({
    outputError: (text, write) => write(printableLines(text.replace(/(?<=:\/\/)\S*@/g, ""))),
  })
  .exitOverride();

// Loading only the command in use keeps the others' libraries out of its start-up time.
const asked = COMMANDS.filter((name) => name === process.argv[2]);
for (const name of asked.length > 0 ? asked : COMMANDS) {
  const { command }: CommandModule = await import(`./commands/${name}.js`);
  program.addCommand(command.copyInheritedSettings(program));
}

// Definitions and adapters run in this process, and what they log must not land in --json output.
globalThis.console = new Console(process.stderr);

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? 0 : 2;
}

// A definition's timer or connection, or a server that `import` started, may hold the process open.
for (const stream of [process.stdout, process.stderr]) {
  await new Promise((flushed) => stream.write("", flushed));
}
process.exit();
