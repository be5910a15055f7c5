// toolpin/redis as first released (cae152f), bundled by esbuild. Never edit it: it stands for the old
// processes that share a store with new ones during a deploy.

// dist/runtime/toolpin-error.js
var ToolpinError = class extends Error {
  code;
  name = "ToolpinError";
  constructor(code, message, options) {
    super(message, options);
    this.code = code;
  }
};

// dist/runtime/store/store.js
var STORE_FORMAT = 1;

// dist/runtime/store/records.js
function wrongFormat(place, found) {
  return new ToolpinError("store_unavailable", `The store at ${place} has format ${String(found)}, and this toolpin reads format ${STORE_FORMAT}. Upgrade toolpin.`);
}

// dist/runtime/store/time.js
var SECOND = 1e3;
var MINUTE = 60 * SECOND;
var HOUR = 60 * MINUTE;
var DAY = 24 * HOUR;
var WRITER_LIFETIME = 7 * DAY;
function bucketOf(time) {
  return Math.floor(time / HOUR) * HOUR;
}
function positive(name, value, most = Number.MAX_SAFE_INTEGER) {
  if (typeof value === "number" && value > 0 && value <= most)
    return value;
  const limit = most === Number.MAX_SAFE_INTEGER ? "" : ` and at most ${most}`;
  throw new ToolpinError("invalid_options", `${name} must be a number above 0${limit}.`);
}
function retentionOf({ retentionDays = 90 }) {
  return Math.ceil(positive("retentionDays", retentionDays, 3650) * DAY);
}
async function within(ms, work, late) {
  let timer;
  const deadline = new Promise((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  try {
    return await Promise.race([work, deadline.then(late)]);
  } finally {
    clearTimeout(timer);
  }
}

// dist/runtime/integrations/stores/redis-connection.js
import { createHash } from "node:crypto";
import { isIP } from "node:net";
import { createClient, DisconnectsClientError } from "redis";

// dist/runtime/integrations/stores/redis-scripts.js
var FORMAT_ERROR = "TOOLPIN_FORMAT";
var PRELUDE = `
local root, call = KEYS[1], redis.call
local format = call('HGET', root, 'format')
if format and format ~= '${STORE_FORMAT}' then return redis.error_reply('${FORMAT_ERROR} ' .. format) end
local spans, marks = root .. ':spans', root .. ':marks'
local evidence = { marks, root .. ':lease', root .. ':writer' }
local function intact() return call('EXISTS', unpack(evidence)) == #evidence end
`;
var WRITE_ROUTING = `${PRELUDE}
if (call('HGET', root, 'revision') or '0') ~= ARGV[1] then return 0 end
call('HSET', root, 'format', ${STORE_FORMAT}, 'revision', ARGV[2], 'routing', ARGV[3])
return 1`;
var READ_COVERAGE = `${PRELUDE}
return { intact() and call('ZRANGE', spans, 0, -1, 'WITHSCORES') or {}, call('HGETALL', marks) }`;
var WRITE_BATCH = `${PRELUDE}
local batch, oldest = cjson.decode(ARGV[1]), tonumber(ARGV[2])
local last = tonumber(call('HGET', root .. ':sequence', batch.writer) or 0)
if batch.sequence <= last then return last end
if not format then call('HSET', root, 'format', ${STORE_FORMAT}) end
if not intact() then
  call('DEL', spans)
  for _, key in ipairs(evidence) do call('HSET', key, '', '') end
end

local expiry, buckets = root .. ':expiry', root .. ':buckets'
local function put(kind, id, text, expiresAt)
  call('HSET', root .. ':' .. kind, id, text)
  call('ZADD', expiry, expiresAt, kind .. ':' .. id)
end
local function drop(kind, id)
  call('HDEL', root .. ':' .. kind, id)
  call('ZREM', expiry, kind .. ':' .. id)
end

put('sequence', batch.writer, batch.sequence, ARGV[4])
local listed
for _, count in ipairs(batch.counts) do
  if count.bucket ~= listed then call('ZADD', buckets, count.bucket, count.bucket) end
  listed = count.bucket
  call('HINCRBY', root .. ':counts:' .. count.bucket, count.key, count.amount)
end
for _, mark in ipairs(batch.marks) do
  if mark.at > tonumber(call('HGET', marks, mark.key) or -1) then call('HSET', marks, mark.key, mark.at) end
end
for _, entry in ipairs(batch.entries) do
  if entry.text == cjson.null then drop(entry.kind, entry.id)
  else put(entry.kind, entry.id, entry.text, entry.expiresAt) end
end

-- A span's member is its start, and its score is its end.
local from, through = batch.from, batch.through
local later = call('ZRANGEBYSCORE', spans, from, '+inf', 'WITHSCORES')
for i = 1, #later, 2 do
  if tonumber(later[i]) > batch.through then break end
  from, through = math.min(from, tonumber(later[i])), math.max(through, tonumber(later[i + 1]))
  call('ZREM', spans, later[i])
end
call('ZADD', spans, through, from)

call('ZREMRANGEBYSCORE', spans, '-inf', '(' .. ARGV[2])
local first = call('ZRANGE', spans, 0, 0, 'WITHSCORES')
if tonumber(first[1]) < oldest then
  call('ZREM', spans, first[1])
  call('ZADD', spans, first[2], oldest)
end
for _, bucket in ipairs(call('ZRANGEBYSCORE', buckets, '-inf', '(' .. ARGV[3])) do
  call('UNLINK', root .. ':counts:' .. bucket)
  call('ZREM', buckets, bucket)
end
local most = 1000 + #batch.entries
for _, name in ipairs(call('ZRANGEBYSCORE', expiry, '-inf', '(' .. batch.through, 'LIMIT', 0, most)) do
  drop(string.match(name, '^(%a+):(.*)$'))
end
return last`;

// dist/runtime/integrations/stores/redis-connection.js
var TIME_LIMIT = 5 * SECOND;
var NO_ANSWER = `no answer in ${TIME_LIMIT / SECOND} s`;
function readAddress(text) {
  try {
    const url = new URL(text);
    const sound = /^rediss?:$/.test(url.protocol) && /^\/?\d*$/.test(url.pathname);
    if (sound && url.hostname !== "" && !`${url.search}${url.hash}`.includes("@")) {
      return {
        url,
        shown: `${url.protocol}//${url.host}${url.pathname}`,
        secrets: [url.password, url.username].flatMap((part) => [part, decodeURIComponent(part)]),
        prefix: url.searchParams.get("prefix") ?? "toolpin"
      };
    }
  } catch {
  }
  throw new ToolpinError("invalid_options", "The Redis URL cannot be read. Write it as redis://user:password@host:6379/0 (rediss:// for TLS), with the password percent-encoded.");
}
function requireKnownQuery({ searchParams }) {
  if ([...searchParams].every(([key, value]) => key === "prefix" && value !== ""))
    return;
  throw new ToolpinError("invalid_options", 'After "?", a Redis URL takes only prefix=<name>. For TLS write rediss://, and for a database end the address with /<number>.');
}
function tlsOptions({ protocol, hostname }) {
  const isName = !hostname.startsWith("[") && isIP(hostname) === 0;
  return protocol === "rediss:" && isName ? { tls: true, servername: hostname } : void 0;
}
function remedyFor(reason) {
  if (/certificate required/.test(reason))
    return "toolpin sends no client certificate.";
  if (/cert/.test(reason))
    return "Check the host name. To trust a private authority, set NODE_EXTRA_CA_CERTS to its certificate file.";
  if (/^(NOAUTH|WRONGPASS)/.test(reason))
    return "Check the URL's user and password.";
  return "Check the URL (rediss:// for TLS) and that Redis is running.";
}
var RedisConnection = class {
  address;
  current;
  pending = /* @__PURE__ */ new Set();
  constructor(url) {
    this.address = readAddress(url);
    requireKnownQuery(this.address.url);
  }
  /** The address without credentials. */
  get place() {
    return this.address.shown;
  }
  /** The store's own key. The braces keep every key that extends it in one cluster slot. */
  get root() {
    return `{${this.address.prefix}}`;
  }
  send(...command) {
    return this.use((client) => client.sendCommand(command.map(String)));
  }
  run(script, ...values) {
    const rest = ["1", this.root, ...values.map(String)];
    const digest = createHash("sha1").update(script).digest("hex");
    return this.use((client) => client.sendCommand(["EVALSHA", digest, ...rest]).catch((error) => {
      if (!(error instanceof Error && error.message.startsWith("NOSCRIPT")))
        throw error;
      return client.sendCommand(["EVAL", script, ...rest]);
    }));
  }
  async close() {
    await Promise.allSettled(this.pending);
    if (this.pending.size === 0 && this.current?.client.isOpen)
      this.current.client.destroy();
  }
  async use(work) {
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
  async attempt(work) {
    if (!this.current?.client.isOpen) {
      const socket = { reconnectStrategy: false, connectTimeout: TIME_LIMIT };
      const { url } = this.address;
      const client2 = createClient({
        url: url.href,
        RESP: 2,
        socket: { ...socket, ...tlsOptions(url) }
      });
      client2.on("error", () => {
      }).unref();
      this.current = { client: client2, ready: client2.connect() };
    }
    const { client, ready } = this.current;
    const reply = ready.then(() => work(client));
    return within(TIME_LIMIT, reply, () => {
      if (client.isOpen)
        client.destroy();
      throw new Error(NO_ANSWER);
    });
  }
  /** The client's own error is left out as a cause, since it may hold the URL or an AUTH command. */
  explain(error) {
    if (error instanceof ToolpinError)
      return error;
    const first = error instanceof AggregateError ? error.errors[0] : error;
    const message = first instanceof Error ? first.message : String(first);
    const said = first instanceof DisconnectsClientError ? NO_ANSWER : message.trim();
    if (said.startsWith(FORMAT_ERROR))
      return wrongFormat(this.place, said.split(" ")[1]);
    const reason = this.address.secrets.filter((secret) => secret !== "").reduce((text, secret) => text.replaceAll(secret, "***"), said.replace(/\.$/, ""));
    return new ToolpinError("store_unavailable", `Cannot use the store at ${this.place}: ${reason}. ${remedyFor(said)}`);
  }
};

// dist/runtime/integrations/redis.js
var BUCKETS_AT_ONCE = 48;
function redisStore(url, options = {}) {
  const retention = retentionOf(options);
  const redis = new RedisConnection(url);
  const { root } = redis;
  async function readRoot(...fields) {
    const [format, ...rest] = await redis.send("HMGET", root, "format", ...fields);
    if (format !== null && format !== String(STORE_FORMAT))
      throw wrongFormat(redis.place, format);
    return rest;
  }
  async function readHash(key) {
    const fields = /* @__PURE__ */ new Map();
    let cursor = "0";
    do {
      const page = await redis.send("HSCAN", key, cursor, "COUNT", 2e3);
      for (const [field, value] of pairs(page[1]))
        fields.set(field, value);
      cursor = page[0];
    } while (cursor !== "0");
    return fields;
  }
  async function readBucket(bucket) {
    const fields = await readHash(`${root}:counts:${bucket}`);
    return [...fields].map(([key, amount]) => ({
      bucket: Number(bucket),
      key,
      amount: Number(amount)
    }));
  }
  return {
    async readRouting(known) {
      if (Number((await readRoot("revision"))[0]) === known)
        return void 0;
      const [revision, text] = await readRoot("revision", "routing");
      return { revision: Number(revision), text: text ?? "" };
    },
    writeRouting: async ({ revision, text }, expected) => await redis.run(WRITE_ROUTING, expected, revision, text) === 1,
    write(batch) {
      const oldest = batch.through - retention;
      const forgetAt = batch.through + WRITER_LIFETIME;
      return redis.run(WRITE_BATCH, JSON.stringify(batch), oldest, bucketOf(oldest), forgetAt);
    },
    async readCounts(since) {
      await readRoot();
      const buckets = await redis.send("ZRANGEBYSCORE", `${root}:buckets`, since, "+inf");
      const pages = [];
      for (let at = 0; at < buckets.length; at += BUCKETS_AT_ONCE) {
        pages.push(...await Promise.all(buckets.slice(at, at + BUCKETS_AT_ONCE).map(readBucket)));
      }
      return pages.flat();
    },
    async readCoverage() {
      const [spans, marks] = await redis.run(READ_COVERAGE);
      return {
        spans: pairs(spans).map(([from, end]) => ({ from: Number(from), through: Number(end) })),
        marks: pairs(marks).map(([key, at]) => ({ key, at: Number(at) }))
      };
    },
    async readEntries(kind) {
      await readRoot();
      return [...(await readHash(`${root}:${kind}`)).values()];
    },
    async readEntry(kind, id) {
      await readRoot();
      return await redis.send("HGET", `${root}:${kind}`, id) || void 0;
    },
    close: () => redis.close()
  };
}
function pairs(flat) {
  return flat.flatMap((field, at) => at % 2 === 0 && field !== "" ? [[field, flat[at + 1] ?? ""]] : []);
}
export {
  redisStore
};
