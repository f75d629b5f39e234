description: Skewed reads that fill the cache when they miss, and a few updates.
groups:
  - name: item
    keys: 100_000
    distribution: {type: zipf, exponent: 0.99}
    value_size: 100
    ttl: 1h
    fill_on_miss: true
    commands:
      GET $key: 95
      SET $key $value PX $ttl_ms: 5
