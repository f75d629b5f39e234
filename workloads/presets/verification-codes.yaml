description: Short-lived codes. Most are read once, and the rest are left to expire.
groups:
  - name: code
    keys: 10_000_000
    distribution: {type: once, window: 1000}
    value_size: 6
    ttl: {min: 30s, max: 60s}
    commands:
      SET $key $value EX $ttl: 55
      GETDEL $key: 45
