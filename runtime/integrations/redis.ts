import { wrongFormat } from "../store/records.js";
import {
  bucketOf,
  retentionOf,
  STORE_FORMAT,
  WRITER_LIFETIME,
  type Count,
  type Store,
  type StoreOptions,
} from "../store/store.js";
import { RedisConnection } from "./stores/redis-connection.js";
import { READ_COVERAGE, WRITE_BATCH, WRITE_ROUTING } from "./stores/redis-scripts.js";

const BUCKETS_AT_ONCE = 48;

/**
 * A store for a fleet. Needs the `redis` package. Projects that share a database each add
 * `?prefix=<name>` to the URL.
 */
export function redisStore(url: string, options: StoreOptions = {}): Store {
  const retention = retentionOf(options);
  const redis = new RedisConnection(url);
  const { root } = redis;

  /** Every read begins here, so none goes on in a store of another format. */
  async function readRoot(...fields: string[]): Promise<(string | null)[]> {
    const [format, ...rest] = await redis.send<(string | null)[]>(
      "HMGET",
      root,
      "format",
      ...fields,
    );
    if (format !== null && format !== String(STORE_FORMAT)) throw wrongFormat(redis.place, format);
    return rest;
  }

  /** In pages, so that a million leases do not stall Redis. A scan may repeat a field. */
  async function readHash(key: string): Promise<Map<string, string>> {
    const fields = new Map<string, string>();
    let cursor = "0";
    do {
      const page = await redis.send<[string, string[]]>("HSCAN", key, cursor, "COUNT", 2000);
      for (const [field, value] of pairs(page[1])) fields.set(field, value);
      cursor = page[0];
    } while (cursor !== "0");
    return fields;
  }

  async function readBucket(bucket: string): Promise<Count[]> {
    const fields = await readHash(`${root}:counts:${bucket}`);
    return [...fields].map(([key, amount]) => ({
      bucket: Number(bucket),
      key,
      amount: Number(amount),
    }));
  }

  return {
    async readRouting(known) {
      if (Number((await readRoot("revision"))[0]) === known) return undefined;
      const [revision, text] = await readRoot("revision", "routing");
      return { revision: Number(revision), text: text ?? "" };
    },
    writeRouting: async ({ revision, text }, expected) =>
      (await redis.run<number>(WRITE_ROUTING, expected, revision, text)) === 1,
    write(batch) {
      const oldest = batch.through - retention;
      const forgetAt = batch.through + WRITER_LIFETIME;
      return redis.run(WRITE_BATCH, JSON.stringify(batch), oldest, bucketOf(oldest), forgetAt);
    },
    async readCounts(since) {
      await readRoot();
      const buckets = await redis.send<string[]>("ZRANGEBYSCORE", `${root}:buckets`, since, "+inf");
      const pages: Count[][] = [];
      for (let at = 0; at < buckets.length; at += BUCKETS_AT_ONCE) {
        pages.push(...(await Promise.all(buckets.slice(at, at + BUCKETS_AT_ONCE).map(readBucket))));
      }
      return pages.flat();
    },
    async readCoverage() {
      const [spans, marks] = await redis.run<[string[], string[]]>(READ_COVERAGE);
      return {
        spans: pairs(spans).map(([from, end]) => ({ from: Number(from), through: Number(end) })),
        marks: pairs(marks).map(([key, at]) => ({ key, at: Number(at) })),
      };
    },
    async readEntries(kind) {
      await readRoot();
      return [...(await readHash(`${root}:${kind}`)).values()];
    },
    async readEntry(kind, id) {
      await readRoot();
      return (await redis.send<string | null>("HGET", `${root}:${kind}`, id)) || undefined;
    },
    close: () => redis.close(),
  };
}

/** A flat reply as its fields and values, less the field that only shows a hash to be there. */
function pairs(flat: string[]): [string, string][] {
  return flat.flatMap((field, at): [string, string][] =>
    at % 2 === 0 && field !== "" ? [[field, flat[at + 1] ?? ""]] : [],
  );
}
