import { describe, expect, onTestFinished, test } from "vitest";
import { call, signalsIn, toolboxOf } from "../store/fixture.js";
import { findProgram } from "../store/tools.js";
import {
  eventually,
  sentinelUrl,
  startCluster,
  startEndpoint,
  startPair,
  startSentinel,
  startSentinels,
  startServer,
  type Server,
} from "./servers.js";
import { batch, KILL, open, total } from "./stores.js";

const hasRedis = findProgram(["redis-server"], "the Redis failover tests") !== undefined;

/** Calls a tool without pause through `fail`. Then a kill must arrive, and every call be counted once. */
async function expectToFollow(url: string, fail: () => Promise<unknown>) {
  const events: string[] = [];
  const toolbox = toolboxOf({
    store: open(url),
    storeTiming: { flushIntervalMs: 20, pollIntervalMs: 20, waitMs: 60_000 },
    onEvent: ({ type }) => events.push(type),
  });
  const [operator, poller] = [open(url), open(url)];
  const served: Promise<{ ok: boolean }>[] = [];
  const traffic = setInterval(() => served.push(toolbox.dispatch(call("search_v2"))), 5);
  onTestFinished(() => clearInterval(traffic));
  await eventually(async () => expect((await signalsIn(operator, 2)).calls).toBeGreaterThan(5));
  expect(await poller.readRouting(0)).toBeUndefined();

  await fail();
  expect(await eventually(() => operator.writeRouting(KILL, 0))).toBe(true);
  await eventually(async () => expect(await poller.readRouting(0)).toEqual(KILL));
  await eventually(async () =>
    expect(await toolbox.dispatch(call("search_v1"))).toMatchObject({
      error: "schema_version_killed",
    }),
  );
  clearInterval(traffic);
  expect((await Promise.all(served)).filter(({ ok }) => !ok)).toEqual([]);
  await eventually(async () => expect(await toolbox.flush()).toBe(true));
  await toolbox.close();
  expect((await eventually(() => signalsIn(operator, 2))).calls).toBe(served.length);
  expect(events).not.toContain("store_data_lost");
}

const isPrimary = (server: Server) =>
  eventually(async () => expect((await server.command("ROLE"))[0]).toBe("master"));

describe.skipIf(!hasRedis)("one endpoint", () => {
  test("a killed primary is followed to the replica", async () => {
    const { primary, replica } = await startPair();
    const endpoint = await startEndpoint(primary);
    await expectToFollow(endpoint.url, async () => {
      await primary.kill();
      await replica.command("REPLICAOF", "NO", "ONE");
      endpoint.target = replica;
    });
  });

  test.each([
    ["answers reads with its stale table", []],
    ["answers MASTERDOWN", ["replica-serve-stale-data no"]],
    ["still takes writes", ["replica-read-only no"]],
  ])(
    "a demoted primary that %s is left at once, by a poller and by a writer",
    async (_, settings) => {
      // The old primary's password is wrong, so it never catches up.
      const [old, next] = [await startServer("masterauth wrong", ...settings), await startServer()];
      const endpoint = await startEndpoint(old);
      const [poller, writer] = [open(endpoint.url), open(endpoint.url)];
      await Promise.all([poller.readRouting(), writer.readRouting()]);
      await old.command("REPLICAOF", "127.0.0.1", next.port);
      await expect(open(old.url).readRouting()).rejects.toThrow(/leads to the primary/);

      endpoint.target = next;
      await open(next.url).writeRouting(KILL, 0);
      expect(await poller.readRouting(0)).toEqual(KILL);
      expect(await writer.write(batch(1))).toBe(0);
      expect(await total(open(next.url))).toBe(1);
    },
  );

  test("a server that answers LOADING is left", async () => {
    const slowLoad = ["key-load-delay 100000", "loading-process-events-interval-bytes 1024"];
    const old = await startServer("enable-debug-command yes", "rdbcompression no", ...slowLoad);
    const next = await startServer();
    const endpoint = await startEndpoint(old);
    const store = open(endpoint.url);
    await store.readRouting();
    await old.command("DEBUG", "POPULATE", 3000, "filler", 1100);
    const admin = await old.client().connect();
    admin.sendCommand(["DEBUG", "RELOAD"]).catch(() => {});
    await eventually(() => expect(old.command("GET", "x")).rejects.toThrow("LOADING"));
    endpoint.target = next;
    await open(next.url).writeRouting(KILL, 0);
    expect(await store.readRouting(0)).toEqual(KILL);
    admin.destroy();
    await old.kill();
  });

  test("a silent connection is left", async () => {
    const [old, next] = [await startServer(), await startServer()];
    const endpoint = await startEndpoint(old);
    const store = open(endpoint.url);
    await store.readRouting();
    old.freeze();
    endpoint.target = next;
    await open(next.url).writeRouting(KILL, 0);
    await expect(store.readRouting(0)).rejects.toThrow("no answer in 5 s");
    expect(await store.readRouting(0)).toEqual(KILL);
  });

  test("a lost script cache or reply changes no answer and no count", async () => {
    const server = await startServer();
    const endpoint = await startEndpoint(server);
    const store = open(endpoint.url);
    await store.write(batch(1));
    await server.command("SCRIPT", "FLUSH");
    expect(await store.write(batch(2))).toBe(1);
    endpoint.loseNextReply();
    expect(await store.write(batch(3))).toBe(3);
    expect(await total(store)).toBe(3);

    await store.writeRouting({ revision: 7, text: "" }, 0);
    endpoint.loseNextReply();
    expect(await store.writeRouting({ ...KILL, revision: 8 }, 7)).toBe(true);

    // The answer 0 is the writer's only sign that its earlier batches are gone.
    await server.command("FLUSHALL");
    endpoint.loseNextReply();
    expect(await store.write(batch(4))).toBe(0);
    expect(await total(store)).toBe(1);
  });

  test("a write that no replica has confirmed is not acknowledged", async () => {
    const { primary, replica } = await startPair();
    const store = open(primary.url);
    replica.freeze();
    await expect(store.writeRouting(KILL, 0)).rejects.toThrow(
      /no replica confirmed.*would lose it/,
    );
    expect(await store.readRouting()).toEqual(KILL);
    replica.thaw();
    expect(await eventually(() => store.writeRouting(KILL, 0))).toBe(true);
    expect(await replica.command("HGET", "{toolpin}", "routing")).toBe(KILL.text);
  });

  test("a user who may not run ROLE or WAIT still writes", async () => {
    const { primary } = await startPair();
    for (const [at, command] of ["-wait", "-role"].entries()) {
      await primary.command("ACL", "SETUSER", "hunter-app", command);
      expect(await open(primary.url).write(batch(at + 1))).toBe(at);
    }
  });
});

