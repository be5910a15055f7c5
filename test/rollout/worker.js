// One process of a fleet. Its arguments are a bundle from beside the toolpin to use, and a Redis URL.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [bundle, url] = process.argv.slice(2);
const load = (path) => import(pathToFileURL(path).href);
const { createToolbox } = await load(bundle);
const { redisStore } = await load(createRequire(bundle).resolve("toolpin/redis"));

const faults = [];
const toolbox = createToolbox({
  handlers: {
    pay: ({ to, dollars, cents = dollars * 100 }) => `${cents} cents to ${to}`,
    balance: () => "plenty",
  },
  store: redisStore(url),
  storeTiming: { flushIntervalMs: 2000, pollIntervalMs: 100, waitMs: 60_000 },
  onEvent: ({ type, cause }) => type.endsWith("_failed") && faults.push(String(cause)),
});

const commands = {
  async start(key) {
    const run = await toolbox.start({ key, format: "openai-chat" });
    return { checkpoint: run.checkpoint(), tools: run.tools, pins: run.pins };
  },
  async migrate({ checkpoint, messages }) {
    const { run, ...outcome } = await toolbox.migrate(checkpoint, { messages });
    const result = await run.dispatch(outcome.messages.at(-1).tool_calls[0].function);
    return { ...outcome, checkpoint: run.checkpoint(), result };
  },
  async resume({ checkpoint, messages }) {
    const run = await toolbox.resume(checkpoint);
    return run.dispatch(messages.at(-1).tool_calls[0].function);
  },
  flush: () => toolbox.flush(),
  close: async () => ({ delivered: await toolbox.close(), faults }),
};

process.on("message", ([id, name, value]) =>
  commands[name](value).then(
    (answer) => process.send({ id, answer }),
    (error) => process.send({ id, error: `${name}: ${error.stack}` }),
  ),
);
await toolbox.flush();
process.send({ id: "ready" });
