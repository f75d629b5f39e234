# The rate, mean sizes, TTL mix, command mix and exponent are those published for
# cluster 52 by Yang, Yue and Vinayak, "A large scale analysis of hundreds of
# in-memory cache clusters at Twitter", OSDI 2020 (CC BY 4.0). The number of keys is ours.
description: Twitter's cluster 52, with small values, mostly reads and long TTLs.
rate: 24250
groups:
  - name: c52
    keys: 1_000_000
    key_size: 20
    distribution: {type: zipf, exponent: 1.2117}
    value_size: 273
    ttl:
      mix: {1d: 65, 14d: 27, 12h: 7}
    commands:
      GET $key: 93 # get and gets
      SET $key $value EX $ttl NX: 4 # add
      SET $key $value EX $ttl XX: 2 # cas
