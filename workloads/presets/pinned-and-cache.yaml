description: Data with no TTL that nothing can restore, beside a cache with TTLs.
groups:
  - name: pinned
    share: 5
    keys: 10_000
    distribution: uniform
    value_size: 200
    preload: true
    commands:
      GET $key: 1
  - name: cache
    share: 95
    keys: 100_000
    distribution: {type: zipf, exponent: 0.9}
    value_size: {median: 200, p99: 2kb}
    ttl: {min: 10m, max: 1h}
    fill_on_miss: true
    commands:
      GET $key: 1
