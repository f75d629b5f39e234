package workloads

import (
	"slices"
	"strings"
)

// unmodelled stands for a command whose effect no Op describes.
const unmodelled Op = 255

// A keyLayout says which of a command's arguments are keys.
type keyLayout uint8

const (
	firstKey     keyLayout = iota // NAME key ...
	noKey                         // NAME ...
	twoKeys                       // NAME key key ...
	allKeys                       // NAME key key key
	pairedKeys                    // NAME key value key value
	countedKeys                   // NAME 2 key key ...
	storeCounted                  // NAME key 2 key key ...
)

// A commandSpec is what templates and captures know of a data command.
type commandSpec struct {
	op     Op
	layout keyLayout
	least  int // arguments, after the name
}

// commandSpecs holds every command that a template may use. Each touches only
// the keys in its layout. That rules out scripts, SORT, GEORADIUS, COPY and
// MOVE, which can reach other keys or databases, and commands that block.
var commandSpecs = bySpec(map[commandSpec]string{
	{Read, firstKey, 1}: "GET GETEX GETDEL STRLEN DUMP BITCOUNT BITFIELD_RO HGETALL HKEYS HVALS HLEN HRANDFIELD " +
		"LLEN SMEMBERS SCARD SRANDMEMBER ZCARD ZRANDMEMBER XLEN GEOPOS GEOHASH JSON.GET",
	{Read, firstKey, 2}: "GETBIT BITPOS HGET HMGET HEXISTS HSTRLEN HSCAN HGETEX LINDEX LPOS SISMEMBER SMISMEMBER SSCAN " +
		"ZSCORE ZMSCORE ZRANK ZREVRANK ZSCAN",
	{Read, firstKey, 3}: "GETRANGE SUBSTR LRANGE ZRANGE ZREVRANGE ZRANGEBYSCORE ZREVRANGEBYSCORE ZRANGEBYLEX ZREVRANGEBYLEX " +
		"ZCOUNT ZLEXCOUNT XRANGE XREVRANGE GEODIST GEOSEARCH",
	{Read, allKeys, 1}:     "MGET SINTER SUNION SDIFF PFCOUNT",
	{Write, firstKey, 2}:   "SET GETSET",
	{Write, firstKey, 3}:   "SETEX PSETEX",
	{Write, pairedKeys, 2}: "MSET",
	{Add, firstKey, 2}:     "SETNX",
	{Add, pairedKeys, 2}:   "MSETNX",
	{Update, firstKey, 1}:  "INCR DECR PFADD BITFIELD",
	{Update, firstKey, 2}:  "INCRBY DECRBY INCRBYFLOAT APPEND LPUSH RPUSH SADD",
	{Update, firstKey, 3}: "SETRANGE SETBIT HSET HMSET HSETNX HSETEX HINCRBY HINCRBYFLOAT ZADD ZINCRBY XADD GEOADD " +
		"JSON.SET JSON.NUMINCRBY JSON.ARRAPPEND",
	{Delete, allKeys, 1}:   "DEL UNLINK",
	{Expire, firstKey, 2}:  "EXPIRE PEXPIRE EXPIREAT PEXPIREAT",
	{Persist, firstKey, 1}: "PERSIST",

	{unmodelled, noKey, 0}:    "PING TIME",
	{unmodelled, noKey, 1}:    "ECHO",
	{unmodelled, firstKey, 1}: "TTL PTTL EXPIRETIME PEXPIRETIME TYPE LPOP RPOP SPOP ZPOPMIN ZPOPMAX DELEX JSON.DEL",
	{unmodelled, firstKey, 2}: "HDEL SREM ZREM XDEL LPUSHX RPUSHX DELIFEQ",
	{unmodelled, firstKey, 3}: "LSET LREM LTRIM LINSERT ZREMRANGEBYRANK ZREMRANGEBYSCORE ZREMRANGEBYLEX XTRIM XACK " +
		"HEXPIRE HPEXPIRE HEXPIREAT HPEXPIREAT HPERSIST HTTL HPTTL HGETDEL",
	{unmodelled, allKeys, 1}:      "EXISTS TOUCH PFMERGE",
	{unmodelled, allKeys, 2}:      "SINTERSTORE SUNIONSTORE SDIFFSTORE",
	{unmodelled, twoKeys, 2}:      "RENAME RENAMENX RPOPLPUSH LMOVE SMOVE LCS ZRANGESTORE GEOSEARCHSTORE",
	{unmodelled, countedKeys, 2}:  "ZUNION ZINTER ZDIFF ZINTERCARD SINTERCARD LMPOP ZMPOP",
	{unmodelled, storeCounted, 3}: "ZUNIONSTORE ZINTERSTORE ZDIFFSTORE",
})

