// Lua, so that each change is atomic. KEYS[1] is the store's own hash; the other keys extend its name.
import { STORE_FORMAT } from "../../store/store.js";

export const FORMAT_ERROR = "TOOLPIN_FORMAT";

// A hash that Redis evicted would read as "no calls" or "no runs". Each holds a field named "", so
// that its loss shows, and then the spans no longer vouch for anything.
const PRELUDE = `
local root, call = KEYS[1], redis.call
local format = call('HGET', root, 'format')
if format and format ~= '${STORE_FORMAT}' then return redis.error_reply('${FORMAT_ERROR} ' .. format) end
local spans, marks = root .. ':spans', root .. ':marks'
local evidence = { marks, root .. ':lease', root .. ':writer' }
local function intact() return call('EXISTS', unpack(evidence)) == #evidence end
`;

/** ARGV: the expected revision, the new revision, the text. */
export const WRITE_ROUTING = `${PRELUDE}
if (call('HGET', root, 'revision') or '0') ~= ARGV[1] then return 0 end
call('HSET', root, 'format', ${STORE_FORMAT}, 'revision', ARGV[2], 'routing', ARGV[3])
return 1`;

export const READ_COVERAGE = `${PRELUDE}
return { intact() and call('ZRANGE', spans, 0, -1, 'WITHSCORES') or {}, call('HGETALL', marks) }`;

/** ARGV: the batch as JSON, the oldest time and bucket to keep, and when to forget the writer. */
export const WRITE_BATCH = `${PRELUDE}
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
