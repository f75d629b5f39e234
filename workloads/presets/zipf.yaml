description: Skewed reads that fill the cache when they miss, with no TTLs.
groups:
  - name: key
    keys: 100_000
    distribution: {type: zipf, exponent: 0.99}
    value_size: 100
    fill_on_miss: true
    commands:
      GET $key: 1
