// Programs that some tests need, and what to do on a machine without them.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createClient } from "redis";
import { afterAll } from "vitest";

/** The program's path. Without it, CI fails and anyone else is told what is skipped. */
export function findProgram(names: string[], skipped: string) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = names.flatMap((name) => folders.map((at) => join(at, name))).find(existsSync);
  if (found !== undefined) return found;
  if (process.env.CI === "true") throw new Error(`${names[0]} is not on PATH, and CI needs it.`);
  process.stderr.write(`Skipped ${skipped}: ${names[0]} is not on PATH.\n`);
  return undefined;
}

const cleanups: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups.toReversed()) await cleanup();
});

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "toolpin-store-"));
  cleanups.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function stop(child: ChildProcess | undefined, signal: NodeJS.Signals) {
  if (child === undefined || child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, "exit");
}

/** A real Redis on loopback. It saves when stopped with SIGTERM, and not when killed. */
export class RedisServer {
  private child: ChildProcess | undefined;
  private readonly folder = temporaryFolder();
  private prefixes = 0;
  port = 0;

  constructor(private readonly password = "") {
    cleanups.push(() => this.stop("SIGKILL"));
  }

  get url() {
    const credentials = this.password && `default:${encodeURIComponent(this.password)}@`;
    return `redis://${credentials}127.0.0.1:${this.port}`;
  }

  freshUrl = () => `${this.url}?prefix=test${++this.prefixes}`;

  async start(more = {}) {
    this.port ||= await freePort();
    const settings = { port: this.port, bind: "127.0.0.1", dir: this.folder, save: "3600 1" };
    const args = Object.entries({ ...settings, requirepass: this.password, ...more }).flatMap(
      ([name, value]) => [`--${name}`, String(value)],
    );
    const child = (this.child = spawn("redis-server", args));
    let log = "";
    await new Promise<void>((resolve, reject) => {
      child.stdout.on("data", (text) => (log += text).includes("Ready to accept") && resolve());
      child.on("exit", () => reject(new Error(log)));
    });
    return this;
  }

  stop = (signal: NodeJS.Signals = "SIGTERM") => stop(this.child, signal);
  signal = (signal: NodeJS.Signals) => this.child?.kill(signal);

  async command(...command: string[]) {
    const client = await createClient({ url: this.url, RESP: 2 }).connect();
    return client.sendCommand(command).finally(() => client.destroy());
  }
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}
