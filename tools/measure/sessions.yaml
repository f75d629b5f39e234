description: Sessions that each read renews, beside pages with one TTL.
groups:
  - name: page
    share: 60
    keys: 60_000
    distribution: {type: zipf, exponent: 0.9}
    value_size: {median: 200, p99: 2kb}
    ttl: 100s
    fill_on_miss: true
    commands:
      GET $key: 1
  - name: session
    share: 40
    keys: 20_000
    key_size: 44
    distribution: {type: zipf, exponent: 0.7}
    value_size: 300
    ttl: 90s
    fill_on_miss: true
    commands:
      GETEX $key PX $ttl_ms: 1
