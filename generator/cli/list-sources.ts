// The files and servers from which `import` and `diff` read tool lists.
import { parseArgs } from "node:util";
import type { Command } from "commander";
import type { ServerAddress } from "../commands/import/server.js";
import { secondsUpTo } from "./seconds.js";

/** A file's path, or a server. */
export type ListSource = string | ServerAddress;

const parseSeconds = secondsUpTo(3600);

export function withServerOptions(command: Command): Command {
  return command
    .option("--stdio <command>", "start an MCP server and read its list; may be repeated")
    .option("--url <url>", "read an MCP server's list over Streamable HTTP; may be repeated")
    .option("--header <header>", 'send "Name: value" to the --url before it; may be repeated')
    .option("--timeout <seconds>", "how long each server has to list its tools", parseSeconds, 30);
}

/** In the order of the command line. Each header goes to one URL only. */
export function sourcesOf(command: Command): ListSource[] {
  const sources: ListSource[] = [];
  const strayHeaders: string[] = [];
  for (const { name, value } of argumentsInOrder(command)) {
    if (name === undefined) sources.push(value);
    else if (name === "stdio") sources.push({ stdio: value });
    else if (name === "url") sources.push({ url: value, headers: [] });
    else if (name === "header") (headersOf(sources.at(-1)) ?? strayHeaders).push(value);
  }
  if (strayHeaders.length === 0) return sources;
  const [only, ...others] = sources.map(headersOf).filter((headers) => headers !== undefined);
  if (only === undefined) command.error("error: --header needs --url");
  if (others.length > 0) command.error("error: put each --header straight after its own --url");
  only.push(...strayHeaders);
  return sources;
}

function headersOf(source: ListSource | undefined): string[] | undefined {
  return typeof source === "object" && "url" in source ? source.headers : undefined;
}

/** Commander has checked the arguments, but does not say how options and operands were interleaved. */
function argumentsInOrder(command: Command): { name?: string; value: string }[] {
  const options = Object.fromEntries(
    command.options
      .filter(({ required }) => required)
      .map((option) => [option.name(), { type: "string" } as const]),
  );
  const args = process.argv.slice(process.argv.indexOf(command.name(), 2) + 1);
  return parseArgs({ args, options, strict: false, tokens: true }).tokens.flatMap((token) =>
    token.kind === "option-terminator" || token.value === undefined
      ? []
      : [{ ...(token.kind === "option" && { name: token.name }), value: token.value }],
  );
}
