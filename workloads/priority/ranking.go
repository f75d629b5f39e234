package priority

import (
	"errors"
	"fmt"
	"time"
)

// Class is a key's business priority. A higher class outlives a lower one.
type Class uint8

// Two classes cover most uses; any other number up to 255 works as well.
const (
	Normal Class = 0
	VIP    Class = 100
)

// Ranking gives each key a score. The lowest score is evicted first.
type Ranking struct {
	score func(Item, time.Time) float64
	// countsUses makes score the logarithm of one use's weight, which the
	// scripts add to the key's earlier uses.
	countsUses bool
	err        error
}

// ByClass evicts the lowest [Item.Class] first, and within a class the key
// that was written longest ago.
func ByClass() Ranking {
	return oldestAmongEqual(func(item Item) int { return int(item.Class) })
}

// BiggestFirst evicts the longest value first, and the oldest among equals.
func BiggestFirst() Ranking {
	return oldestAmongEqual(func(item Item) int { return -len(item.Value) })
}

// SmallestFirst evicts the shortest value first, and the oldest among equals.
func SmallestFirst() Ranking {
	return oldestAmongEqual(func(item Item) int { return len(item.Value) })
}

// ColdestFirst evicts the key with the fewest reads and writes first. A use
// counts half as much after each halfLife, so a key that was once hot does not
// stay for ever. A short half-life comes close to LRU, and a long one to LFU.
func ColdestFirst(halfLife time.Duration) Ranking {
	if halfLife < time.Millisecond {
		return Ranking{err: fmt.Errorf("priority: the half-life is %v, and must be at least 1ms", halfLife)}
	}
	// Instead of halving every old use, each new use weighs twice as much as
	// one a half-life earlier. The order is the same, and no score needs a sweep.
	return Ranking{countsUses: true, score: func(_ Item, now time.Time) float64 {
		return float64(now.UnixNano()) / float64(halfLife)
	}}
}

// ByFunc ranks each write by score, which must return a finite number. Among
// equal scores the server evicts in the order of the keys' names.
func ByFunc(score func(Item) float64) Ranking {
	if score == nil {
		return Ranking{err: errors.New("priority: ByFunc needs a function")}
	}
	return Ranking{score: func(item Item, _ time.Time) float64 { return score(item) }}
}

// oldestAmongEqual adds the time of the write to a whole-number rank, as a
// fraction that stays below 1 until the year 2286. Ties would otherwise go by
// name, and a full cache would keep its last names for ever.
func oldestAmongEqual(rank func(Item) int) Ranking {
	return Ranking{score: func(item Item, now time.Time) float64 {
		return float64(rank(item)) + float64(now.UnixMicro())/1e16
	}}
}
