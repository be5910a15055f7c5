// Real processes, each built from one state of the definitions.
import { fork } from "node:child_process";
import { on, once } from "node:events";
import { afterEach, beforeAll, expect, test } from "vitest";
import { run, Scratch } from "../support/scratch.js";
import { newTicket, oldTicket, ticketV1, ticketV2 } from "./project.js";

const APP = `import { createToolbox } from "./generated/index.js";
const seen = [];
const result = (args) => ("body" in args ? { id: "T1" } : { id: "T1", queue: "it" });
const toolbox = createToolbox({ handlers: { ticket: (args) => (seen.push(args), result(args)) } });
const runs = new Map();
const describe = (run) => {
  runs.set(run.id, run);
  return { id: run.id, bundleId: run.bundleId, bytes: JSON.stringify(run.tools), saved: run.checkpoint() };
};
const commands = {
  start: (options) => toolbox.start(options).then(describe),
  resume: (saved) => toolbox.resume(saved).then(describe),
  dispatch: (id, call) => runs.get(id).dispatch(call),
  seen: async () => seen,
};
process.on("message", ([command, ...args]) =>
  commands[command](...args).catch(({ code, message }) => ({ code, message })).then((reply) => process.send(reply)),
);`;

// Fifty callers on v1 each go on until they are refused. A handler's work has two halves.
const LOAD = `import { setTimeout as sleep } from "node:timers/promises";
import { routingFile } from "toolpin/file";
import { createToolbox } from "./generated/index.js";
const counts = { begun: 0, finished: 0, answered: 0 };
async function ticket(args) {
  if (++counts.begun === 200) process.send("busy");
  await sleep(counts.begun % 7);
  counts.finished++;
  return "body" in args ? { id: "T1" } : { id: "T1", queue: "it" };
}
const toolbox = createToolbox({ handlers: { ticket }, routing: routingFile("live.json") });
const run = await toolbox.start({ pins: { ticket: 1 } });
const killed = new Promise((resolve) =>
  toolbox.onRoutingChange(async () => {
    const atKill = { ...counts };
    await toolbox.drain();
    resolve({ atKill, drained: counts.finished });
  }),
);
async function caller() {
  for (;;) {
    const result = await run.dispatch(${JSON.stringify(oldTicket)});
    if (!result.ok) return result.error;
    counts.answered++;
  }
}
const errors = await Promise.all(Array.from({ length: 50 }, caller));
process.send({ ...(await killed), counts, errors: [...new Set(errors)] });`;

const MEMORY = `import { createToolbox } from "./generated/index.js";
const toolbox = createToolbox({ handlers: { ticket: () => ({ id: "T1", queue: "it" }) } });
const heaps = [];
for (const count of [10_000, 100_000]) {
  for (let index = 0; index < count; index++) {
    const run = await toolbox.start({ agent: "agent " + index, pins: { ticket: 1 } });
    await run.dispatch({ name: "invented_" + index });
  }
  gc();
  heaps.push(process.memoryUsage().heapUsed);
}
console.log(heaps[1] - heaps[0]);`;

const agents = (pins) => `export default ${JSON.stringify(pins)};`;
const project = new Scratch({ "app.js": APP, "load.js": LOAD, "memory.js": MEMORY });
const builds = {};

async function build(versions, pins) {
  project.tool("ticket", `versions: { ${versions} }`);
  project.write("definitions/agents.ts", agents(pins));
  await project.must("gen");
  return project.bundle("app.js");
}

beforeAll(async () => {
  builds.editedDraft = await build(ticketV1.replace("Open a", "File a"), {});
  builds.v1 = await build(ticketV1, {});
  builds.v1UnderLoad = await project.bundle("load.js");
  builds.v2 = await build(ticketV1 + ticketV2, { support: { ticket: 1 }, triage: { ticket: 2 } });
  builds.v2UnderLoad = await project.bundle("load.js");
});

const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill("SIGKILL")));

function deploy(name) {
  const execArgv = ["--disallow-code-generation-from-strings"];
  const child = fork(builds[name], { execArgv, cwd: project.root });
  children.push(child);
  const messages = on(child, "message");
  const hear = async () => (await messages.next()).value[0];
  return {
    hear,
    ask: (...message) => {
      child.send(message);
      return hear();
    },
    async crash() {
      child.kill("SIGKILL");
      await once(child, "exit");
    },
  };
}

test("a run outlives its process and a deploy, while new runs get the new version", async () => {
  const options = { format: "openai-chat" };
  const before = deploy("v1");
  const started = await before.ask("start", options);
  expect(await before.ask("dispatch", started.id, oldTicket)).toMatchObject({ ok: true });
  await before.crash();

  const after = deploy("v2");
  expect(await after.ask("resume", started.saved)).toEqual(started);
  const finished = await after.ask("dispatch", started.id, oldTicket);
  expect([finished.schema_version, finished.result]).toEqual([1, { id: "T1" }]);
  expect(await after.ask("seen")).toEqual([{ title: "VPN", details: "Down.", priority: "medium" }]);
  expect((await after.ask("start", options)).saved.pins).toEqual({ ticket: 2 });

  const { bundleId, bytes } = started;
  const drawnAfresh = await deploy("v2").ask("start", { ...options, pins: { ticket: 1 } });
  expect(drawnAfresh).toMatchObject({ bundleId, bytes });
});

test("two agents on different versions share one handler", async () => {
  const { ask } = deploy("v2");
  const support = await ask("start", { agent: "support" });
  const triage = await ask("start", { agent: "triage" });
  expect((await ask("dispatch", support.id, oldTicket)).result).toEqual({ id: "T1" });
  expect((await ask("dispatch", triage.id, newTicket)).result).toEqual({ id: "T1", queue: "it" });
  expect((await ask("seen")).map(({ priority }) => priority)).toEqual(["medium", "high"]);
});

test("a kill reaches both deploys under load: no call is half done, or admitted after it", async () => {
  project.write("live.json", "{}");
  const fleet = [deploy("v1UnderLoad"), deploy("v2UnderLoad")];
  for (const { hear } of fleet) expect(await hear()).toBe("busy");
  project.write("live.json", JSON.stringify({ ticket: { 1: { killed: "permanent" } } }));
  for (const { hear } of fleet) {
    const { atKill, drained, counts, errors } = await hear();
    const { begun } = atKill;
    expect(begun - atKill.finished).toBe(50);
    expect({ drained, ...counts }).toEqual({
      drained: begun,
      begun,
      finished: begun,
      answered: begun,
    });
    expect(errors).toEqual(["schema_version_killed"]);
  }
});

test("resuming fails closed after a rollback, or when a draft has changed", async () => {
  const newer = deploy("v2");
  const onV2 = await newer.ask("start", { agent: "triage" });
  const onV1 = await newer.ask("start", { agent: "support" });
  expect(await deploy("v1").ask("resume", onV2.saved)).toEqual({
    code: "bundle_unavailable",
    message: expect.stringContaining("has no ticket v2"),
  });
  expect(await deploy("editedDraft").ask("resume", onV1.saved)).toEqual({
    code: "bundle_unavailable",
    message: expect.stringContaining("ticket v1 has changed"),
  });
});

test("runs that are never ended, and invented names, do not fill memory", async () => {
  const script = await project.bundle("memory.js");
  const { stdout, stderr } = await run(process.execPath, ["--expose-gc", script], project.root);
  expect(stderr).toBe("");
  expect(Number.parseInt(stdout)).toBeLessThan(4_000_000);
});
