import { createHash } from "node:crypto";
import * as redisPackage from "redis";
import { HOUR, SECOND } from "../core/time.js";
import { wrongFormat } from "../store/records.js";
import {
  retentionOf,
  STORE_FORMAT,
  WRITER_LIFETIME,
  type Batch,
  type Count,
  type Store,
  type StoreOptions,
} from "../store/store.js";
import { requirePeer } from "./peers.js";
import { readAddress } from "./stores/redis-address.js";
import { RedisConnection } from "./stores/redis-connection.js";
import {
  BATCH_KEYS,
  COVERAGE_KEYS,
  READ_COVERAGE,
  SWEEP,
  WRITE_BATCH,
  WRITE_ROUTING,
  type BatchReply,
} from "./stores/redis-scripts.js";
import { pairs, type Command, type Session } from "./stores/redis-session.js";

const BUCKETS_AT_ONCE = 48;

/**
 * A store for a fleet, on one Redis server, a cluster, or a primary that sentinels watch. It
 * follows a failover. Needs the `redis` package. Projects that share a database each add
 * `prefix=<name>`.
 *
 * @example
 * redisStore("redis://user:password@cache.internal:6379/0?prefix=shop");
 * redisStore("rediss://node1:6379,node2:6379?cluster=true");
 * redisStore("redis://sentinel1:26379,sentinel2:26379?sentinel=mymaster");
 */
export function redisStore(url: string, options: StoreOptions = {}): Store {
  requirePeer("RESP_TYPES" in redisPackage, { user: "redisStore", peer: "redis", oldest: "5" });
  const retention = retentionOf(options);
  const address = readAddress(url);
  const redis = new RedisConnection(address);
  const { root, place } = address;

  /** `endings` name the keys that the script uses besides the root. */
  function run<Reply>(
    session: Session,
    script: string,
    endings: string[],
    ...values: Command
  ): Promise<Reply> {
    const keys = [root, ...new Set(endings.map((ending) => `${root}:${ending}`))];
    const rest = [keys.length, ...keys, ...values];
    const digest = createHash("sha1").update(script).digest("hex");
    return session.send<Reply>("EVALSHA", digest, ...rest).catch((error: unknown) => {
      if (!(error instanceof Error && error.message.startsWith("NOSCRIPT"))) throw error;
      return session.send<Reply>("EVAL", script, ...rest);
    });
  }

  /** Every read begins here, so none goes on in a store of another format. */
  async function readRoot(session: Session, ...fields: string[]): Promise<(string | null)[]> {
    const [format, ...rest] = await session.send<(string | null)[]>(
      "HMGET",
      root,
      "format",
      ...fields,
    );
    if (format !== null && format !== String(STORE_FORMAT)) throw wrongFormat(place, format);
    return rest;
  }

  async function readBucket(session: Session, bucket: string): Promise<Count[]> {
    const fields = await readHash(session, `${root}:counts:${bucket}`);
    return [...fields].map(([key, amount]) => ({
      bucket: Number(bucket),
      key,
      amount: Number(amount),
    }));
  }

  async function writeBatch(session: Session, batch: Batch): Promise<number> {
    const written = [
      ...BATCH_KEYS,
      ...batch.entries.map(({ kind }) => kind),
      ...batch.counts.map(({ bucket }) => `counts:${bucket}`),
    ];
    const values = [JSON.stringify(batch), retention, HOUR, WRITER_LIFETIME];
    const reply = await run<BatchReply>(session, WRITE_BATCH, written, ...values);
    const [last, now = 0, buckets = [], entries = []] = reply;
    const expired = [
      ...buckets.map((bucket) => `counts:${bucket}`),
      ...entries.map((name) => name.slice(0, name.indexOf(":"))),
    ];
    if (expired.length > 0) {
      const lists = [JSON.stringify(buckets), JSON.stringify(entries)];
      await run(session, SWEEP, ["expiry", "buckets", ...expired], now, ...lists);
    }
    return last;
  }

  return {
    now: () =>
      redis.read(async (session) => {
        const [seconds, microseconds] = await session.send<string[]>("TIME");
        return Number(seconds) * SECOND + Math.floor(Number(microseconds) / 1000);
      }),
    readRouting: (known) =>
      redis.read(async (session) => {
        if (Number((await readRoot(session, "revision"))[0]) === known) return undefined;
        const [revision, text] = await readRoot(session, "revision", "routing");
        return { revision: Number(revision), text: text ?? "" };
      }),
    writeRouting: ({ revision, text }, expected) =>
      redis.write(
        async (session) =>
          (await run<number>(session, WRITE_ROUTING, [], expected, revision, text)) === 1,
      ),
    write: (batch) => redis.write((session) => writeBatch(session, batch)),
    readCounts: (since) =>
      redis.read(async (session) => {
        await readRoot(session);
        const buckets = await session.send<string[]>(
          "ZRANGEBYSCORE",
          `${root}:buckets`,
          since,
          "+inf",
        );
        const pages: Count[][] = [];
        for (let at = 0; at < buckets.length; at += BUCKETS_AT_ONCE) {
          const some = buckets.slice(at, at + BUCKETS_AT_ONCE);
          pages.push(...(await Promise.all(some.map((bucket) => readBucket(session, bucket)))));
        }
        return pages.flat();
      }),
    readCoverage: () =>
      redis.read(async (session) => {
        const [spans, marks] = await run<[string[], string[]]>(
          session,
          READ_COVERAGE,
          COVERAGE_KEYS,
        );
        return {
          spans: pairs(spans).map(([from, end]) => ({ from: Number(from), through: Number(end) })),
          marks: fieldsOf(marks).map(([key, at]) => ({ key, at: Number(at) })),
        };
      }),
    readEntries: (kind) =>
      redis.read(async (session) => {
        await readRoot(session);
        return [...(await readHash(session, `${root}:${kind}`)).values()];
      }),
    readEntry: (kind, id) =>
      redis.read(async (session) => {
        await readRoot(session);
        return (await session.send<string | null>("HGET", `${root}:${kind}`, id)) || undefined;
      }),
    close: () => redis.close(),
  };
}

/** In pages, so that a million leases do not stall Redis. A scan may repeat a field. */
async function readHash(session: Session, key: string): Promise<Map<string, string>> {
  const fields = new Map<string, string>();
  let cursor = "0";
  do {
    const page = await session.send<[string, string[]]>("HSCAN", key, cursor, "COUNT", 2000);
    for (const [field, value] of fieldsOf(page[1])) fields.set(field, value);
    cursor = page[0];
  } while (cursor !== "0");
  return fields;
}

/** A hash's fields and values, less the field that only shows the hash to be there. */
function fieldsOf(flat: string[]): [string, string][] {
  return pairs(flat).filter(([field]) => field !== "");
}
