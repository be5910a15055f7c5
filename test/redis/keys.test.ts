// Which keys the store uses, what expires when, and sharing both with the first release.
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { DAY, HOUR } from "../../runtime/core/time.js";
import { call, signalsIn, toolboxOf } from "../store/fixture.js";
import { findProgram } from "../store/tools.js";
import { redisStore as firstReleaseStore } from "../stored/format-1-redis-store.js";
import { eventually, startServer, type Server } from "./servers.js";
import { batch, KILL, lease, open, total } from "./stores.js";

describe.skipIf(!findProgram(["redis-server"], "the Redis key tests"))("Redis", () => {
  let server: Server;
  beforeAll(async () => void (server = await startServer()));
  const urlOf = (prefix?: string) =>
    `redis://:admin@${server.host}${prefix ? `?prefix=${encodeURIComponent(prefix)}` : ""}`;

  function openFirstRelease(url: string) {
    const store = firstReleaseStore(url);
    onTestFinished(() => store.close());
    return store;
  }

  /** Runs every script, with something of each kind to expire, and gives the keys that MONITOR saw. */
  async function watchScripts(store) {
    const monitor = await server.client().connect();
    const lines: string[] = [];
    await monitor.monitor((line) => lines.push(line));
    const long = Date.now() - 100 * DAY;
    const entries = ["lease", "bundle", "writer", "deploy"].map((kind) => ({
      ...lease("x", long),
      kind,
    }));
    await openFirstRelease(store.url).write(batch(1, { writer: "gone", through: long, entries }));
    await server.command("ECHO", "begin");
    const marks = [{ key: "k", at: 1 }];
    await store.write(
      batch(1, {
        marks,
        entries: [lease("y", Date.now() + DAY), { ...lease("z", 0), text: null }],
      }),
    );
    await store.writeRouting(KILL, 0);
    await store.readCoverage();
    await server.command("ECHO", "end");
    await eventually(() => expect(lines.at(-1)).toContain('"end"'));
    monitor.destroy();

    const [used, undeclared] = [new Set<string>(), new Set<string>()];
    let declared: string[] = [];
    for (const line of lines.slice(lines.findIndex((each) => each.includes('"begin"')))) {
      const words = [...line.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map(([, word]) => word);
      if (words[0].startsWith("EVAL")) declared = words.slice(3, 3 + Number(words[2]));
      if (!line.includes(" lua] ") || words[0] === "TIME") continue;
      for (const key of await server.command("COMMAND", "GETKEYS", ...words)) {
        used.add(key.replace(/\d+$/, "<hour>"));
        if (!declared.includes(key)) undeclared.add(key);
      }
    }
    return { used: [...used].toSorted(), undeclared: [...undeclared] };
  }

  test("a script touches only keys that it declares, which the first release's did not", async () => {
    const [now, then] = [urlOf("now"), urlOf("then")];
    const endings = "buckets bundle counts:<hour> deploy expiry lease marks sequence spans writer";
    expect(await watchScripts({ ...open(now), url: now })).toEqual({
      used: ["{now}", ...endings.split(" ").map((ending) => `{now}:${ending}`)],
      undeclared: [],
    });
    expect(await server.command("KEYS", "{now}:counts:*")).toHaveLength(1);
    expect((await watchScripts({ ...openFirstRelease(then), url: then })).undeclared).toContain(
      "{then}:spans",
    );
  });

  test.each([undefined, "shop", "my shop:é", "{shop}", "a}b", "}odd"])(
    "with the prefix %s, the first release and this one share everything",
    async (prefix) => {
      const stores = [openFirstRelease(urlOf(prefix)), open(urlOf(prefix))];
      const now = Date.now();
      for (const [at, store] of stores.entries()) {
        const other = stores[1 - at];
        const routing = { ...KILL, revision: at + 1 };
        expect(await store.writeRouting(routing, at)).toBe(true);
        expect(await other.readRouting(at)).toEqual(routing);
        const entries = [lease(`run${at}`, now + DAY)];
        const sent = batch(at + 1, { from: now - HOUR * (at + 1), through: now, entries });
        expect([await store.write(sent), await other.write(sent)]).toEqual([at, at + 1]);
      }
      for (const store of stores) {
        expect(await total(store)).toBe(2);
        expect(new Set(await store.readEntries("lease"))).toEqual(new Set(["run0", "run1"]));
        expect((await store.readCoverage()).spans).toEqual([
          { from: now - 2 * HOUR, through: now },
        ]);
      }
    },
  );

  test.each([15, -15])(
    "a toolbox whose clock is off by %i days neither deletes nor loses a lease",
    async (days) => {
      const url = urlOf(`toolbox${days}`);
      const useOnce = async () => {
        const toolbox = toolboxOf({
          store: open(url, { retentionDays: 10 }),
          storeTiming: { waitMs: 60_000 },
        });
        await (await toolbox.start()).dispatch(call("search_v2"));
        expect(await toolbox.close()).toBe(true);
      };
      const started = Date.now();
      await useOnce();
      onTestFinished(() => void vi.useRealTimers());
      vi.setSystemTime(started + days * DAY);
      await useOnce();
      vi.useRealTimers();
      await useOnce();
      const store = open(url);
      expect(await store.readEntries("lease")).toHaveLength(3);
      expect((await signalsIn(store, 2)).calls).toBe(3);
      expect(Math.abs((await store.readCoverage()).spans[0].from - started)).toBeLessThan(HOUR);
    },
  );

  test.each([15, -15, 400, -400])(
    "a batch whose time is off by %i days deletes nothing",
    async (days) => {
      const store = open(urlOf(`skew${days}`), { retentionDays: 10 });
      const now = Date.now();
      const first = batch(1, {
        from: now - 9 * DAY,
        through: now,
        entries: [lease("right", now + DAY)],
      });
      const through = now + days * DAY;
      const skewed = batch(1, {
        writer: "b",
        through,
        counts: [],
        entries: [lease("skewed", now + DAY)],
      });
      await store.write(first);
      await store.write(skewed);
      await store.write(batch(1, { writer: "c", through: now, counts: [] }));
      expect([await store.write(first), await store.write(skewed)]).toEqual([1, 1]);
      expect((await store.readEntries("lease")).toSorted()).toEqual(["right", "skewed"]);
      expect(await total(store)).toBe(1);
      expect((await store.readCoverage()).spans).toContainEqual({
        from: now - 9 * DAY,
        through: now,
      });
    },
  );
});
