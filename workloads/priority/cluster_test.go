package priority

import (
	"testing"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
)

func TestWorksOnAClusterAndFollowsItsSlot(t *testing.T) {
	t.Parallel()
	cluster := targettest.StartCluster(t, testenv.Redis(t))
	first, owner := cluster.Primaries[0], cluster.Primaries[2]
	s := serverOn(t, targettest.Open(t, first.Addr(), target.Options{Dedicated: true}))
	t.Run("chaos", func(t *testing.T) { chaos(&server{T: t, target: s.target, client: s.client}) })

	targettest.Call(t, targettest.Dial(t, owner), "FLUSHALL")
	c := s.cache(10, ByClass())
	l := s.listen(c)
	s.set(c, Item{Key: "a"}, Item{Key: "b"}, Item{Key: "c"})
	slot := targettest.Call(t, targettest.Dial(t, owner), "CLUSTER", "KEYSLOT", c.index).Int
	cluster.MoveSlot(t, int(slot), owner, first, func() {})
	s.must(l.await())
	s.do("DEL", c.keyPrefix+"a")
	s.awaitIndex(c, "b", "c")
}
