// <root> <tools> <version> [peers]: microseconds a call, by contestant and round.
import { join } from "node:path";
import { Ajv } from "ajv";
import { interleave } from "../measure.js";
import { callText, inputSchema } from "../project.js";

const [root, count, version, withPeers] = process.argv.slice(2);
const tools = Array.from({ length: Number(count) }, (_, tool) => tool);
const handler = async (args) => args.priority;

const { catalog, createToolbox } = await import(join(root, "out/index.js"));
const toolbox = createToolbox({
  handlers: Object.fromEntries(catalog.tools.map(({ name }) => [name, handler])),
});
const run = await toolbox.start({
  pins: Object.fromEntries(tools.map((tool) => [`tool${tool}`, Number(version)])),
});

const ajv = new Ajv();
const calls = tools.map((tool) => ({
  name: `tool${tool}_v${version}`,
  arguments: callText(tool, Number(version)),
}));
const validators = new Map(
  tools.map((tool) => [calls[tool].name, ajv.compile(inputSchema(root, tool, version))]),
);

async function baseline(call) {
  const args = JSON.parse(call.arguments);
  if (!validators.get(call.name)(args)) throw new Error("The baseline refused the call.");
  return { ok: true, result: await handler(args) };
}

const peers = withPeers
  ? (await import("./peers.js")).peers(inputSchema(root, 0, 5), Number(version), handler)
  : {};
const repeats = withPeers ? 2000 : 10_000;

function timed(dispatch) {
  return async () => {
    const start = performance.now();
    for (let index = 0; index < repeats; index += 1) {
      const answer = await dispatch(calls[index % calls.length]);
      if (answer.result !== "high") throw new Error(`A wrong answer: ${JSON.stringify(answer)}`);
    }
    return ((performance.now() - start) * 1000) / repeats;
  };
}

const entries = Object.entries({ baseline, toolpin: run.dispatch, ...peers });
const contestants = Object.fromEntries(entries.map(([name, dispatch]) => [name, timed(dispatch)]));
await interleave(contestants, tools.length > 1 ? 100 : 15);
console.log(JSON.stringify(await interleave(contestants, withPeers ? 31 : 101)));
