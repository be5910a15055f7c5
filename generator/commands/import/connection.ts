// How to reach an MCP server, and how to speak of it without giving away its credentials.
import { unescape } from "node:querystring";
import type { Transport } from "@modelcontextprotocol/client";
import { inputError, ProblemsError } from "../../support/problem.js";

export type ServerAddress = { stdio: string } | { url: string; headers: string[] };

export type Connection = {
  /** Safe to print: commands, paths and queries may all hold keys. */
  label: string;
  open(): Promise<Transport>;
  /** An error's text, made safe to print, with whatever else is known of the cause. */
  explain(message: string): string;
};

const STDERR_KEPT = 1000;

export function connectionTo(address: ServerAddress, root: string): Connection {
  return "stdio" in address
    ? overStdio(address.stdio, root)
    : overHttp(address.url, address.headers);
}

function usage(flag: string, message: string, remedy: string): ProblemsError {
  return inputError({ code: "bad-usage", file: flag, message, remedy });
}

function overStdio(commandLine: string, cwd: string): Connection {
  const word = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
  const [command, ...args] = (commandLine.match(word) ?? []).map((quoted) =>
    quoted.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"),
  );
  if (!command || /^\w+=/.test(command) || commandLine.replace(word, "").trim() !== "") {
    throw usage(
      "--stdio",
      "This is not a program followed by its arguments.",
      'Write it as in --stdio "node server.js", closing every quote. Set variables before "toolpin".',
    );
  }
  let stderr = "";
  return {
    label: `stdio:${command}`,
    async open() {
      const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
      // The SDK would pass only a few variables, but this is the user's own command.
      const env = Object.fromEntries(
        Object.entries(process.env).map(([key, value]) => [key, value ?? ""]),
      );
      const transport = new StdioClientTransport({ command, args, cwd, env, stderr: "pipe" });
      transport.stderr?.on("data", (chunk) => {
        stderr = `${stderr}${String(chunk)}`.slice(-STDERR_KEPT);
      });
      return transport;
    },
    explain: (message) =>
      stderr.trim() === ""
        ? message
        : `${message} It wrote:\n${stderr.trim().replace(/\/\/[^\s/]*@/g, "//***@")}`,
  };
}

function overHttp(address: string, headerLines: string[]): Connection {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url === undefined || !["http:", "https:"].includes(url.protocol)) {
    throw usage(
      "--url",
      "This is not an HTTP address.",
      "Give one such as http://localhost:3000/mcp.",
    );
  }
  const headers = parseHeaders(headerLines);
  const credentials = [url.username, url.password].map((text) => unescape(text));
  // fetch refuses an address that holds credentials.
  if (credentials.some(Boolean) && !headers.has("authorization")) {
    headers.set("authorization", `Basic ${Buffer.from(credentials.join(":")).toString("base64")}`);
  }
  const secrets = [
    ...credentials,
    url.search.slice(1),
    ...url.searchParams.values(),
    ...url.pathname.split("/").filter((segment) => segment.length > 8),
    ...[...headers.values()].map((value) => value.replace(/^(Bearer|Basic) /i, "")),
  ].filter(Boolean);
  url.username = url.password = "";
  return {
    label: url.origin,
    async open() {
      const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
      return new StreamableHTTPClientTransport(url, { requestInit: { headers } });
    },
    explain: (message) =>
      secrets
        .toSorted((a, b) => b.length - a.length)
        .reduce((text, secret) => text.replaceAll(secret, "***"), message),
  };
}

function parseHeaders(lines: string[]): Headers {
  const headers = new Headers();
  for (const line of lines) {
    const [, name, value] = /^([\w-]+):\s*([ -~]*)$/.exec(line.trim()) ?? [];
    if (name === undefined || value === undefined) {
      throw usage(
        "--header",
        "This is not a header.",
        'Write it as in "Authorization: Bearer ...".',
      );
    }
    headers.append(name, value);
  }
  return headers;
}
