description: 90% GET and 10% SET of 100 bytes, spread evenly over keys that are written first.
groups:
  - name: key
    keys: 10_000
    distribution: uniform
    value_size: 100
    preload: true
    commands:
      GET $key: 9
      SET $key $value: 1
