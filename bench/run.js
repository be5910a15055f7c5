// npm run bench -- [part...] [--history <folder of tool lists>]
import { cpus } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { gen, replay, scale } from "./generator.js";
import { growth } from "./growth.js";
import { proxy } from "./proxy.js";
import { calls, memory, peers, size, startup } from "./runtime.js";

const PARTS = { calls, peers, startup, memory, size, gen, scale, growth, replay, proxy };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { history: { type: "string", default: "../shared/corpus/histories/github" } },
});
if (positionals.some((name) => !Object.hasOwn(PARTS, name))) {
  console.error(`The parts are: ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.version} on ${cpus().length} x ${cpus()[0].model}\n`);
console.log("| Work | Ratio | Medians |\n| --- | --- | --- |");
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  await PARTS[name]({ history: resolve(values.history) });
}
