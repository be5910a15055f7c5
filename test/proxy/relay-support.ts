import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  Client as ClientV2,
  StreamableHTTPClientTransport as HttpV2,
} from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { beforeAll, beforeEach, onTestFinished, vi } from "vitest";
import { bin, Scratch } from "../support/scratch.js";

const server = join(import.meta.dirname, "relay-server.mjs");
const info = { name: "test", version: "1" };

export const child = (sdk: "v1" | "v2") => [
  "--stdio",
  `"${process.execPath}" "${server}" ${sdk} stdio`,
];
export const until = <T>(check: () => T) => vi.waitFor(check, { timeout: 60_000, interval: 25 });

export function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    // In a container with no init, nobody reaps an orphan.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export async function call(client: ClientV1 | ClientV2, name: string, value?: string) {
  const { content } = await client.callTool({ name, arguments: { value } });
  return (content as { text: string }[])[0]?.text;
}

/** A project that has imported and published the tools of relay-server.mjs. */
export function publishedProject(sdk: "v1" | "v2") {
  const project = new Scratch();
  beforeAll(async () => {
    await project.must("import", ...child(sdk));
    await project.must("publish");
  }, 120_000);
  beforeEach(() => {
    project.write("events.jsonl", "");
    for (const file of ["hang", "deny"]) if (project.exists(file)) project.remove(file);
  });

  const events = (key: string) =>
    project
      .read("events.jsonl")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((event) => key in event);
  const argv = (flags: string[]) => [bin, "proxy", "--project", project.root, ...flags];

  function start(args: string[], cwd?: string) {
    const process_ = spawn(process.execPath, args, { cwd });
    const output = { stdout: "", stderr: "" };
    process_.stdout.on("data", (chunk) => (output.stdout += chunk));
    process_.stderr.on("data", (chunk) => (output.stderr += chunk));
    const exited = once(process_, "exit");
    onTestFinished(async () => {
      process_.kill();
      await exited;
    });
    const address = () =>
      until(() => new URL(/http:\S+/.exec(output.stdout + output.stderr)?.[0] ?? output.stderr));
    return { process: process_, output, exited, address };
  }

  const stdio = (flags: string[]) => ({
    command: process.execPath,
    args: argv(flags),
    stderr: "ignore" as const,
  });
  return {
    project,
    events,
    proxy: (...flags: string[]) => start(argv(flags)),
    httpServer: () => start([server, sdk, "http"], project.root),
    /** Connects to a URL, or starts a proxy with these flags. */
    v1: async (to: URL | string[], headers = {}) => {
      const client = new ClientV1(info, { capabilities: { elicitation: {} } });
      onTestFinished(() => client.close());
      await client.connect(
        to instanceof URL ? new HttpV1(to, { requestInit: { headers } }) : new StdioV1(stdio(to)),
      );
      return client;
    },
    v2: async (to: URL | string[], headers = {}) => {
      const client = new ClientV2(info, { versionNegotiation: { mode: "auto" } });
      onTestFinished(() => client.close());
      await client.connect(
        to instanceof URL ? new HttpV2(to, { requestInit: { headers } }) : new StdioV2(stdio(to)),
      );
      return client;
    },
  };
}
