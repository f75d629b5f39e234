package target

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const maxTrackedKeys = 100_000

// footprint is where a run may have left keys. Knowing their names spares a
// large server a scan of its whole keyspace.
type footprint struct {
	prefix string

	mu        sync.Mutex
	keys      map[string]struct{}
	databases []int // beside the target's own
	untracked bool  // some names are not in keys
}

func (f *footprint) note(command string, args []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, arg := range args {
		if strings.HasPrefix(arg, f.prefix) && len(f.keys) < maxTrackedKeys {
			if f.keys == nil {
				f.keys = map[string]struct{}{}
			}
			f.keys[arg] = struct{}{}
		} else if strings.Contains(arg, f.prefix) {
			f.untracked = true // too many names, or one inside a script
		}
		if command == "SELECT" || command == "MOVE" || command == "COPY" {
			if db, err := strconv.Atoi(arg); err == nil && !slices.Contains(f.databases, db) {
				f.databases = append(f.databases, db)
			}
		}
	}
}

func (f *footprint) loseTrack() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.untracked = true
}

func (f *footprint) snapshot() (keys []string, databases []int, untracked bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Keys(f.keys)), slices.Clone(f.databases), f.untracked
}

func (f *footprint) forget(keys []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, key := range keys {
		delete(f.keys, key)
	}
}