func bySpec(names map[commandSpec]string) map[string]commandSpec {
	specs := map[string]commandSpec{}
	for spec, list := range names {
		for name := range strings.FieldsSeq(list) {
			specs[name] = spec
		}
	}
	return specs
}

// isKey reports whether argument i, from 1, is a key. A counted layout has count keys.
func (l keyLayout) isKey(i, count int) bool {
	switch l {
	case firstKey:
		return i == 1
	case twoKeys:
		return i <= 2
	case allKeys:
		return true
	case pairedKeys:
		return i%2 == 1
	case countedKeys:
		return i >= 2 && i-2 < count
	case storeCounted:
		return i == 1 || i >= 3 && i-3 < count
	default:
		return false
	}
}

// A shape is what a command does, as far as its name and options tell.
type shape struct {
	ops      []Op // on each key, in order; none if it is not modelled
	value    int  // the argument that is the first key's whole value, or 0
	deadline int  // the argument that is a TTL or a deadline, or 0
	seconds  bool // that argument's unit, or else milliseconds
	absolute bool // it is a Unix time
}

// shapeOf takes a command's words, with the name in upper case, and at least
// as many as its spec asks for. It reuses ops.
func shapeOf[Text string | []byte](spec commandSpec, words []Text, ops []Op) shape {
	s := shape{ops: append(ops[:0], spec.op)}
	switch name := string(words[0]); name {
	case "SET":
		s.value = 2
		readOptions(&s, words, 3)
	case "GETEX":
		if readOptions(&s, words, 2); s.deadline > 0 {
			s.ops = append(s.ops, Expire)
		}
	case "GETDEL":
		s.ops = append(s.ops, Delete)
	case "GETSET":
		s.ops, s.value = append(s.ops[:0], Read, Write), 2
	case "SETNX", "MSET", "MSETNX":
		s.value = 2
	case "SETEX", "PSETEX":
		s.value, s.deadline, s.seconds = 3, 2, name[0] != 'P'
	case "EXPIRE", "PEXPIRE", "EXPIREAT", "PEXPIREAT":
		s.deadline, s.seconds, s.absolute = 2, name[0] != 'P', strings.HasSuffix(name, "AT")
	}
	if spec.op == unmodelled {
		s.ops = s.ops[:0]
	}
	return s
}

// readOptions reads the options of SET and GETEX.
func readOptions[Text string | []byte](s *shape, words []Text, from int) {
	for i := from; i < len(words); i++ {
		last := &s.ops[len(s.ops)-1]
		switch option := strings.ToUpper(string(words[i])); option {
		case "EX", "PX", "EXAT", "PXAT":
			if i++; i < len(words) {
				s.deadline, s.seconds, s.absolute = i, option[0] == 'E', len(option) == 4
			}
		case "NX":
			*last = Add
		case "XX":
			if *last == Write {
				*last = Replace
			}
		case "KEEPTTL":
			if *last != Add {
				*last = Update
			}
		case "GET":
			s.ops = slices.Insert(s.ops, 0, Read)
		case "PERSIST":
			s.ops = append(s.ops, Persist)
		}
	}
}
