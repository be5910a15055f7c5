import { createHash } from "node:crypto";
import { isIP } from "node:net";
import { createClient, DisconnectsClientError } from "redis";
import { SECOND, within } from "../core/time.js";
import { ToolpinError } from "../core/toolpin-error.js";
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
import { FORMAT_ERROR, READ_COVERAGE, WRITE_BATCH, WRITE_ROUTING } from "./stores/redis-scripts.js";

const BUCKETS_AT_ONCE = 48;

/**
 * A store for a fleet. Needs the `redis` package. Projects that share a database each add
 * `?prefix=<name>` to the URL.
 */
export function redisStore(url: string, options: StoreOptions = {}): Store {
  const retention = retentionOf(options);
  const redis = new RedisConnection(url);
  const { root, place } = redis.address;

  /** Every read begins here, so none goes on in a store of another format. */
  async function readRoot(...fields: string[]): Promise<(string | null)[]> {
    const [format, ...rest] = await redis.send<(string | null)[]>(
      "HMGET",
      root,
      "format",
      ...fields,
    );
    if (format !== null && format !== String(STORE_FORMAT)) throw wrongFormat(place, format);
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

const TIME_LIMIT = 5 * SECOND;
const NO_ANSWER = `no answer in ${TIME_LIMIT / SECOND} s`;

type Client = {
  readonly isOpen: boolean;
  sendCommand<Reply>(command: string[]): Promise<Reply>;
  destroy(): void;
};

type Address = {
  url: URL;
  /** The address without credentials. */
  place: string;
  secrets: string[];
  /** The store's own key. The braces keep every key that extends it in one cluster slot. */
  root: string;
};

function readAddress(text: string): Address {
  try {
    const url = new URL(text);
    // A password with a bare "/", "?" or "#" in it spills into the parts that messages show.
    const sound = /^rediss?:$/.test(url.protocol) && /^\/?\d*$/.test(url.pathname);
    if (sound && url.hostname !== "" && !`${url.search}${url.hash}`.includes("@")) {
      return {
        url,
        place: `${url.protocol}//${url.host}${url.pathname}`,
        secrets: [url.password, url.username].flatMap((part) => [part, decodeURIComponent(part)]),
        root: `{${url.searchParams.get("prefix") ?? "toolpin"}}`,
      };
    }
  } catch {
    // The parser's own error quotes the URL.
  }
  throw new ToolpinError(
    "invalid_options",
    "The Redis URL cannot be read. Write it as redis://user:password@host:6379/0 (rediss:// for TLS), with the password percent-encoded.",
  );
}

/** An ignored `?prefx=` would share another project's routing, and `?ssl=true` send the password bare. */
function requireKnownQuery({ searchParams }: URL): void {
  if ([...searchParams].every(([key, value]) => key === "prefix" && value !== "")) return;
  throw new ToolpinError(
    "invalid_options",
    'After "?", a Redis URL takes only prefix=<name>. For TLS write rediss://, and for a database end the address with /<number>.',
  );
}

/** Node sends no server name unasked, and a proxy before Redis picks its certificate by that. */
function tlsOptions({ protocol, hostname }: URL): { tls: true; servername: string } | undefined {
  const isName = !hostname.startsWith("[") && isIP(hostname) === 0;
  return protocol === "rediss:" && isName ? { tls: true, servername: hostname } : undefined;
}

function remedyFor(reason: string): string {
  if (/certificate required/.test(reason)) return "toolpin sends no client certificate.";
  if (/cert/.test(reason))
    return "Check the host name. To trust a private authority, set NODE_EXTRA_CA_CERTS to its certificate file.";
  if (/^(NOAUTH|WRONGPASS)/.test(reason)) return "Check the URL's user and password.";
  return "Check the URL (rediss:// for TLS) and that Redis is running.";
}

/** One connection, made again at the next command after it fails. Nothing is queued meanwhile. */
class RedisConnection {
  readonly address: Address;
  private current: { client: Client; ready: Promise<unknown> } | undefined;
  private readonly pending = new Set<Promise<unknown>>();

  constructor(url: string) {
    this.address = readAddress(url);
    requireKnownQuery(this.address.url);
  }

  send<Reply>(...command: (string | number)[]): Promise<Reply> {
    return this.use((client) => client.sendCommand<Reply>(command.map(String)));
  }

  run<Reply>(script: string, ...values: (string | number)[]): Promise<Reply> {
    const rest = ["1", this.address.root, ...values.map(String)];
    const digest = createHash("sha1").update(script).digest("hex");
    return this.use((client) =>
      client.sendCommand<Reply>(["EVALSHA", digest, ...rest]).catch((error: unknown) => {
        if (!(error instanceof Error && error.message.startsWith("NOSCRIPT"))) throw error;
        return client.sendCommand<Reply>(["EVAL", script, ...rest]);
      }),
    );
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.pending);
    // Another toolbox on the same store may have begun a command meanwhile.
    if (this.pending.size === 0 && this.current?.client.isOpen) this.current.client.destroy();
  }

  private async use<Reply>(work: (client: Client) => Promise<Reply>): Promise<Reply> {
    const reply = this.attempt(work);
    this.pending.add(reply);
    try {
      return await reply;
    } catch (error) {
      throw this.explain(error);
    } finally {
      this.pending.delete(reply);
    }
  }

  private async attempt<Reply>(work: (client: Client) => Promise<Reply>): Promise<Reply> {
    if (!this.current?.client.isOpen) {
      const socket = { reconnectStrategy: false, connectTimeout: TIME_LIMIT } as const;
      const { url } = this.address;
      const client = createClient({
        url: url.href,
        RESP: 2,
        socket: { ...socket, ...tlsOptions(url) },
      });
      // Each failure also reaches the command that met it. The time limit's timer holds the
      // process open while a command is out, so the idle socket need not.
      client.on("error", () => {}).unref();
      this.current = { client, ready: client.connect() };
    }
    const { client, ready } = this.current;
    const reply = ready.then(() => work(client));
    return within(TIME_LIMIT, reply, () => {
      if (client.isOpen) client.destroy();
      throw new Error(NO_ANSWER);
    });
  }

  /** The client's own error is left out as a cause, since it may hold the URL or an AUTH command. */
  private explain(error: unknown): ToolpinError {
    if (error instanceof ToolpinError) return error;
    const first: unknown = error instanceof AggregateError ? error.errors[0] : error;
    const message = first instanceof Error ? first.message : String(first);
    // One command's time limit ends all that share its connection.
    const said = first instanceof DisconnectsClientError ? NO_ANSWER : message.trim();
    if (said.startsWith(FORMAT_ERROR)) return wrongFormat(this.address.place, said.split(" ")[1]);
    const reason = this.address.secrets
      .filter((secret) => secret !== "")
      .reduce((text, secret) => text.replaceAll(secret, "***"), said.replace(/\.$/, ""));
    return new ToolpinError(
      "store_unavailable",
      `Cannot use the store at ${this.address.place}: ${reason}. ${remedyFor(said)}`,
    );
  }
}
