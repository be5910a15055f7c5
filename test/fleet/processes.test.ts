import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { withStore } from "../../generator/commands/fleet/open.js";
import { readWriters } from "../../runtime/operations/fleet/observations.js";
import { sunset } from "../../runtime/operations/fleet/sunset.js";
import { signalsIn } from "../store/fixture.js";
import { findProgram, RedisServer, stop, temporaryFolder } from "../store/tools.js";
import type { Scratch } from "../support/scratch.js";
import { newCall, oldCall, searchProject, V1, V2 } from "./project.js";

const hasRedis = findProgram(["redis-server"], "the fleet tests on Redis") !== undefined;
const redis = new RedisServer();
const patiently = { timeout: 60_000, interval: 100 };
let project: Scratch;
let bundle: string;

beforeAll(async () => {
  if (hasRedis) await redis.start();
  project = await searchProject(V1, V2);
  bundle = await project.bundle("generated/index.ts");
});

const children: ChildProcess[] = [];
afterEach(() => Promise.all(children.splice(0).map((child) => stop(child, "SIGKILL"))));

function worker(address: string, flushIntervalMs = 50) {
  const args = [bundle, address, String(flushIntervalMs)];
  const child = fork(join(import.meta.dirname, "worker.js"), args, { execArgv: [] });
  children.push(child);
  const ask = async (...command: unknown[]) => {
    child.send(command);
    return (await once(child, "message"))[0][0];
  };
  return { child, ask };
}

const askAll = (workers, ...command) => Promise.all(workers.map(({ ask }) => ask(...command)));
const total = (reports, field) => reports.reduce((sum, report) => sum + report[field], 0);
const callsIn = (address: string, version: number) =>
  withStore(address, { create: true }, async (store) => (await signalsIn(store, version)).calls);

const addresses = { sqlite: () => join(temporaryFolder(), "store.db"), redis: redis.freshUrl };

for (const [name, newAddress] of Object.entries(addresses)) {
  describe.skipIf(name === "redis" && !hasRedis)(name, () => {
    test("no count is lost or doubled, and every process obeys route", async () => {
      const address = newAddress();
      const workers = [worker(address, 20), worker(address, 20), worker(address, 20)];
      await askAll(workers, "load", newCall);
      await expect.poll(() => callsIn(address, 2), patiently).toBeGreaterThan(3000);

      const bundleId = await workers[0].ask("start", { pins: { search: 1 } });
      expect(await workers[1].ask("resume", bundleId)).toEqual({ search: 1 });

      await project.must("route", "search@1", "--kill", "temporary", "--store", address);
      const errors = async () =>
        (await askAll(workers, "dispatch", oldCall)).map(({ error }) => error);
      await expect
        .poll(errors, patiently)
        .toEqual(Array.from({ length: 3 }, () => "schema_version_killed"));

      const reports = await askAll(workers, "close");
      expect(reports).toMatchObject(
        Array.from({ length: 3 }, () => ({ failed: 0, delivered: true })),
      );
      expect(await callsIn(address, 2)).toBe(total(reports, "sent"));
    });

    test("a killed process costs only its last interval, and never makes a version look idle", async () => {
      const address = newAddress();
      const [survivor, doomed] = [worker(address), worker(address, 1000)];
      for (let n = 0; n < 5; n++) await doomed.ask("dispatch", oldCall);
      await expect.poll(() => callsIn(address, 1), patiently).toBe(5);
      await survivor.ask("flush");

      const { catalog } = await project.load("generated/catalog.ts");
      const judge = (options = {}) =>
        withStore(address, { create: false }, (store) =>
          sunset({ catalog, store, windowMs: 500, ...options }),
        );
      await expect.poll(async () => (await judge()).moves.length, patiently).toBe(1);

      doomed.child.send(["dieAfter", oldCall]);
      await once(doomed.child, "exit");
      expect(await callsIn(address, 1)).toBe(5);
      expect(await judge({ apply: true })).toMatchObject({
        moves: [],
        blocked: [{ blockers: [{ code: "silent_processes" }] }],
      });
      await expect
        .poll(async () => (await judge({ graceMs: 1000 })).moves.length, patiently)
        .toBe(1);
    });

    test("a script that never closes its toolbox exits, with no count lost", async () => {
      const address = newAddress();
      const { child, ask } = worker(address, 3_600_000);
      for (let n = 0; n < 5; n++) await ask("dispatch", oldCall);
      await ask("flush");
      await ask("dispatch", oldCall);
      child.disconnect();
      expect(await once(child, "exit")).toEqual([0, null]);
      expect(await callsIn(address, 1)).toBe(6);
      expect(await withStore(address, { create: false }, readWriters)).toEqual([]);
    });
  });
}

describe.skipIf(!hasRedis)("Redis restarted under load", () => {
  async function restartUnderLoad(signal: NodeJS.Signals) {
    const address = redis.freshUrl();
    await project.must("route", "search@1", "--kill", "permanent", "--store", address);
    const workers = [worker(address), worker(address)];
    const refused = workers.map(() => ({ error: "schema_version_killed" }));
    await expect.poll(() => askAll(workers, "dispatch", oldCall), patiently).toMatchObject(refused);
    await askAll(workers, "load", newCall);
    await expect.poll(() => callsIn(address, 2), patiently).toBeGreaterThan(500);

    await redis.stop(signal);
    const before = total(await askAll(workers, "seen"), "sent");
    await expect
      .poll(async () => total(await askAll(workers, "seen"), "sent"), patiently)
      .toBeGreaterThan(before + 1000);
    expect(await askAll(workers, "flush")).toEqual([false, false]);
    expect(await askAll(workers, "dispatch", oldCall)).toMatchObject(refused);

    await redis.start();
    await expect.poll(() => askAll(workers, "flush"), patiently).toEqual([true, true]);
    expect(await askAll([...workers, worker(address)], "dispatch", oldCall)).toMatchObject([
      ...refused,
      refused[0],
    ]);
    const reports = await askAll(workers, "close");
    expect(total(reports, "failed")).toBe(0);
    const events = (await askAll(workers, "seen")).flatMap((seen) => seen.events);
    return { sent: total(reports, "sent"), before, counted: await callsIn(address, 2), events };
  }

  test("no call fails, the last table is kept, and every count arrives afterwards", async () => {
    const { sent, counted, events } = await restartUnderLoad("SIGTERM");
    expect(counted).toBe(sent);
    expect(new Set(events)).toEqual(new Set(["store_failed", "store_recovered"]));
  });

  test("a script still exits while it is down", async () => {
    const { child, ask } = worker(redis.freshUrl());
    await ask("flush");
    await redis.stop();
    expect(await ask("dispatch", oldCall)).toMatchObject({ ok: true });
    child.disconnect();
    expect(await once(child, "exit")).toEqual([0, null]);
    await redis.start();
  });

  test("if it comes back without its data, the loss is reported and the kill is put back", async () => {
    const { sent, before, counted, events } = await restartUnderLoad("SIGKILL");
    expect(counted).toBeGreaterThanOrEqual(sent - before);
    expect(counted).toBeLessThan(sent);
    expect(events).toContain("store_data_lost");
  });
});
