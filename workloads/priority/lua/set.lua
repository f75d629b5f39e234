-- Returns the keys evicted, or nil for a newcomer that was turned away.
local member, score, countsUses, value, ttl = ARGV[4], ARGV[5], ARGV[6] == 'true', ARGV[7], ARGV[8]

local old = redis.call('ZSCORE', index, member)
local excess = old and 0 or redis.call('ZCARD', index) + 1 - cap
if old and countsUses then
  score = warmer(old, score)
end
-- A value that has lost its member is no newcomer: turning the write away would leave it stale.
if excess > 0 and redis.call('EXISTS', KEYS[2]) == 0 then
  local lowest = redis.call('ZRANGE', index, 0, 0, 'WITHSCORES')
  if tonumber(score) < tonumber(lowest[2]) and redis.call('EXISTS', prefix .. lowest[1]) == 1 then
    return false
  end
end

-- SET is the first write, so that maxmemory bounds the cache and a refusal changes nothing.
if ttl == '0' then
  redis.call('SET', KEYS[2], value)
else
  redis.call('SET', KEYS[2], value, 'PX', ttl)
end
local evicted = evict(excess)
redis.call('ZADD', index, score, member)
return evicted
