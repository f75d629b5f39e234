package workloads

import (
	"math"

	"github.com/evictbench/evictbench/workloads/internal/draw"
)

type patternKind uint8

const (
	uniform patternKind = iota
	zipf
	hotspot
	shifting
	loop
	scan
	latest
	once
)

// A pattern is a distribution of requests over a group's keys.
type pattern struct {
	kind        patternKind
	exponent    float64 // zipf, scan, latest
	hotKeys     float64 // hotspot, shifting: a share of the keys
	hotRequests float64 // hotspot, shifting: their share of the requests
	every       uint64  // shifting, scan: requests from one change to the next
	length      uint64  // scan
	window      uint64  // once

	keys  uint64
	hot   uint64
	ranks *draw.Zipf
}

func (p *pattern) prepare(keys uint64) {
	p.keys = keys
	p.hot = max(uint64(math.Round(p.hotKeys*float64(keys))), 1)
	if p.kind == zipf || p.kind == scan || p.kind == latest {
		p.ranks = draw.NewZipf(keys, p.exponent)
	}
}

// independent reports whether each key is drawn without regard to the last.
func (p *pattern) independent() bool { return p.kind <= shifting }

// followsWrites reports whether writes make new keys, which other commands then use.
func (p *pattern) followsWrites() bool { return p.kind >= latest }

// at draws the key of the group's request number n, among all connections.
func (p *pattern) at(r *draw.Rand, n uint64) uint64 {
	switch p.kind {
	case zipf:
		return p.ranks.Rank(r)
	case hotspot:
		return p.hotOrCold(r)
	case shifting:
		return (p.hotOrCold(r) + n/p.every*p.hot) % p.keys
	case loop:
		return n % p.keys
	case scan:
		if step, calm := n%p.every, p.every-p.length; step >= calm {
			return p.keys + n/p.every*p.length + step - calm
		}
		return p.ranks.Rank(r)
	default:
		return r.Below(p.keys)
	}
}

func (p *pattern) hotOrCold(r *draw.Rand) uint64 {
	if p.hot == p.keys || r.Float() < p.hotRequests {
		return r.Below(p.hot)
	}
	return p.hot + r.Below(p.keys-p.hot)
}

// highest returns a bound on the key numbers, which sets the width of a name.
func (p *pattern) highest() uint64 {
	if p.kind == scan {
		return p.keys + maxGroupKeys
	}
	return p.keys - 1
}
