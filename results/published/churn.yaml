description: A cache that outgrows 8 MB, with TTLs so short that keys also expire within a run.
groups:
  - name: item
    keys: 200_000
    distribution: {type: zipf, exponent: 0.8}
    value_size: 500
    ttl: {min: 200ms, max: 3s}
    fill_on_miss: true
    commands:
      GET $key: 90
      SET $key $value PX $ttl_ms: 10
