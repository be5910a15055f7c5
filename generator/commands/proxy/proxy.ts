// toolpin proxy: a front for clients, the gate, and a supervised upstream server behind it.
import type { Readable, Writable } from "node:stream";
import type { Transport } from "@modelcontextprotocol/client";
import type { Store } from "../../../runtime/store/index.js";
import { createProxy } from "./gate/index.js";
import { withStore } from "../fleet/open.js";
import {
  needsPackage,
  parseCommand,
  parseEndpoint,
  type ServerAddress,
} from "../import/address.js";
import { ChildUpstream } from "./child.js";
import type { HttpFront, Listening } from "./http-front.js";
import type { Log } from "./messages.js";
import { loadPublished } from "./published.js";
import { remoteUpstream } from "./remote.js";
import { StdioFront } from "./stdio-front.js";
import { Supervisor } from "./supervisor.js";

export type ProxyCommand = {
  address: ServerAddress;
  front: { input: Readable; output: Writable } | Listening;
  agent?: string;
  store?: string;
  lenient?: boolean;
  intervalMs: number;
  timeoutMs: number;
  log: Log;
  /** What a child process writes to its stderr. */
  onStderr: (text: string) => void;
  signal: AbortSignal;
};

/** Serves until the client on stdio leaves, or `signal` aborts. */
export async function runProxy(root: string, command: ProxyCommand): Promise<void> {
  const { address, front, agent, intervalMs, timeoutMs, log, signal } = command;
  const upstream =
    "stdio" in address
      ? new ChildUpstream(parseCommand(address.stdio), root, log, command.onStderr)
      : await remoteUpstream(parseEndpoint(address.url, address.headers));
  if (upstream instanceof ChildUpstream) signal.addEventListener("abort", () => upstream.hurry());
  const catalog = await loadPublished(root);

  async function serve(store?: Store): Promise<void> {
    // The supervisor must be the first to give up on a list, since it can say why and restart.
    const limits = { intervalMs, timeoutMs: timeoutMs * 2 };
    // The real command line or address may hold a key.
    const reviewCommand = `toolpin diff ${"stdio" in address ? "--stdio <command>" : "--url <url>"}`;
    const proxy = createProxy(catalog, {
      agent,
      store,
      log,
      lenient: command.lenient,
      reviewCommand,
      ...limits,
    });
    const join = (client: Transport): Supervisor =>
      new Supervisor(proxy.pin(client), { upstream, timeoutMs, log });
    let stop = (): void => {};
    const stopped = new Promise<void>((resolve) => (stop = resolve));
    signal.addEventListener("abort", stop);
    try {
      if (signal.aborted) return;
      const server =
        "port" in front
          ? new (await loadHttpFront())({
              ...front,
              join,
              upstream,
              timeoutMs,
              intervalMs,
              log,
            })
          : join(new StdioFront(front.input, front.output, log, stop));
      await server.start();
      await stopped;
      await server.close();
    } finally {
      await proxy.close();
    }
  }
  await (command.store === undefined ? serve() : withStore(command.store, { create: true }, serve));
}

async function loadHttpFront(): Promise<typeof HttpFront> {
  const missing = needsPackage("@modelcontextprotocol/server", "--port", "Serving HTTP");
  return (await import("./http-front.js").catch(missing)).HttpFront;
}
