// npm run bench:model -- [part...] --corpus <folder> (--gguf <file> [--template <file>] | --url <url>)
import { appendFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { readCorpus } from "./corpus.js";
import { evaluate } from "./eval.js";
import { hints, loop, tag } from "./runtime.js";
import { loopbackOrigin, startServer } from "./server.js";

const PARTS = { loop, tag, hints, eval: evaluate };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    corpus: { type: "string" },
    gguf: { type: "string" },
    template: { type: "string" },
    url: { type: "string" },
    trials: { type: "string", default: "1" },
    cache: { type: "string" },
    transcript: { type: "string" },
  },
});
if (
  !values.corpus ||
  !values.gguf === !values.url ||
  positionals.some((name) => !Object.hasOwn(PARTS, name))
) {
  console.error(`Usage: npm run bench:model -- [${Object.keys(PARTS).join("] [")}] <flags>
  --corpus <folder>    holds bfcl-live-simple.jsonl
  --gguf <file>        a model for llama-server, which must be on the PATH
  --template <file>    with --gguf, a chat template in place of the model's own
  --url <url>          in place of --gguf, a llama-server that is running on loopback
  --trials <n>         for eval (default: 1)
  --cache <folder>     keeps eval's answers for another run with the same --url
  --transcript <file>  adds the conversations of the other parts to this JSON Lines file`);
  process.exit(2);
}

const settings = {
  corpus: readCorpus(values.corpus),
  origin: values.url ? loopbackOrigin(values.url) : await startServer(values.gguf, values.template),
  model: "local",
  trials: values.trials,
  cache: values.cache,
  temperature: 0.7,
  maxTokens: 80,
  record(messages) {
    if (values.transcript) appendFileSync(values.transcript, `${JSON.stringify(messages)}\n`);
  },
};

console.log("| Measure | Count | 95% interval |\n| --- | --- | --- |");
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS))
  await PARTS[name](settings);
