// A call from an official client to an SDK server over stdio, with the proxy or a bare relay between.
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { compare, interleave, row } from "./measure.js";
import { bin, callText, emptyProject, toolpin } from "./project.js";

const script = (name) => join(import.meta.dirname, "workers", `${name}.js`);
const upstream = [process.execPath, script("mcp-server")];
const call = { name: "open_ticket", arguments: JSON.parse(callText(0, 1)) };

export async function proxy() {
  const root = emptyProject();
  const commandLine = upstream.map((word) => `"${word}"`).join(" ");
  toolpin(root, "import", "--stdio", commandLine);
  toolpin(root, "publish");
  const command = [bin, "proxy", "--project", root, "--stdio", commandLine];

  for (const revision of ["2025-11-25", "2026-07-28"]) {
    const ours = await connect(revision, command);
    const bare = await connect(revision, [script("bare-relay"), revision, ...upstream]);
    await ours.calls(3000);
    await bare.calls(3000);
    const rounds = await interleave(
      { ours: () => ours.timed(500), bare: () => bare.timed(500) },
      15,
    );
    const by = (key) =>
      compare(
        rounds.ours.map((round) => round[key]),
        rounds.bare.map((round) => round[key]),
        "µs",
      );
    row(`A call through the proxy, against a bare relay, on ${revision}`, by("elapsed"));
    row("The same, in processor time of the process between", by("processor"));
    await bare.close();

    const memory = [];
    for (let tenth = 0; tenth < 10; tenth += 1) {
      await Promise.all(Array.from({ length: 10 }, () => ours.calls(1000)));
      memory.push(await ours.memory());
    }
    const heap = memory.map(({ heapUsed }) => heapUsed / 2 ** 20);
    const growth = compare([heap.at(-1)], [heap[0]], "MB");
    row("The proxy's heap after 100,000 calls, against after a tenth", growth);
    const resident = memory.map(({ rss }) => Math.round(rss / 2 ** 20)).join(", ");
    console.log(`| Its resident memory after each tenth | | ${resident} MB |`);
    await ours.close();
  }
}

async function connect(revision, command) {
  const args = ["--expose-gc", "--import", script("usage-on-signal"), ...command];
  const transport = new StdioClientTransport({ command: process.execPath, args, stderr: "pipe" });
  const lines = createInterface(transport.stderr);
  lines.on("line", (line) => {
    if (line.startsWith("usage ")) lines.emit("usage", JSON.parse(line.slice("usage ".length)));
    else console.error(line);
  });
  const options = revision === "2026-07-28" ? { versionNegotiation: { mode: "auto" } } : {};
  const client = new Client({ name: "bench", version: "1.0.0" }, options);
  await client.connect(transport);
  if (client.getNegotiatedProtocolVersion() !== revision) throw new Error(`No ${revision}.`);
  await client.listTools();

  async function usage(signal) {
    process.kill(transport.pid, signal);
    return (await once(lines, "usage"))[0];
  }

  async function calls(count) {
    for (let index = 0; index < count; index += 1) {
      const result = await client.callTool(call);
      if (result.structuredContent?.id !== 1)
        throw new Error(`A call failed: ${JSON.stringify(result)}`);
    }
  }

  /** Microseconds for each call. */
  async function timed(count) {
    const used = await usage("SIGUSR2");
    const start = performance.now();
    await calls(count);
    const elapsed = ((performance.now() - start) * 1000) / count;
    return { elapsed, processor: ((await usage("SIGUSR2")) - used) / count };
  }

  return { calls, timed, memory: () => usage("SIGURG"), close: () => client.close() };
}
