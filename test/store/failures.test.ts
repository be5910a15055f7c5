import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inspect } from "node:util";
import Database from "libsql";
import { beforeAll, describe, expect, test } from "vitest";
import { redisStore } from "../../runtime/integrations/redis.js";
import { sqliteStore } from "../../runtime/integrations/sqlite.js";
import type { Store } from "../../runtime/store/store.js";
import { findProgram, RedisServer, temporaryFolder } from "./tools.js";

const batch = (sequence = 1) => ({
  writer: "a",
  sequence,
  from: sequence,
  through: sequence + 1,
  counts: [],
  marks: [],
  entries: [],
});
const everyUse = (store: Store) => [
  store.readRouting(),
  store.writeRouting({ revision: 9, text: "x" }, 0),
  store.write(batch(2)),
  store.readCounts(0),
  store.readCoverage(),
  store.readEntries("lease"),
  store.readEntry("bundle", "x"),
];

/** Everything that a logger could print of each failure. */
async function failures(store: Store, message: RegExp) {
  const outcomes = await Promise.allSettled(everyUse(store));
  await store.close();
  for (const outcome of outcomes) {
    expect(outcome).toMatchObject({
      reason: { code: "store_unavailable", message: expect.stringMatching(message) },
    });
  }
  return inspect(outcomes, { depth: null, showHidden: true });
}

describe("sqlite", () => {
  const newPath = () => join(temporaryFolder(), "store.db");

  test("a missing file is made with its folder, or else named", async () => {
    const path = join(newPath(), "inner.db");
    await failures(sqliteStore(path, { create: false }), /inner\.db does not exist/);
    expect(existsSync(dirname(path))).toBe(false);
    expect(await sqliteStore(path).write(batch())).toBe(0);
    await failures(sqliteStore(dirname(path)), /it is a folder/);
  });

  test.each([
    ["text", (path) => writeFileSync(path, "notes ".repeat(200)), /not a database/],
    [
      "another program's database",
      (path) => new Database(path).exec("CREATE TABLE t (a)"),
      /not a toolpin store/,
    ],
  ])("%s is left as it is", async (_, make, message) => {
    const path = newPath();
    make(path);
    const before = readFileSync(path);
    await failures(sqliteStore(path), message);
    expect(readFileSync(path)).toEqual(before);
  });

  test("a newer format is refused, also by a process that already has the file open", async () => {
    const path = newPath();
    const store = sqliteStore(path);
    await store.write(batch());
    const other = new Database(path);
    other.exec("PRAGMA user_version = 2");
    await failures(store, /has format 2.*Upgrade toolpin/);
    other.exec("PRAGMA user_version = 1");
    expect(await store.write(batch(2))).toBe(1);
  });

  test("another process's lock is waited for with the event loop free", async () => {
    const path = newPath();
    const store = sqliteStore(path);
    await store.write(batch());
    const other = new Database(path);
    other.exec("BEGIN IMMEDIATE");
    setTimeout(() => other.exec("COMMIT"), 100);
    expect(await store.write(batch(2))).toBe(1);
  });

  test("a file deleted under a process is made again, not written to unseen", async () => {
    const path = newPath();
    const store = sqliteStore(path);
    await store.write(batch());
    for (const suffix of ["", "-wal", "-shm"]) rmSync(path + suffix);
    expect(await store.write(batch(2))).toBe(0);
    expect((await sqliteStore(path).readCoverage()).spans).toEqual([{ from: 2, through: 3 }]);
  });
});

test.each([
  "redis://user:hunter2@",
  "redis://user:hunter2/x@127.0.0.1",
  "redis://user:12?hunter2@127.0.0.1",
  "redis://user:hunter2%@127.0.0.1",
  "http://user:hunter2@127.0.0.1",
  "redis://127.0.0.1?password=hunter2",
  "redis://user:hunter2@127.0.0.1?ssl=true",
  "redis://user:hunter2@127.0.0.1?Prefix=shop",
  "redis://user:hunter2@127.0.0.1?prefix=",
])("the bad URL %s is not quoted", async (url) => {
  const error = await (async () => redisStore(url))().catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "invalid_options" });
  expect(inspect(error, { depth: null })).not.toContain("hunter2");
});

describe.skipIf(!findProgram(["redis-server"], "the Redis failure tests"))("redis", () => {
  const redis = new RedisServer("hunter2/@:");
  beforeAll(() => redis.start());

  test("a wrong password and a stopped server are named without credentials", async () => {
    const wrong = await failures(redisStore(redis.url.replace("hunter2", "hunter3")), /WRONGPASS/);
    await redis.stop();
    const stopped = await failures(
      redisStore(redis.url),
      /redis:\/\/127\.0\.0\.1:\d+: .*ECONNREFUSED/,
    );
    await redis.start();
    expect(wrong + stopped).not.toContain("hunter");
  });

  test("a server that stops answering is given up on, and used again when it is back", async () => {
    const store = redisStore(redis.freshUrl());
    await store.write(batch());
    redis.signal("SIGSTOP");
    const outcomes = await Promise.allSettled([store.write(batch(2)), store.readRouting()]);
    redis.signal("SIGCONT");
    const late = { reason: { message: expect.stringContaining("no answer in 5 s") } };
    expect(outcomes).toMatchObject([late, late]);
    await store.write(batch(2));
    expect(await store.write(batch(3))).toBe(2);
    await store.close();
  });

  test("a newer format is neither read nor written", async () => {
    await redis.command("HSET", "{newer}", "format", "2");
    await failures(redisStore(`${redis.url}?prefix=newer`), /has format 2.*Upgrade toolpin/);
    expect(await redis.command("KEYS", "{newer}*")).toEqual(["{newer}"]);
    expect(await redis.command("HGETALL", "{newer}")).toEqual(["format", "2"]);
  });

  test.each(["marks", "lease", "writer"])("with %s evicted, coverage starts again", async (key) => {
    const store = redisStore(`${redis.url}?prefix=${key}`);
    await store.write(batch());
    await redis.command("DEL", `{${key}}:${key}`);
    expect((await store.readCoverage()).spans).toEqual([]);
    await store.write(batch(2));
    expect((await store.readCoverage()).spans).toEqual([{ from: 2, through: 3 }]);
    await store.close();
  });
});
