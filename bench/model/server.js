import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Starts the `llama-server` that is on the PATH, until this process exits. Returns its origin. */
export async function startServer(gguf, template) {
  const port = await freePort();
  const flags = [
    ["--model", gguf],
    ["--host", "127.0.0.1", "--port", String(port)],
    ["--jinja", ...(template ? ["--chat-template-file", template] : [])],
    // Each arm's tool list stays in a slot of its own, and is read only once.
    ["--parallel", "4", "--ctx-size", "8192", "--slot-prompt-similarity", "0.8"],
  ].flat();
  const server = spawn("llama-server", flags, { stdio: "ignore" });
  await once(server, "spawn");
  server.unref();
  process.on("exit", () => server.kill());

  const origin = `http://127.0.0.1:${port}`;
  while (server.exitCode === null && server.signalCode === null) {
    const health = await fetch(`${origin}/health`).catch(() => undefined);
    if (health?.ok) return origin;
    await sleep(500);
  }
  throw new Error(`llama-server stopped. To see why, run: llama-server ${flags.join(" ")}`);
}

export function loopbackOrigin(text) {
  const { hostname, origin } = new URL(text);
  if (["127.0.0.1", "[::1]", "localhost"].includes(hostname)) return origin;
  throw new Error(`--url must be a llama-server on this machine, and ${hostname} is not.`);
}
