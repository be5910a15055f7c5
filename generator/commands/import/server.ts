// The tool list of a running MCP server. No tool is ever called, and no message gives away the
// server's credentials.
import type { Client, StandardSchemaV1, Transport } from "@modelcontextprotocol/client";
import { isRecord } from "../../../runtime/core/json.js";
import { inputError, ProblemsError } from "../../support/problem.js";
import {
  describeFailure,
  hidePasswords,
  hideSecrets,
  needsPackage,
  parseCommand,
  parseEndpoint,
  type ServerAddress,
} from "./address.js";
import { LISTING_CLIENT } from "./listing-client.js";
import { scanToolList, type ToolList } from "./tool-list.js";

export type { ServerAddress };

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
  const sdk = await import("@modelcontextprotocol/client").catch(
    needsPackage(CLIENT, connection.label, "Reading from a server"),
  );
  // An older server may ignore the probe for the newer protocol, and must still have time to answer.
  const probe = connection.label.startsWith("stdio:") ? { timeoutMs: timeout / 3 } : {};
  const { clientInfo, capabilities } = LISTING_CLIENT;
  const client = new sdk.Client(clientInfo, {
    capabilities,
    versionNegotiation: { mode: "auto", probe },
  });
  client.setRequestHandler("roots/list", () => ({ roots: [] }));
  return client;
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
  const { status, reason } = describeFailure(error);
  const remedy =
    status === 401 || status === 403
      ? 'Pass its credentials, as in --header "Authorization: Bearer ...".'
      : "Check the command or address, and that it is an MCP server with tools.";
  const message = `The server's tools could not be read: ${reason}.`;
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

type Connection = {
  /** Safe to print: commands, paths and queries may all hold keys. */
  label: string;
  open(): Promise<Transport>;
  /** An error's text, made safe to print, with whatever else is known of the cause. */
  explain(message: string): string;
};

const STDERR_KEPT = 1000;

function overStdio(commandLine: string, cwd: string): Connection {
  const { label, command, args } = parseCommand(commandLine);
  let stderr = "";
  return {
    label,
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
      stderr.trim() === "" ? message : `${message} It wrote:\n${hidePasswords(stderr.trim())}`,
  };
}

function overHttp(address: string, headerLines: string[]): Connection {
  const { label, url, headers, secrets } = parseEndpoint(address, headerLines);
  return {
    label,
    async open() {
      const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
      return new StreamableHTTPClientTransport(url, { requestInit: { headers } });
    },
    explain: (message) => hideSecrets(message, secrets),
  };
}
