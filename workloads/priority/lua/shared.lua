-- The start of every script.
local index, prefix, cap, batch = KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])

-- Takes the count lowest-ranked members out, and returns those that still had a value.
local function evict(count)
  local evicted = {}
  if count > 0 then
    local popped = redis.call('ZPOPMIN', index, math.min(count, batch))
    for i = 1, #popped, 2 do
      if redis.call('DEL', prefix .. popped[i]) == 1 then
        evicted[#evicted + 1] = popped[i]
      end
    end
  end
  return evicted
end

-- Returns log2(2^old + 2^use) without computing either power, which would overflow.
local function warmer(old, use)
  local a, b = tonumber(old), tonumber(use)
  return string.format('%.17g', math.max(a, b) + math.log(1 + 2 ^ -math.abs(a - b)) / math.log(2))
end

-- A server over maxmemory refuses a script only if its first write can grow.
-- Removing the member first lets reads and repairs work on a full server.
local function rank(member, score)
  redis.call('ZREM', index, member)
  redis.call('ZADD', index, score, member)
end

