// The tool list of a running MCP server. No tool is ever called, and no message gives away the
// server's credentials.
import { createRequire } from "node:module";
import { unescape } from "node:querystring";
import type { Client, StandardSchemaV1, Transport } from "@modelcontextprotocol/client";
import { isRecord } from "../../../runtime/core/json.js";
import { inputError, messageOf, ProblemsError } from "../../support/problem.js";
import { scanToolList, type ToolList } from "./tool-list.js";

const CLIENT = "@modelcontextprotocol/client";
const MAX_PAGES = 1000;

/** The SDK's own result schema would reorder keys and refuse a whole list for one odd tool. */
const AS_SENT: StandardSchemaV1 = {
  "~standard": { version: 1, vendor: "toolpin", validate: (value) => ({ value }) },
};

/** Follows every page within `seconds` in all. Throws a `ProblemsError` if it cannot. */
export async function scanServer(
  root: string,
  address: ServerAddress,
  seconds: number,
): Promise<ToolList> {
  const connection =
    "stdio" in address ? overStdio(address.stdio, root) : overHttp(address.url, address.headers);
  const timeout = Math.ceil(seconds * 1000);
  const client = await newClient(connection, timeout);
  const signal = AbortSignal.timeout(timeout);
  const transport = await connection.open();
  try {
    await client.connect(transport, { signal, timeout });
    const tools = await listPages(client, connection, { signal, timeout });
    const list = scanToolList({ tools }, connection.label);
    // There is no file in which to find a line.
    return { ...list, problems: list.problems.map((problem) => ({ ...problem, at: undefined })) };
  } catch (error) {
    if (error instanceof ProblemsError) throw error;
    if (!signal.aborted) throw unreachable(connection, error);
    const message = `The server did not list its tools within ${seconds} s.`;
    throw failure(
      connection,
      "server-timeout",
      message,
      "Check that it speaks MCP, or raise --timeout.",
    );
  } finally {
    await client.close();
    await transport.close();
  }
}

async function newClient(connection: Connection, timeout: number): Promise<Client> {
  const sdk = await import("@modelcontextprotocol/client").catch((error: unknown) => {
    if (!isRecord(error) || error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    const message = `Reading from a server needs ${CLIENT}.`;
    throw failure(connection, "missing-package", message, `Run npm install --save-dev ${CLIENT}.`);
  });
  const { version }: { version: string } = createRequire(import.meta.url)("toolpin/package.json");
  // An older server may ignore the probe for the newer protocol, and must still have time to answer.
  const probe = connection.label.startsWith("stdio:") ? { timeoutMs: timeout / 3 } : {};
  return new sdk.Client(
    { name: "toolpin", version },
    { versionNegotiation: { mode: "auto", probe } },
  );
}

async function listPages(
  client: Client,
  connection: Connection,
  limits: { signal: AbortSignal; timeout: number },
): Promise<unknown[]> {
  const broken = (message: string): ProblemsError =>
    failure(
      connection,
      "server-list-broken",
      message,
      "Fix the server, or import its list from a file.",
    );
  const pages: unknown[][] = [];
  const cursors = new Set<string>();
  let params: { cursor?: string } = {};
  while (pages.length < MAX_PAGES) {
    const page = await client.request({ method: "tools/list", params }, AS_SENT, limits);
    if (!isRecord(page) || !Array.isArray(page.tools))
      throw broken("The answer has no list of tools.");
    pages.push(page.tools);
    const cursor = page.nextCursor ?? undefined;
    if (cursor === undefined) return pages.flat();
    if (typeof cursor !== "string") throw broken("The server's nextCursor is not a string.");
    if (cursors.has(cursor)) throw broken("The server repeats a cursor, so its list never ends.");
    cursors.add(cursor);
    params = { cursor };
  }
  throw broken(`The server's list goes on past ${MAX_PAGES} pages.`);
}

function unreachable(connection: Connection, error: unknown): ProblemsError {
  const causes: Error[] = [];
  for (let cause = error; cause instanceof Error && !causes.includes(cause); cause = cause.cause) {
    causes.push(cause);
  }
  const status = causes
    .map((cause) => ("status" in cause ? cause.status : undefined))
    .find(Boolean);
  // A response's body is left out: error pages repeat the address that was asked for.
  const reason = typeof status === "number" ? `HTTP ${status}` : messageOf(causes.at(-1) ?? error);
  const remedy =
    status === 401 || status === 403
      ? 'Pass its credentials, as in --header "Authorization: Bearer ...".'
      : "Check the command or address, and that it is an MCP server with tools.";
  const message = `The server's tools could not be read: ${reason.replace(/\.$/, "")}.`;
  return failure(connection, "server-unreachable", message, remedy);
}

function failure(
  connection: Connection,
  code: string,
  message: string,
  remedy: string,
): ProblemsError {
  const file = connection.label;
  return inputError({ code, file, message: connection.explain(message), remedy });
}

export type ServerAddress = { stdio: string } | { url: string; headers: string[] };

type Connection = {
  /** Safe to print: commands, paths and queries may all hold keys. */
  label: string;
  open(): Promise<Transport>;
  /** An error's text, made safe to print, with whatever else is known of the cause. */
  explain(message: string): string;
};

const STDERR_KEPT = 1000;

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
