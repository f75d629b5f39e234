package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/verdict"
)

const (
	usualValueBytes = 1000
	// memoryNoise covers what moves used_memory beside keys: buffers, a table's
	// growth, and the statistics of a command's first use.
	memoryNoise = 256 << 10
	farTTL      = 100_000 // seconds
)

// newKeys returns n names, in the order in which they will be written.
func (s *trial) newKeys(group string, n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprintf("%s%s%05d", s.Prefix, group, i)
	}
	return keys
}

// halve shuffles keys into two groups, so that neither age nor name nor hash tells them apart.
func (s *trial) halve(keys []string) (first, second []string) {
	shuffled := slices.Clone(keys)
	s.Random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	return shuffled[:len(keys)/2], shuffled[len(keys)/2:]
}

// command returns a function that makes NAME KEY ARGS.
func command(name string, args ...string) func(key string) []string {
	return func(key string) []string { return append([]string{name, key}, args...) }
}

// noise is printable text that no server can compress by more than a fifth.
func (s *trial) noise(length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = byte('!' + s.Random.IntN('~'-'!'+1))
	}
	return string(text)
}

// setter returns a function that makes a SET of valueBytes, with the TTL in seconds that ttl gives, if not 0.
func (s *trial) setter(ttl func(key string) int) func(key string) []string {
	text := s.noise(s.valueBytes)
	return func(key string) []string {
		if seconds := ttl(key); seconds > 0 {
			return []string{"SET", key, text, "EX", strconv.Itoa(seconds)}
		}
		return []string{"SET", key, text}
	}
}

func always(seconds int) func(string) int { return func(string) int { return seconds } }

// ttlBy gives the keys of a group one TTL, and all others another.
func ttlBy(group []string, inside, outside int) func(string) int {
	members := map[string]bool{}
	for _, key := range group {
		members[key] = true
	}
	return func(key string) int {
		if members[key] {
			return inside
		}
		return outside
	}
}

func (s *trial) write(keys []string, ttl func(key string) int) error {
	s.Trail.Remark("SET %d keys to %d bytes each", len(keys), s.valueBytes)
	_, err := s.Each(0, keys, s.setter(ttl))
	return err
}

// get reads keys a few at a time, since their values together may be as large as the limit.
func (s *trial) get(keys []string, see func(key string, reply resp.Value) error) error {
	for batch := range slices.Chunk(keys, 50) {
		replies, err := s.Each(0, batch, command("GET"))
		for i := 0; i < len(replies) && err == nil; i++ {
			err = see(batch[i], replies[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// missing counts the keys that are gone.
func (s *trial) missing(index int, keys []string) (int, error) {
	held, err := s.count(index, "EXISTS", keys)
	return len(keys) - held, err
}

// count adds up the replies to a command that takes many keys.
func (s *trial) count(index int, name string, keys []string) (sum int, err error) {
	for batch := range slices.Chunk(keys, 500) {
		args := append([]string{name}, batch...)
		reply, err := s.Do(index, args...)
		if err := cmp.Or(err, s.Worked(args, reply)); err != nil {
			return 0, err
		}
		sum += int(reply.Int)
	}
	return sum, nil
}

// used is the memory that counts against the limit.
func (s *trial) used() (int64, error) {
	info, err := s.Clients.Info()
	if err != nil {
		return 0, err
	}
	memory, ok := info.Memory()
	if !ok {
		return 0, verdict.Skipf("INFO has no used_memory")
	}
	if info["repl_backlog_active"] == "1" {
		return 0, verdict.Skipf("the server keeps a replication backlog, which takes memory as keys are written")
	}
	return memory.Used, nil
}

func (s *trial) setLimit(bytes int64) error {
	return s.Configure("maxmemory", strconv.FormatInt(bytes, 10))
}

// squeeze lowers the limit by a share of what has been written since memory stood
// at baseline, waits until the server has made room, and lifts the limit again.
func (s *trial) squeeze(baseline int64, share float64) error {
	used, err := s.used()
	if err != nil {
		return err
	}
	excess := int64(float64(used-baseline) * share)
	if excess < 2*memoryNoise {
		return verdict.Skipf("used_memory hardly grows with the data: see %s", growthCase)
	}
	limit := used - excess
	if err := s.setLimit(limit); err != nil {
		return err
	}
	fits, err := s.Poll(s.Patience(), func() (bool, error) {
		if _, err := s.Clients.Do(0, "SET", s.Prefix+"nudge", "v"); err != nil { // some servers evict only for a write
			return false, err
		}
		used, err = s.used()
		return used <= limit+memoryNoise/2, err
	})
	if err != nil {
		return err
	}
	if !fits {
		return verdict.Failure("used_memory after "+s.Patience().String()+" of small writes", fmt.Sprintf("about %d, the limit", limit), strconv.FormatInt(used, 10))
	}
	return s.setLimit(0)
}

// nudge is for a server that evicts only for a write. It stores nothing, so that no key goes uncounted.
func (s *trial) nudge() error {
	_, err := s.Clients.Do(0, "SET", s.Prefix+"nudge", "v", "XX")
	return err
}

// inOrder runs steps until one returns an error.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
