// What one process costs Redis, for docs/redis.md. Starts a redis-server of its own on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createClient } from "redis";
import { redisStore } from "../dist/runtime/integrations/redis.js";
import { StoreLink } from "../dist/runtime/store/link.js";

const probe = createServer().listen(0, "127.0.0.1");
await once(probe, "listening");
const { port } = probe.address();
await new Promise((resolve) => probe.close(resolve));
const server = spawn("redis-server", ["--port", port, "--bind", "127.0.0.1", "--save", ""]);
await new Promise((resolve) => {
  server.stdout.on("data", (text) => String(text).includes("Ready to accept") && resolve());
});

const url = `redis://127.0.0.1:${port}`;
const admin = await createClient({ url }).connect();
const store = redisStore(url);
const tools = Array.from({ length: 50 }, (_, n) => ({
  name: `example_tool_${n}`,
  versions: [{ version: 2 }],
}));
const link = new StoreLink(
  { tools, agents: {} },
  { store, storeTiming: { flushIntervalMs: 3_600_000, pollIntervalMs: 0 } },
  {
    onRouting() {},
    ownRouting: () => ({ under: {}, over: {} }),
    onEvent: (event) => console.error(event),
  },
);
const bundle = { id: "0123456789abcdef0123", pins: { example_tool_0: 2 }, checkpoint: {} };
const counters = tools.map(({ name }) => link.counter(name, 2, "support"));
const leases = [];
for (let run = 0; run < 20; run++) leases.push(await link.openLease(bundle, "support"));

async function info() {
  const text = await admin.info();
  const field = (name) => Number(new RegExp(`^${name}:(\\S+)`, "m").exec(text)[1]);
  return {
    cpu_us: (field("used_cpu_sys") + field("used_cpu_user")) * 1e6,
    bytes: field("total_net_input_bytes") + field("total_net_output_bytes"),
    commands: field("total_commands_processed"),
    memory: field("used_memory"),
  };
}

async function measure(times, work) {
  await work();
  const before = await info();
  for (let n = 0; n < times; n++) await work();
  const after = await info();
  return Object.fromEntries(
    Object.keys(after).map((key) => [key, Math.round((after[key] - before[key]) / times)]),
  );
}

function busyFlush() {
  for (const [n, counter] of counters.entries()) {
    counter.begin(leases[n % leases.length]);
    counter.end(n % 10 === 0 ? "schema_mismatch" : undefined);
  }
  return link.flush();
}

async function openRun() {
  await link.openLease(bundle, "support");
  await link.flush();
}

try {
  console.table({
    poll: await measure(5000, () => store.readRouting(0)),
    "idle flush, with a poll": await measure(2000, () => link.flush()),
    "busy flush, with a poll": await measure(1000, busyFlush),
    "one more open run, flushed": await measure(2000, openRun),
  });
  const [bucket] = await admin.zRange("{toolpin}:buckets", 0, 0);
  const key = `{toolpin}:counts:${bucket}`;
  console.log(
    "Bytes for a counter in one bucket:",
    (await admin.memoryUsage(key)) / (await admin.hLen(key)),
  );
} finally {
  await link.close();
  admin.destroy();
  server.kill();
}
