# YCSB's record of ten 100-byte fields is one string here.
description: YCSB workload C, reads alone.
groups:
  - name: user
    keys: 100_000
    distribution: {type: zipf, exponent: 0.99}
    value_size: 1000
    preload: true
    commands:
      GET $key: 100
