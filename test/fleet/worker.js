// One process of a fleet. Arguments: a bundle of generated/index.ts, a store, the flush interval.
import { pathToFileURL } from "node:url";
import { redisStore } from "../../dist/runtime/integrations/redis.js";
import { sqliteStore } from "../../dist/runtime/integrations/sqlite.js";

const [bundle, address, flushIntervalMs] = process.argv.slice(2);
const { createToolbox } = await import(pathToFileURL(bundle).href);
const events = [];
const toolbox = createToolbox({
  handlers: { search: () => "found" },
  store: address.startsWith("redis://") ? redisStore(address) : sqliteStore(address),
  storeTiming: { flushIntervalMs: Number(flushIntervalMs), waitMs: 60_000 },
  onEvent: ({ type }) => type.startsWith("store_") && events.push(type),
});

const load = { sent: 0, failed: 0 };
let loading;
let stopping = false;

const commands = {
  dispatch: (call) => toolbox.dispatch(call),
  start: async (options) => (await toolbox.start(options)).bundleId,
  resume: async (bundleId) => (await toolbox.resume(bundleId)).pins,
  flush: () => toolbox.flush(),
  seen: () => ({ ...load, events }),
  load(call) {
    loading = (async () => {
      while (!stopping) {
        load.sent++;
        if (!(await toolbox.dispatch(call)).ok) load.failed++;
        if (load.sent % 20 === 0) await new Promise((resolve) => setTimeout(resolve, 5));
      }
    })();
  },
  async close() {
    stopping = true;
    await loading;
    return { ...load, delivered: await toolbox.close() };
  },
  async dieAfter(call) {
    await toolbox.dispatch(call);
    process.kill(process.pid, "SIGKILL");
  },
};

process.on("message", async ([name, value]) => process.send([await commands[name](value)]));
