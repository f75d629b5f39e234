package experiment

import (
	"math/rand/v2"

	"github.com/evictbench/evictbench/internal/workbench"
	"github.com/evictbench/evictbench/results"
	"github.com/evictbench/evictbench/workloads"
)

// lab is one run of one study. After its first error, nothing more is recorded.
type lab struct {
	workbench.Bench
	seed uint64
	run  *results.Run
}

func (l *lab) random() *rand.Rand { return rand.New(rand.NewPCG(l.seed, 0)) }

// value returns that of key number i.
func value(i, size int) string { return workloads.Value(uint64(i), size) }
