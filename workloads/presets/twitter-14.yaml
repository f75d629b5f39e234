# The rate, mean sizes, TTL mix, command mix and exponent are those published for
# cluster 14 by Yang, Yue and Vinayak, "A large scale analysis of hundreds of
# in-memory cache clusters at Twitter", OSDI 2020 (CC BY 4.0). The number of keys is ours.
description: Twitter's cluster 14, where a fifth of the commands are deletes.
rate: 5810
groups:
  - name: c14
    keys: 1_000_000
    key_size: 96
    distribution: {type: zipf, exponent: 1.2959}
    value_size: 414
    ttl: 1d
    commands:
      GET $key: 65
      DEL $key: 22
      SET $key $value EX $ttl: 13
