// A rolling deploy and its rollback, under load, across real processes on one Redis.
import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { buildDeploys } from "../deploys/project.js";
import { findProgram, RedisServer, stop } from "../store/tools.js";
import { hasRelease, releasedProject } from "./released.js";

const skipped = "the rolling deploy";
const canRun = findProgram(["redis-server"], skipped) !== undefined && hasRelease(skipped);
const redis = new RedisServer();
const patiently = { timeout: 60_000, interval: 50 };
const children: ChildProcess[] = [];
afterAll(() => Promise.all(children.map((child) => stop(child, "SIGKILL"))));

async function launch(bundle: string) {
  const child = fork(join(import.meta.dirname, "worker.js"), [bundle, redis.url], { execArgv: [] });
  children.push(child);
  await once(child, "message");
  const waiting = new Map();
  child.on("message", ({ id, ...reply }) => waiting.get(id)(reply));
  async function ask(name: string, value?: unknown) {
    const id = crypto.randomUUID();
    const replied = new Promise((resolve) => waiting.set(id, resolve));
    child.send([id, name, value]);
    const { answer, error } = await replied;
    waiting.delete(id);
    if (error !== undefined) throw new Error(error);
    return answer;
  }
  async function end(how: "close" | "kill") {
    await expect.poll(() => waiting.size, patiently).toBe(0);
    if (how === "close") expect(await ask("close")).toEqual({ delivered: true, faults: [] });
    await stop(child, "SIGKILL");
  }
  return { ask, end };
}

let started = 0;

/** Starts a run, and plays a model that asks to pay in whichever form it was shown. */
async function pausedRun(worker) {
  const dollars = ++started;
  const to = `user-${dollars}`;
  const { checkpoint, tools, pins } = await worker.ask("start", to);
  const { name, parameters } = tools.find((tool) => tool.function.name.startsWith("pay")).function;
  const args = parameters.properties.cents
    ? { schema_version: 2, to, cents: dollars * 100 }
    : { to, dollars };
  const call = { id: to, type: "function", function: { name, arguments: JSON.stringify(args) } };
  const messages = [{ role: "assistant", tool_calls: [call] }];
  return { checkpoint, messages, pins, owed: `${dollars * 100} cents to ${to}` };
}

/** Starts runs on any process, and goes on with each on another some time later. */
function load(pool) {
  const paused = [];
  const retries = [];
  const tally = { paid: [0, 0, 0], offered: [0, 0, 0], refused: 0, faults: [] };
  let turn = 0;
  let isDraining = false;
  const anyWorker = () => pool[turn++ % pool.length];
  async function step() {
    if (!isDraining && paused.length < 200) {
      const run = await pausedRun(anyWorker());
      tally.offered[run.pins.pay]++;
      return void paused.push(run);
    }
    const run = paused.shift();
    const { checkpoint, messages, withdrawn, left, result } = await anyWorker().ask("migrate", run);
    expect(left).toEqual([]);
    if (withdrawn.length === 0) {
      expect(result).toMatchObject({ ok: true, result: run.owed });
      tally.paid[run.pins.pay]++;
      return;
    }
    expect(withdrawn).toMatchObject([{ tool: "pay", version: 2 }]);
    expect(result).toMatchObject({ ok: false, error: "unknown_schema_version", retryable: true });
    tally.refused++;
    // Stands for a retry much later, so that these runs do not crowd out new ones.
    retries.push({ ...run, checkpoint, messages });
  }
  const isDone = () => tally.faults.length > 0 || (isDraining && paused.length === 0);
  async function loop() {
    while (!isDone()) await step().catch((error) => tally.faults.push(error.stack));
  }
  const loops = Array.from({ length: 4 }, loop);
  return {
    tally,
    until: async (isReached: () => boolean) => {
      await expect.poll(() => tally.faults.length > 0 || isReached(), patiently).toBe(true);
      expect(tally.faults).toEqual([]);
    },
    drain: async () => {
      isDraining = true;
      await Promise.all(loops);
      paused.push(...retries.splice(0));
      await loop();
    },
  };
}

