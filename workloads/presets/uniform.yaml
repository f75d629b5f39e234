description: Even reads that fill the cache when they miss, with no TTLs.
groups:
  - name: key
    keys: 100_000
    distribution: uniform
    value_size: 100
    fill_on_miss: true
    commands:
      GET $key: 1
