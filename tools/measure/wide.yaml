description: 30 million reads, which touch 11 million keys.
requests: 30_000_000
rate: 10_000
groups:
  - name: key
    keys: 40_000_000
    distribution: {type: zipf, exponent: 0.85}
    value_size: {median: 300, p99: 6kb}
    fill_on_miss: true
    commands:
      GET $key: 1
