# YCSB's record of ten 100-byte fields is one string here.
description: YCSB workload B, 95% reads and 5% updates.
groups:
  - name: user
    keys: 100_000
    distribution: {type: zipf, exponent: 0.99}
    value_size: 1000
    preload: true
    commands:
      GET $key: 95
      SET $key $value: 5
