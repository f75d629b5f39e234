description: Sessions with a sliding 30-minute TTL, where the newest are the busiest.
groups:
  - name: session
    keys: 100_000
    key_size: 44
    distribution: {type: latest, exponent: 0.8}
    value_size: {median: 400, p99: 4kb}
    ttl: 30m
    commands:
      GET $key: 70
      EXPIRE $key $ttl: 20
      SET $key $value EX $ttl: 9
      DEL $key: 1