test.skipIf(!canRun)("it fails no resume and misreads no call, beside the release", async () => {
  const release = releasedProject();
  const [{ project, bundles }] = await Promise.all([
    buildDeploys({ last: "cents" }),
    redis.start(),
  ]);
  const pay = "Type.Object({ to: Type.String(), dollars: Type.Integer() })";
  release.tool("pay", `versions: { 1: { description: "Pay someone.", input: ${pay} } }`);
  release.tool(
    "balance",
    `versions: { 1: { description: "The balance.", input: Type.Object({}) } }`,
  );
  await release.must("gen");
  const releasedBundle = await release.bundle("generated/index.ts");
  const route = (by, ...args: string[]) => by.must("route", ...args, "--store", redis.url);

  let released = await launch(releasedBundle);
  const pool = await Promise.all([launch(bundles.dollars), launch(bundles.dollars)]);
  const { tally, until, drain } = load(pool);
  const total = (counts: number[]) => counts[1] + counts[2];
  const serveMore = () => {
    const target = total(tally.paid) + 100;
    return until(() => total(tally.paid) >= target);
  };
  const replaceOldest = async (bundle: string, how = "close") => {
    pool.push(await launch(bundle));
    await serveMore();
    await pool.shift().end(how);
  };
  const ownRun = await pausedRun(released);
  const onRelease = async () => (await released.ask("flush"), released.ask("resume", ownRun));

  // The deploy. Once the old processes are gone, the released one alone holds version 2 back.
  await replaceOldest(bundles.cents, "kill");
  await replaceOldest(bundles.cents);
  await route(project, "pay@2", "--share", "50");
  await route(release, "balance@1", "--migration-url", "https://example.com/balance");
  const longestSilence = async () => {
    const writers = await redis.command("HVALS", (await redis.command("KEYS", "*:writer"))[0]);
    const lastReports = writers.filter(Boolean).map((text) => JSON.parse(text).through);
    return Date.now() - Math.min(...lastReports);
  };
  // The killed process counts as live for 5 s.
  await expect.poll(longestSilence, patiently).toBeGreaterThan(6000);
  await serveMore();
  expect(tally).toMatchObject({ offered: [0, expect.any(Number), 0], refused: 0 });
  expect(await onRelease()).toMatchObject({ ok: true, result: ownRun.owed });
  await released.end("close");

  // The share has outlived the release's `route`, so both versions are offered.
  await until(() => tally.offered[2] > 200);
  const oldBefore = tally.offered[1];
  await until(() => tally.offered[1] > oldBefore + 100 && tally.paid[2] > 100);
  expect(tally.refused).toBe(0);

  // The rollback. Runs on version 2 wait for a deploy that has it, and no more are started.
  pool.push(await launch(bundles.dollars));
  // The first flush may join a poll that began before the old process reported.
  for (const worker of [...pool, ...pool]) await worker.ask("flush");
  await serveMore();
  const newBefore = tally.offered[2];
  await pool.shift().end("close");
  await replaceOldest(bundles.dollars);
  released = await launch(releasedBundle);
  await serveMore();
  expect(tally.offered[2]).toBe(newBefore);
  expect(tally.refused).toBeGreaterThan(0);
  expect(await onRelease()).toMatchObject({ ok: true, result: ownRun.owed });

  // Forward again: every run is paid exactly once.
  await replaceOldest(bundles.cents);
  await replaceOldest(bundles.cents);
  await drain();
  expect(tally.faults).toEqual([]);
  expect(tally.paid).toEqual(tally.offered);

  await route(project, "pay@1", "--kill", "temporary", "--share", "99");
  await expect.poll(onRelease, patiently).toMatchObject({ error: "schema_version_killed" });
  await Promise.all([released, ...pool].map((worker) => worker.end("close")));
});
