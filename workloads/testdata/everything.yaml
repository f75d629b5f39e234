# Every distribution and placeholder that no preset uses.
name: everything
rate: 2500
warmup: 2s
groups:
  - name: hot
    share: 3
    keys: 1000
    distribution: {type: hotspot, hot_keys: 0.1, hot_requests: 0.9}
    value_size: {min: 10, max: 300}
    ttl: {mean: 90s}
    no_ttl: 0.25
    fill_on_miss: true
    commands:
      GET $key: 6
      MGET $key $key $key: 1
      MSET $key $value $key $value: 1
      SETEX $key $ttl $value: 1
      GETEX $key PX $ttl_ms: 1
  - name: moving
    keys: 1000
    distribution: {type: shifting, every: 100}
    preload: true
    store: HSET $key f0 $value
    commands:
      HGET $key f$rand(10): 3
      HSET $key f$rand(10) $value: 1
  - name: round
    keys: 100
    distribution: loop
    value_size:
      mix: {16: 9, 1.5kb: 1}
    commands:
      SET $key $value: 1
  - name: swept
    keys: 900
    key_size: 40
    distribution: {type: scan, every: 100, length: 30}
    fill_on_miss: true
    commands:
      GET $key: 1