describe.skipIf(!hasRedis)("Sentinel", () => {
  test("a killed primary is followed to the replica", async () => {
    const { url, primary, replica, noticeFailure } = await startSentinels();
    await expectToFollow(url, async () => {
      await primary.kill();
      await noticeFailure();
      await isPrimary(replica);
    });
  });

  test("a primary that is replaced while it still takes writes is left", async () => {
    const { url, sentinels, replica } = await startSentinels();
    await expectToFollow(url, async () => {
      await eventually(() => sentinels[0].command("SENTINEL", "FAILOVER", "main"));
      await isPrimary(replica);
    });
    expect(await replica.command("HGET", "{toolpin}", "routing")).toBe(KILL.text);
  });

  test("the latest epoch decides, whichever sentinels are stale, frozen or dead", async () => {
    const [old, next] = [await startServer(), await startServer()];
    const stale = await startSentinel(old.port);
    const current = await startSentinel(next.port, "sentinel config-epoch main 5");
    const [frozen, dead] = [await startSentinel(old.port), await startSentinel(old.port)];
    frozen.freeze();
    await dead.kill();
    await open(next.url).writeRouting(KILL, 0);
    const store = open(sentinelUrl(frozen.host, dead.host, stale.host, current.host));
    await eventually(async () => expect(await store.readRouting()).toEqual(KILL));

    await Promise.all([stale.kill(), current.kill(), frozen.kill()]);
    await next.command("CLIENT", "KILL", "USER", "hunter-app");
    expect(await store.write(batch(1))).toBe(0);
    expect(await total(open(next.url))).toBe(1);
  });
});

describe.skipIf(!hasRedis)("Cluster", () => {
  test("a killed primary is followed to the replica", async () => {
    const { url, primary, replica, noticeFailure } = await startCluster();
    await expectToFollow(url, async () => {
      await primary.kill();
      await noticeFailure();
      await isPrimary(replica);
    });
  });

  test("a slot that moves to another shard is followed, past a frozen node", async () => {
    const { url, primary, replica, second, third, slot } = await startCluster();
    const [from, to] = [
      await primary.command("CLUSTER", "MYID"),
      await second.command("CLUSTER", "MYID"),
    ];
    await expectToFollow(url, async () => {
      third.freeze();
      await second.command("CLUSTER", "SETSLOT", slot, "IMPORTING", from);
      await primary.command("CLUSTER", "SETSLOT", slot, "MIGRATING", to);
      for (
        let keys;
        (keys = await primary.command("CLUSTER", "GETKEYSINSLOT", slot, 2)).length > 0;
      ) {
        await primary.command(
          "MIGRATE",
          "127.0.0.1",
          second.port,
          "",
          0,
          60_000,
          "AUTH",
          "admin",
          "KEYS",
          ...keys,
        );
      }
      const during = open(url.replace(primary.host, `${third.host},${replica.host}`));
      expect(await during.readRouting()).toEqual({ revision: 0, text: "" });
      for (const node of [second, primary])
        await node.command("CLUSTER", "SETSLOT", slot, "NODE", to);
    });
    expect(await second.command("HGET", "{toolpin}", "routing")).toBe(KILL.text);
  });
});
