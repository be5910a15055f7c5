// Prints how much the heap grows, after a warm-up, over ten million counts and 100,000 unended runs.
import { StoreLink } from "../../dist/runtime/store/link.js";

const fail = () => Promise.reject(new Error("down"));
const down = { write: fail, readRouting: fail, close: async () => {} };
const options = process.argv[2] === "down" ? { store: down } : {};
const catalog = { tools: [], agents: {} };
const listeners = { onRouting() {}, onEvent() {} };
const link = new StoreLink(catalog, options, listeners);
const counter = link.counter("search", 1);
const bundle = { id: "bundle", pins: { search: 1 }, checkpoint: {} };

async function heapAfter(runs) {
  for (let run = 0; run < runs; run++) {
    const lease = await link.openLease(bundle);
    for (let call = 0; call < 100; call++) {
      counter.begin(lease);
      counter.end(call === 0 ? "schema_mismatch" : undefined, lease);
    }
  }
  await new Promise((resolve) => setTimeout(resolve));
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

const idle = new WeakRef(new StoreLink(catalog, {}, listeners));
const warm = await heapAfter(20_000);
const grownBytes = (await heapAfter(100_000)) - warm;
console.log(JSON.stringify({ grownBytes, collected: idle.deref() === undefined }));
