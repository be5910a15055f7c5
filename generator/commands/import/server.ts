// The tool list of a running MCP server. No tool is ever called.
import { createRequire } from "node:module";
import type { Client, StandardSchemaV1 } from "@modelcontextprotocol/client";
import { isRecord } from "../../../runtime/core/json.js";
import { inputError, messageOf, ProblemsError } from "../../support/problem.js";
import { connectionTo, type Connection, type ServerAddress } from "./connection.js";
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
  const connection = connectionTo(address, root);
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
