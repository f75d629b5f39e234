-- Makes the index agree with the keys named, as they are now: an event only
-- says where to look, so a late one cannot unindex a key that was written again.
local unknownRank = '-9007199254740992'

for i = 4, #ARGV do
  local member = ARGV[i]
  if redis.call('EXISTS', prefix .. member) == 0 then
    redis.call('ZREM', index, member)
  elseif not redis.call('ZSCORE', index, member) then
    rank(member, unknownRank)
  end
end
return 0
