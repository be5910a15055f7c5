// Lua, so that each change is atomic. KEYS[1] is the store's own hash, and the other keys extend its
// name. A script builds no key: `keys` finds a declared one by its ending, as in keys['spans'].
import { STORE_FORMAT } from "../../store/store.js";

export const FORMAT_ERROR = "TOOLPIN_FORMAT";

const PRELUDE = `
local root, call, keys = KEYS[1], redis.call, {}
for i = 2, #KEYS do keys[string.sub(KEYS[i], #root + 2)] = KEYS[i] end
local format = call('HGET', root, 'format')
if format and format ~= '${STORE_FORMAT}' then return redis.error_reply('${FORMAT_ERROR} ' .. format) end
`;

export const COVERAGE_KEYS = ["spans", "marks", "lease", "writer"];

// A hash that Redis evicted would read as "no calls" or "no runs". Each holds a field named "", so
// that its loss shows, and then the spans no longer vouch for anything.
const COVERAGE = `
local spans, marks = keys.spans, keys.marks
local evidence = { marks, keys.lease, keys.writer }
local function intact() return call('EXISTS', unpack(evidence)) == #evidence end
`;

const DROP = `
local function drop(kind, id)
  call('HDEL', keys[kind], id)
  call('ZREM', keys.expiry, kind .. ':' .. id)
end
`;

/** ARGV: the expected revision, the new revision, the text. A repeat of a write succeeds again. */
export const WRITE_ROUTING = `${PRELUDE}
local revision = call('HGET', root, 'revision') or '0'
local repeated = revision == ARGV[2] and call('HGET', root, 'routing') == ARGV[3]
if revision ~= ARGV[1] and not repeated then return 0 end
call('HSET', root, 'format', ${STORE_FORMAT}, 'revision', ARGV[2], 'routing', ARGV[3])
return 1`;

/** KEYS: COVERAGE_KEYS. */
export const READ_COVERAGE = `${PRELUDE}${COVERAGE}
return { intact() and call('ZRANGE', spans, 0, -1, 'WITHSCORES') or {}, call('HGETALL', marks) }`;

export const BATCH_KEYS = [...COVERAGE_KEYS, "sequence", "expiry", "buckets"];

/** The writer's last sequence; then, for SWEEP, a time and what had expired by it. */
export type BatchReply = [last: number, now?: number, buckets?: string[], entries?: string[]];

/**
 * KEYS: BATCH_KEYS, and the batch's own kinds of entry and buckets. ARGV: the batch as JSON, then the
 * lengths of the retention, of a bucket and of a writer's lifetime.
 */
export const WRITE_BATCH = `${PRELUDE}${COVERAGE}${DROP}
local batch = cjson.decode(ARGV[1])
local last = tonumber(call('HGET', keys.sequence, batch.writer) or 0)
-- A gap in the sequence tells a writer that batches were lost. That reply may be lost too, so it is kept.
local gap = batch.writer .. ':' .. batch.sequence
if batch.sequence <= last then return { tonumber(call('HGET', keys.sequence, gap) or last) } end

-- Whatever time a writer gives, it expires nothing early, and is not itself forgotten early.
local time = call('TIME')
local clock = time[1] * 1000 + math.floor(time[2] / 1000)
local now = math.min(batch.sweepAt or batch.through, clock)
local forgetAt = clock + ARGV[4]

if not format then call('HSET', root, 'format', ${STORE_FORMAT}) end
if not intact() then
  call('DEL', spans)
  for _, key in ipairs(evidence) do call('HSET', key, '', '') end
end

local function put(kind, id, text, expiresAt)
  call('HSET', keys[kind], id, text)
  call('ZADD', keys.expiry, expiresAt, kind .. ':' .. id)
end

put('sequence', batch.writer, batch.sequence, forgetAt)
if last < batch.sequence - 1 then put('sequence', gap, last, forgetAt) end
local listed
for _, count in ipairs(batch.counts) do
  if count.bucket ~= listed then call('ZADD', keys.buckets, count.bucket, count.bucket) end
  listed = count.bucket
  call('HINCRBY', keys['counts:' .. count.bucket], count.key, count.amount)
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

local oldest = now - ARGV[2]
call('ZREMRANGEBYSCORE', spans, '-inf', '(' .. oldest)
local first = call('ZRANGE', spans, 0, 0, 'WITHSCORES')
if tonumber(first[1]) < oldest then
  call('ZREM', spans, first[1])
  call('ZADD', spans, first[2], oldest)
end
return {
  last,
  now,
  call('ZRANGEBYSCORE', keys.buckets, '-inf', '(' .. (oldest - oldest % ARGV[3])),
  call('ZRANGEBYSCORE', keys.expiry, '-inf', '(' .. now, 'LIMIT', 0, 1000 + #batch.entries),
}`;

/**
 * Drops what WRITE_BATCH found expired, which is a second step because only then are the keys known.
 * KEYS: expiry, buckets, and those of what is dropped. ARGV: the time, the buckets and the entries.
 */
export const SWEEP = `${PRELUDE}${DROP}
for _, bucket in ipairs(cjson.decode(ARGV[2])) do
  call('UNLINK', keys['counts:' .. bucket])
  call('ZREM', keys.buckets, bucket)
end
for _, name in ipairs(cjson.decode(ARGV[3])) do
  -- Another process may have renewed it between the two steps.
  local expiresAt = call('ZSCORE', keys.expiry, name)
  if expiresAt and tonumber(expiresAt) < tonumber(ARGV[1]) then drop(string.match(name, '^([^:]+):(.*)$')) end
end`;
