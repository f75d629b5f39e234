package stage

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evictbench/evictbench/internal/suite/deviation"
)

func TestReadingsAtAnyMomentsLeaveTheServersOwnRounding(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for _, server := range []struct {
		rule string
		ttl  func(deadline, now int64) int64
	}{
		{toNearest, func(deadline, now int64) int64 { return (deadline - now + 500) / 1000 }},
		{deviation.TTLTruncates, func(deadline, now int64) int64 { return (deadline - now) / 1000 }},
		{deviation.TTLRoundsUp, func(deadline, now int64) int64 { return (deadline - now + 999) / 1000 }},
		{deviation.TTLWholeSeconds, func(deadline, now int64) int64 { return deadline/1000 - now/1000 }},
		{deviation.TTLWholeSeconds, func(deadline, now int64) int64 { return (deadline-now)/1000 + now%2 }},
	} {
		for range 50 {
			var readings []reading
			ahead, clock := random.Int64N(1000), int64(0)
			command := func() (when span, ranAt int64) {
				took := 1 + random.Int64N(2)
				if random.IntN(10) == 0 { // a stall
					took = random.Int64N(700) + 1
				}
				when, clock = span{clock, clock + took}, clock+took
				return when, when.from + random.Int64N(took) + ahead
			}
			for range 100 {
				r := reading{ms: 100_010 + random.Int64N(980)}
				var setAt, readAt int64
				r.set, setAt = command()
				r.read, readAt = command()
				r.seconds = server.ttl(setAt+r.ms, readAt)
				readings = append(readings, r)
			}
			if rules := rulesThatFit(readings); !slices.Equal(rules, []string{server.rule}) {
				t.Fatalf("%q is taken for %q", server.rule, rules)
			}
		}
	}
}
