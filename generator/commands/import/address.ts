// Where an MCP server is, as --stdio or --url give it, and how to speak of it without its credentials.
import { unescape } from "node:querystring";
import { isRecord } from "../../../runtime/core/json.js";
import { inputError, messageOf, type ProblemsError } from "../../support/problem.js";

export type ServerAddress = { stdio: string } | { url: string; headers: string[] };

/** Only `label` is safe to print: arguments, paths and queries may all hold keys. */
export type ServerCommand = { label: string; command: string; args: string[] };

/** `secrets` has the longest first, so that hiding one never leaves part of another. */
export type Endpoint = { label: string; url: URL; headers: Headers; secrets: string[] };

export function parseCommand(commandLine: string): ServerCommand {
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
  return { label: `stdio:${command}`, command, args };
}

export function parseEndpoint(
  address: string,
  headerLines: string[],
  example = "http://localhost:3000/mcp",
): Endpoint {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url === undefined || !["http:", "https:"].includes(url.protocol)) {
    throw usage("--url", "This is not an HTTP address.", `Give one such as ${example}.`);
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
    url,
    headers,
    secrets: secrets.toSorted((a, b) => b.length - a.length),
  };
}

export function hideSecrets(message: string, secrets: string[]): string {
  return secrets.reduce((text, secret) => text.replaceAll(secret, "***"), message);
}

/** Hides the user and password of each URL in what a server wrote. */
export function hidePasswords(text: string): string {
  return text.replace(/\/\/[^\s/]*@/g, "//***@");
}

/** A transport's error as its HTTP status, or else its first cause. */
export function describeFailure(error: unknown): { status?: number; reason: string } {
  const causes: Error[] = [];
  for (let cause = error; cause instanceof Error && !causes.includes(cause); cause = cause.cause) {
    causes.push(cause);
  }
  const status = causes
    .map((cause) => ("status" in cause ? cause.status : undefined))
    .find(Boolean);
  // A response's body is left out: error pages repeat the address that was asked for.
  if (typeof status === "number") return { status, reason: `HTTP ${status}` };
  return { reason: messageOf(causes.at(-1) ?? error).replace(/\.$/, "") };
}

/** For the `catch` of an optional peer's import. */
export function needsPackage(name: string, file: string, task: string): (error: unknown) => never {
  return (error) => {
    if (!isRecord(error) || error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    const message = `${task} needs ${name}.`;
    const remedy = `Run npm install --save-dev ${name}.`;
    throw inputError({ code: "missing-package", file, message, remedy });
  };
}

function usage(flag: string, message: string, remedy: string): ProblemsError {
  return inputError({ code: "bad-usage", file: flag, message, remedy });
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
