// An upstream server as a child process, in a process group of its own so that its children end too.
import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { hidePasswords, type ServerCommand } from "../import/address.js";
import { asLine, MAX_MESSAGE_MIB, readMessages } from "./lines.js";
import type { Link, LinkEvents, Upstream } from "./link.js";
import type { Log } from "./messages.js";

const IS_WINDOWS = process.platform === "win32";
/** For each of the two polite ways to end a server: closing its input, then SIGTERM. */
const GRACE_MS = 1000;
/** A host may follow its own SIGTERM with SIGKILL after a second, which would orphan the children. */
const HURRIED_GRACE_MS = 600;
const POLL_MS = 20;

export class ChildUpstream implements Upstream {
  readonly kind = "stdio";
  readonly #running = new Set<ChildProcess>();

  constructor(
    private readonly server: ServerCommand,
    private readonly cwd: string,
    private readonly log: Log,
    private readonly onStderr: (text: string) => void,
  ) {
    process.once("exit", () => this.#signalAll("SIGKILL"));
  }

  open(events: LinkEvents): Link {
    const { command, args } = this.server;
    // On Windows, npx and its like are batch files, which only a shell can start.
    const child = IS_WINDOWS
      ? spawn([command, ...args].map(quoteForCmd).join(" "), {
          cwd: this.cwd,
          shell: true,
          windowsHide: true,
        })
      : spawn(command, args, { cwd: this.cwd, detached: true });
    this.#running.add(child);
    child.on("error", (error: NodeJS.ErrnoException) =>
      events.lost(`could not be started (${error.code})`),
    );
    const lose = (): void => {
      const { exitCode, signalCode } = child;
      if (signalCode !== null) events.lost(`was ended by ${signalCode}`);
      else events.lost(exitCode === null ? "closed its output" : `exited with code ${exitCode}`);
    };
    // Its last answer may still be in the pipe, which a grandchild can hold open for ever.
    const loseSoon = (): void => void setTimeout(lose, 100).unref();
    child.on("close", lose).on("exit", loseSoon);
    child.stdout.on("end", loseSoon);
    child.stdin.on("error", loseSoon);
    child.stderr
      .setEncoding("utf8")
      .on("data", (text: string) => this.onStderr(hidePasswords(text)));

    let hasWarned = false;
    readMessages(child.stdout, {
      message: (message) => events.message(message),
      tooLong: () => events.lost(`wrote a message of more than ${MAX_MESSAGE_MIB} MiB`),
      other: (line) => {
        if (line.includes('"jsonrpc"'))
          return events.lost("wrote a message that is not valid JSON-RPC");
        // Banners and stray prints are common, and the official clients skip them too.
        if (!hasWarned)
          this.log("The upstream server writes text that is not MCP to stdout. It is skipped.");
        hasWarned = true;
        events.strayText();
      },
    });
    return {
      send: (message) => void child.stdin.write(asLine(message)),
      close: () => this.#end(child),
    };
  }

  /** Ends every child within a second. */
  hurry(): void {
    this.#signalAll("SIGTERM");
    setTimeout(() => this.#signalAll("SIGKILL"), HURRIED_GRACE_MS).unref();
  }

  #signalAll(signal: NodeJS.Signals): void {
    for (const child of this.#running) signalGroup(child, signal);
  }

  async #end(child: ChildProcess): Promise<void> {
    const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
    child.stdin?.end();
    await waitWhile(isRunning);
    signalGroup(child, "SIGTERM");
    await waitWhile(() => signalGroup(child, 0));
    signalGroup(child, "SIGKILL");
    this.#running.delete(child);
    for (const stream of child.stdio) stream?.destroy();
  }
}

async function waitWhile(condition: () => boolean): Promise<void> {
  for (let waited = 0; waited < GRACE_MS && condition(); waited += POLL_MS) await sleep(POLL_MS);
}

/** Whether any process was left to signal. */
function signalGroup({ pid, exitCode }: ChildProcess, signal: NodeJS.Signals | 0): boolean {
  if (pid === undefined) return false;
  if (IS_WINDOWS) {
    if (signal !== 0 && exitCode === null) spawnSync("taskkill", ["/pid", `${pid}`, "/t", "/f"]);
    return false;
  }
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

function quoteForCmd(word: string): string {
  return /^[\w./:\\@=-]+$/.test(word) ? word : `"${word.replaceAll('"', '""')}"`;
}
