# The rate, mean sizes, TTL mix, command mix and exponent are those published for
# cluster 4 by Yang, Yue and Vinayak, "A large scale analysis of hundreds of
# in-memory cache clusters at Twitter", OSDI 2020 (CC BY 4.0). The number of keys is ours.
description: Twitter's cluster 4, with large values and TTLs from a minute to a day.
rate: 5260
groups:
  - name: c4
    keys: 1_000_000
    key_size: 67
    distribution: {type: zipf, exponent: 1.1004}
    value_size: 2439
    ttl:
      mix: {60s: 39, 300s: 24, 1h: 13, 600s: 12, 4h: 9, 1d: 3}
    commands:
      GET $key: 93
      SET $key $value EX $ttl: 7
