// <root> <tools> <version> <scheme> [peers]: microseconds a call, by contestant and round.
import { join } from "node:path";
import { Ajv } from "ajv";
import { callText } from "../project.js";
import { timeCalls } from "./time-calls.js";

const [root, count, written, scheme, withPeers] = process.argv.slice(2);
const version = Number(written);
const tools = Array.from({ length: Number(count) }, (_, tool) => tool);
const handler = async (args) => args.priority;

const { catalog, createToolbox } = await import(join(root, "out/index.js"));
const toolbox = createToolbox({
  handlers: Object.fromEntries(catalog.tools.map(({ name }) => [name, handler])),
});
const run = await toolbox.start({
  scheme,
  format: "mcp",
  pins: Object.fromEntries(tools.map((tool) => [`tool${tool}`, version])),
});

// Both sides get the call that a model would write from the run's list, where a tag is the first field.
const tag = scheme === "stable" ? { schema_version: version } : {};
const calls = tools.map((tool) => ({
  name: run.names[`tool${tool}`],
  arguments: JSON.stringify({ ...tag, ...JSON.parse(callText(tool, version)) }),
}));

const ajv = new Ajv();
const schemaOf = ({ name }) => run.tools.find((tool) => tool.name === name).inputSchema;
const validators = new Map(calls.map((call) => [call.name, ajv.compile(schemaOf(call))]));

async function baseline(call) {
  const args = JSON.parse(call.arguments);
  if (!validators.get(call.name)(args)) throw new Error("The baseline refused the call.");
  return { ok: true, result: await handler(args) };
}

const peers = withPeers
  ? (await import("./peers.js")).peers(schemaOf(calls[0]), version, handler)
  : {};

await timeCalls({ baseline, toolpin: run.dispatch, ...peers }, calls, {
  isRight: ({ result }) => result === "high",
  repeats: withPeers ? 2000 : 10_000,
  warmUps: tools.length > 1 ? 100 : 15,
  rounds: withPeers ? 31 : 101,
});
