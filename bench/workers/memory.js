// <root>: megabytes of heap after each tenth of ten million calls and 100,000 runs, none of them ended.
import { join } from "node:path";
import { callText } from "../project.js";

const { catalog, createToolbox } = await import(join(process.argv[2], "out/index.js"));
const toolbox = createToolbox({
  handlers: Object.fromEntries(catalog.tools.map(({ name }) => [name, () => true])),
});
const calls = [1, 2, 3, 4, 5].map((version) => ({
  name: `tool0_v${version}`,
  arguments: callText(0, version),
}));

const heap = [];
for (let index = 1; index <= 100_000; index += 1) {
  const version = (index % 5) + 1;
  const run = await toolbox.start({ pins: { tool0: version } });
  for (let call = 0; call < 99; call += 1) {
    if (!(await run.dispatch(calls[version - 1])).ok) throw new Error("A call failed.");
  }
  await run.dispatch({ name: `invented_${index}` });
  if (index % 10_000 !== 0) continue;
  // Lets timers and finalizers run, as they would in a server.
  await new Promise((resume) => setTimeout(resume, 10));
  globalThis.gc();
  heap.push(process.memoryUsage().heapUsed / 2 ** 20);
}
console.log(JSON.stringify(heap));
