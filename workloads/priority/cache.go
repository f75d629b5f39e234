// Package priority is a cache, on a Redis-protocol server, that holds a fixed
// number of keys and evicts them by the application's own priority.
//
// A sorted set, the index, holds each key with its priority as the score. One
// script writes a key, indexes it and removes the lowest-ranked keys, so no
// client ever sees the cache over its cap. [Cache.Listen] takes keys that
// expire, or that someone else deletes, out of the index.
package priority

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/redis/rueidis"
)

// batchSize bounds the keys that one script checks or evicts, since the
// server does nothing else while a script runs.
const batchSize = 500

var (
	//go:embed lua/shared.lua
	sharedLua string
	//go:embed lua/set.lua
	setLua string
	//go:embed lua/get.lua
	getLua string
	//go:embed lua/sync.lua
	syncLua string
	//go:embed lua/trim.lua
	trimLua string

	setScript  = rueidis.NewLuaScript(sharedLua + setLua)
	getScript  = rueidis.NewLuaScript(sharedLua + getLua)
	syncScript = rueidis.NewLuaScript(sharedLua + syncLua)
	trimScript = rueidis.NewLuaScript(sharedLua + trimLua)
)

// Config describes one cache. All its clients must use the same Config.
type Config struct {
	// Prefix starts the name of each of the cache's keys on the server: values
	// are at Prefix+"k:"+key, and the index is at Prefix+"index". It must hold
	// a hash tag, as "{pages}:" does, which keeps them on one node of a cluster.
	Prefix string
	// MaxKeys is the cap.
	MaxKeys int
	// Ranking decides which keys go first. The zero value is [ByClass].
	Ranking Ranking
}

// Item is one write.
type Item struct {
	Key   string
	Value []byte
	// TTL is rounded up to whole milliseconds. Zero means no deadline, and
	// removes the one that the key had.
	TTL time.Duration
	// Class is what [ByClass] ranks by.
	Class Class
}

// Outcome tells what a write did.
type Outcome struct {
	// Stored is false for a new key that ranks below every key of a full
	// cache. Such a write changes nothing.
	Stored bool
	// Evicted lists the keys that made room, lowest rank first.
	Evicted []string
}

// Cache is safe for concurrent use, also by several processes.
type Cache struct {
	client    rueidis.Client
	config    Config
	index     string
	keyPrefix string
	now       func() time.Time
}

// New checks config and returns the cache. It sends nothing to the server.
func New(client rueidis.Client, config Config) (*Cache, error) {
	_, afterBrace, _ := strings.Cut(config.Prefix, "{")
	if strings.Index(afterBrace, "}") < 1 {
		return nil, fmt.Errorf("priority: Prefix %q has no hash tag: use one such as \"{pages}:\"", config.Prefix)
	}
	if config.MaxKeys < 1 {
		return nil, fmt.Errorf("priority: MaxKeys is %d, and must be at least 1", config.MaxKeys)
	}
	if config.Ranking.err != nil {
		return nil, config.Ranking.err
	}
	if config.Ranking.score == nil {
		config.Ranking = ByClass()
	}
	return &Cache{
		client:    client,
		config:    config,
		index:     config.Prefix + "index",
		keyPrefix: config.Prefix + "k:",
		now:       time.Now,
	}, nil
}

// Set writes item. An overwrite is always stored, takes its new rank and
// evicts nothing. A new key in a full cache takes the place of the
// lowest-ranked key, unless it ranks lower still.
//
// A server over its own maxmemory with nothing to evict refuses the write with
// its OOM error, and the cache is unchanged.
func (c *Cache) Set(ctx context.Context, item Item) (Outcome, error) {
	if item.TTL < 0 {
		return Outcome{}, fmt.Errorf("priority: set %q: the TTL is negative (%v)", item.Key, item.TTL)
	}
	score := c.config.Ranking.score(item, c.now())
	if math.IsNaN(score) || math.IsInf(score, 0) {
		return Outcome{}, fmt.Errorf("priority: set %q: the ranking gave %v, which is not a finite number", item.Key, score)
	}
	ttlMS := item.TTL.Milliseconds()
	if item.TTL%time.Millisecond != 0 {
		ttlMS++
	}
	reply, err := setScript.Exec(ctx, c.client, []string{c.index, c.keyPrefix + item.Key}, c.args(
		item.Key, formatScore(score), strconv.FormatBool(c.config.Ranking.countsUses),
		string(item.Value), strconv.FormatInt(ttlMS, 10),
	)).AsStrSlice()
	switch {
	case rueidis.IsRedisNil(err):
		return Outcome{}, nil
	case err != nil:
		return Outcome{}, fmt.Errorf("priority: set %q: %w", item.Key, err)
	}
	return Outcome{Stored: true, Evicted: reply}, nil
}

// Get returns a key's value, and whether it was there. Under [ColdestFirst] a
// hit warms the key; under any other ranking Get is a plain GET.
func (c *Cache) Get(ctx context.Context, key string) (value []byte, found bool, err error) {
	var reply rueidis.RedisResult
	if ranking := c.config.Ranking; ranking.countsUses {
		score := formatScore(ranking.score(Item{Key: key}, c.now()))
		reply = getScript.Exec(ctx, c.client, []string{c.index, c.keyPrefix + key}, c.args(key, score))
	} else {
		reply = c.client.Do(ctx, c.client.B().Get().Key(c.keyPrefix+key).Build())
	}
	value, err = reply.AsBytes()
	switch {
	case rueidis.IsRedisNil(err):
		return nil, false, nil
	case err != nil:
		return nil, false, fmt.Errorf("priority: get %q: %w", key, err)
	}
	return value, true, nil
}

// Delete removes a key and frees its place.
func (c *Cache) Delete(ctx context.Context, key string) error {
	err := c.client.Do(ctx, c.client.B().Del().Key(c.keyPrefix+key).Build()).Error()
	if err == nil {
		err = c.sync(ctx, []string{key})
	}
	if err != nil {
		return fmt.Errorf("priority: delete %q: %w", key, err)
	}
	return nil
}

// args puts the arguments that lua/shared.lua reads before a script's own.
func (c *Cache) args(own ...string) []string {
	return append([]string{c.keyPrefix, strconv.Itoa(c.config.MaxKeys), strconv.Itoa(batchSize)}, own...)
}

func formatScore(score float64) string {
	return strconv.FormatFloat(score, 'f', -1, 64)
}
