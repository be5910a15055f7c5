import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { redisStore } from "../../runtime/integrations/redis.js";
import { sqliteStore } from "../../runtime/integrations/sqlite.js";
import { memoryStore } from "../../runtime/store/memory.js";
import type { Batch, Store, StoreOptions } from "../../runtime/store/store.js";
import { DAY, HOUR } from "../../runtime/core/time.js";
import { findProgram, RedisServer, temporaryFolder } from "./tools.js";

const hasRedis = findProgram(["redis-server"], "the Redis conformance tests") !== undefined;
const redis = new RedisServer();
beforeAll(() => hasRedis && redis.start());

// In the past, since a store with a clock expires nothing ahead of it.
const T = Date.UTC(2024, 0, 1);
const batch = (fields: Partial<Batch>): Batch => ({
  writer: "a",
  sequence: 1,
  from: T,
  through: T,
  counts: [],
  marks: [],
  entries: [],
  ...fields,
});
const lease = (id: string, text: string | null, expiresAt = T + DAY) =>
  ({ kind: "lease", id, text, expiresAt }) as const;

const makers = {
  memory: memoryStore,
  sqlite: (options?: StoreOptions) => sqliteStore(join(temporaryFolder(), "store.db"), options),
  redis: (options?: StoreOptions) => redisStore(redis.freshUrl(), options),
};

for (const [name, make] of Object.entries(makers)) {
  describe.skipIf(name === "redis" && !hasRedis)(name, () => {
    let store: Store;
    const open = (options?: StoreOptions) => (store = make(options));
    afterEach(() => store.close());

    test("starts empty", async () => {
      expect(await open().readRouting()).toEqual({ revision: 0, text: "" });
      expect(await store.readRouting(0)).toBeUndefined();
      expect(await store.readCoverage()).toEqual({ spans: [], marks: [] });
      expect(await store.readCounts(0)).toEqual([]);
      expect(await store.readEntries("lease")).toEqual([]);
      expect(await store.readEntry("bundle", "x")).toBeUndefined();
    });

    test("of writers that read the same revision, one wins", async () => {
      open();
      const writes = [1, 2, 3].map((n) => store.writeRouting({ revision: T + n, text: `${n}` }, 0));
      const won = await Promise.all(writes);
      const winner = won.indexOf(true) + 1;
      expect(won.filter(Boolean)).toHaveLength(1);
      expect(await store.readRouting(0)).toEqual({ revision: T + winner, text: `${winner}` });
      expect(await store.readRouting(T + winner)).toBeUndefined();
      expect(await store.writeRouting({ revision: T + 9, text: "next" }, T + winner)).toBe(true);
    });

    test("a batch counts once however often it arrives", async () => {
      const counts = [{ bucket: T, key: "k", amount: 5_000_000_000 }];
      expect(await open().write(batch({ counts }))).toBe(0);
      expect(await store.write(batch({ counts }))).toBe(1);
      expect(await store.write(batch({ counts, sequence: 2 }))).toBe(1);
      expect(await store.write(batch({ counts }))).toBe(2);
      expect(await store.write(batch({ counts, writer: "b" }))).toBe(0);
      expect(await store.readCounts(T)).toEqual([{ bucket: T, key: "k", amount: 15_000_000_000 }]);
      expect(await store.readCounts(T + 1)).toEqual([]);
    });

    test("a mark only rises", async () => {
      await open().write(batch({ marks: [{ key: "k", at: T + 2 }] }));
      await store.write(batch({ writer: "b", marks: [{ key: "k", at: T + 1 }] }));
      expect((await store.readCoverage()).marks).toEqual([{ key: "k", at: T + 2 }]);
    });

    test("spans merge where they touch and keep their gaps", async () => {
      open();
      const spans = [
        [50, 60],
        [0, 10],
        [10, 20],
        [30, 40],
        [70, 70],
        [35, 55],
        [1, 2],
      ];
      for (const [index, [from, through]] of spans.entries()) {
        await store.write(batch({ writer: `w${index}`, from: T + from, through: T + through }));
      }
      const merged = (await store.readCoverage()).spans;
      expect(merged.map(({ from, through }) => `${from - T}-${through - T}`)).toEqual([
        "0-20",
        "30-60",
        "70-70",
      ]);
    });

    test("entries are replaced, deleted and expired, each kind apart", async () => {
      const bundle = { kind: "bundle", id: "a", text: "bundle", expiresAt: T + 9 * DAY } as const;
      await open().write(
        batch({ entries: [lease("a", "1"), lease("b", "2"), lease("c:d", "3"), bundle] }),
      );
      await store.write(
        batch({ sequence: 2, entries: [lease("a", "4", T + 3 * DAY), lease("b", null)] }),
      );
      expect((await store.readEntries("lease")).toSorted()).toEqual(["3", "4"]);
      await store.write(batch({ sequence: 3, through: T + 2 * DAY }));
      expect(await store.readEntries("lease")).toEqual(["4"]);
      expect(await store.readEntry("bundle", "a")).toBe("bundle");
    });

    test("retention drops counts and coverage together, and keeps marks", async () => {
      const counts = [T, T + 5 * DAY].map((bucket) => ({ bucket, key: "k", amount: 1 }));
      await open({ retentionDays: 7 }).write(
        batch({ writer: "b", from: T - DAY, through: T - HOUR }),
      );
      await store.write(batch({ through: T + 5 * DAY, counts, marks: [{ key: "k", at: T }] }));
      await store.write(batch({ sequence: 2, from: T + 5 * DAY, through: T + 10 * DAY }));
      expect(await store.readCounts(0)).toEqual([counts[1]]);
      expect(await store.readCoverage()).toEqual({
        spans: [{ from: T + 3 * DAY, through: T + 10 * DAY }],
        marks: [{ key: "k", at: T }],
      });
    });

    test("any name is only text", async () => {
      const key = JSON.stringify([
        "__proto__",
        1,
        "'); DROP TABLE x; -- é 🧵 \u0000 \ud800",
        "calls",
      ]);
      const counts = [{ bucket: T, key, amount: 1 }];
      await open().write(batch({ counts, entries: [lease("__proto__", key)] }));
      expect(await store.readCounts(0)).toEqual(counts);
      expect(await store.readEntry("lease", "__proto__")).toBe(key);
    });

    test("takes a large batch, and opens again after closing", async () => {
      const entries = Array.from({ length: 1500 }, (_, n) => lease(`run${n}`, `${n}`));
      await open().write(batch({ entries }));
      await store.close();
      expect(new Set(await store.readEntries("lease")).size).toBe(1500);
    });
  });
}
