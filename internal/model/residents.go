package model

import "github.com/evictbench/evictbench/reference/cache"

// residents gives each key that is present an id in the cache, and reuses the
// ids of those that have gone. The cache's arrays then grow with the keys that
// fit, not with all keys, and mostly stay in the processor's cache.
type residents struct {
	ids     []*[idPage]cache.ID // by key, in pages, so that growth copies nothing
	byID    []resident
	free    cache.ID // starts a list of unused ids
	highest cache.ID
}

// absent is the id of every key that is not present. It is never in the cache.
const absent cache.ID = 0

type resident struct {
	key       uint32 // or, for an unused id, the next such
	valueSize uint32
}

const idPage = 1 << 12

func (r *residents) id(key uint32) cache.ID {
	if int(key/idPage) < len(r.ids) {
		return r.ids[key/idPage][key%idPage]
	}
	return absent
}

func (r *residents) setID(key uint32, id cache.ID) {
	for int(key/idPage) >= len(r.ids) {
		r.ids = append(r.ids, new([idPage]cache.ID))
	}
	r.ids[key/idPage][key%idPage] = id
}

func (r *residents) add(key, valueSize uint32) cache.ID {
	id := r.free
	if id != absent {
		r.free = cache.ID(r.byID[id].key)
	} else {
		r.highest++
		id, r.byID = r.highest, reach(r.byID, r.highest)
	}
	r.setID(key, id)
	r.byID[id] = resident{key, valueSize}
	return id
}

// rename gives the id of a key that is present to one that is not.
func (r *residents) rename(from, to uint32) cache.ID {
	id := r.id(from)
	r.setID(from, absent)
	r.setID(to, id)
	r.byID[id].key = to
	return id
}

func (r *residents) remove(id cache.ID) {
	r.setID(r.byID[id].key, absent)
	r.byID[id].key, r.free = uint32(r.free), id
}

// reach lengthens s, with zeros, until id indexes it.
func reach[T any](s []T, id cache.ID) []T {
	if int(id) < len(s) {
		return s
	}
	s = append(s, make([]T, int(id)+1-len(s))...)
	return s[:cap(s)]
}
