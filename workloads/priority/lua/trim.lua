-- Evicts a batch of what is over the cap, and returns how many keys are still over.
evict(redis.call('ZCARD', index) - cap)
return redis.call('ZCARD', index) - cap
