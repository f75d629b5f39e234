-- Returns the value, and counts the hit as a use.
local member, use = ARGV[4], ARGV[5]

local value = redis.call('GET', KEYS[2])
local old = value and redis.call('ZSCORE', index, member)
if old then
  rank(member, warmer(old, use))
end
return value
