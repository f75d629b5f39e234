package priority

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"golang.org/x/sync/errgroup"

	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
)

func TestListenerUnindexesKeysThatGo(t *testing.T) {
	for _, flags := range []string{"Kgxe", "Egxe", "KEA"} {
		t.Run(flags, func(t *testing.T) {
			onEveryServer(t, func(s *server) {
				s.configure("notify-keyspace-events", flags)
				c := s.cache(10, ByClass())
				s.listen(c, func(o *rueidis.ClientOption) { o.AlwaysRESP2 = flags == "KEA" })
				s.set(c, Item{Key: "stays"}, Item{Key: "del__:eted"}, Item{Key: "renamed"},
					Item{Key: "expired", TTL: time.Millisecond}, Item{Key: "evicted", TTL: time.Hour})
				s.do("DEL", c.keyPrefix+"del__:eted")
				s.do("RENAME", c.keyPrefix+"renamed", "{t}elsewhere")
				s.awaitIndex(c, "evicted", "stays")
				s.configure("maxmemory-policy", "volatile-lru")
				s.configure("maxmemory", "1")
				s.awaitIndex(c, "stays")
			})
		})
	}
}

func TestALateEventLeavesARewrittenKeyIndexed(t *testing.T) {
	onEveryServer(t, func(s *server) {
		c := s.cache(10, ByClass())
		s.set(c, Item{Key: "a"})
		s.do("DEL", c.keyPrefix+"a")
		s.set(c, Item{Key: "a", Class: VIP})
		f := newFeed(c, nil)
		f.receive(rueidis.PubSubMessage{Channel: "__keyspace@0__:" + c.keyPrefix + "a", Message: "del"})
		s.must(c.sync(s.Context(), f.drain(<-f.gone)))
		if score, _ := s.do("ZSCORE", c.index, "a").AsFloat64(); Class(score) != VIP {
			s.Errorf("after a late del event the key's score is %v, want a VIP's", score)
		}
	})
}

func TestLosingEventsOrTheIndexAsksForAReconcile(t *testing.T) {
	c, err := New(nil, Config{Prefix: "{t}", MaxKeys: 1})
	if err != nil {
		t.Fatal(err)
	}
	for key, events := range map[string]int{c.index: 1, c.keyPrefix + "a": backlog + 1} {
		f := newFeed(c, nil)
		for range events {
			f.receive(rueidis.PubSubMessage{Channel: "__keyevent@3__:evicted", Message: key})
		}
		if len(f.outOfStep) == 0 {
			t.Errorf("%d evictions of %s did not ask for a reconcile", events, key)
		}
	}
}

func TestListenerRebuildsALostIndex(t *testing.T) {
	onEveryServer(t, func(s *server) {
		c := s.cache(10, ByClass())
		s.listen(c)
		s.set(c, Item{Key: "a"}, Item{Key: "b"})
		s.do("PEXPIRE", c.index, "20")
		time.Sleep(30 * time.Millisecond)
		s.awaitIndex(c, "a", "b")
	})
}

func TestListenerReconcilesAfterAnOutage(t *testing.T) {
	onEveryServer(t, func(s *server) {
		c := s.cache(10, ByClass())
		l := s.listen(c)
		s.set(c, Item{Key: "a"}, Item{Key: "b"})
		l.setDown(true)
		s.do("DEL", c.keyPrefix+"a")
		l.setDown(false)
		s.must(l.await())
		s.wantKeys(c, "b")
	})
}

func TestListenerSaysWhenNotificationsAreOff(t *testing.T) {
	onEveryServer(t, func(s *server) {
		for _, flags := range []string{"", "gxe", "Kgx", "Ex", "KE"} {
			s.configure("notify-keyspace-events", flags)
			if err := s.startListener(s.cache(1, ByClass())).await(); !errors.Is(err, ErrNotificationsOff) {
				s.Errorf("with the flags %q Listen gave %v, want ErrNotificationsOff", flags, err)
			}
		}
	})
}

func TestListenerProbesWhereConfigIsBlocked(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]error{"Kgxe": nil, "Egxe": nil, "KEg": ErrNotificationsOff, "KEx": ErrNotificationsOff} {
		s := &server{T: t, target: targettest.Spawn(t, testenv.Redis(t), "--rename-command", "CONFIG", "", "--notify-keyspace-events", flags)}
		s.client = s.newClient()
		if err := s.startListener(s.cache(1, ByClass())).await(); !errors.Is(err, want) {
			t.Errorf("with the flags %q Listen gave %v, want %v", flags, err, want)
		}
	}
}

func TestListenerEndsWhenNotificationsAreTurnedOff(t *testing.T) {
	t.Parallel()
	s := spawn(t, testenv.Redis88)
	l := s.listen(s.cache(1, ByClass()))
	s.configure("notify-keyspace-events", "")
	if err := l.await(); !errors.Is(err, ErrNotificationsOff) {
		t.Errorf("Listen gave %v, want ErrNotificationsOff", err)
	}
}

func TestListenerEndsWithItsClient(t *testing.T) {
	t.Parallel()
	s := spawn(t, testenv.Redis88)
	c := s.cache(1, ByClass())
	if err := c.Listen(s.Context(), func(error) { s.client.Close() }); !errors.Is(err, rueidis.ErrClosing) {
		t.Errorf("Listen gave %v, want ErrClosing", err)
	}
}

func TestListenerFollowsAnotherDatabase(t *testing.T) {
	t.Parallel()
	s := serverOn(t, targettest.Open(t, "redis://"+spawn(t, testenv.Redis88).target.Addr()+"/3", target.Options{Dedicated: true}))
	c := s.cache(10, ByClass())
	s.listen(c)
	s.set(c, Item{Key: "a", TTL: time.Millisecond}, Item{Key: "b"})
	s.awaitIndex(c, "b")
}

func TestCapHoldsAndIndexConvergesUnderChaos(t *testing.T) { onEveryServer(t, chaos) }

func chaos(s *server) {
	const maxKeys, names, writers, steps, brief = 40, 120, 4, 150, 20 * time.Millisecond
	c := s.cache(maxKeys, ColdestFirst(20*time.Millisecond))
	l := s.listen(c)
	step := func(random *rand.Rand) (err error) {
		key := strconv.Itoa(random.IntN(names))
		switch draw := random.IntN(10); {
		case draw < 5:
			_, err = c.Set(s.Context(), Item{Key: key})
		case draw < 7:
			_, err = c.Set(s.Context(), Item{Key: key, TTL: 1 + time.Duration(random.Int64N(int64(brief)))})
		case draw < 8:
			_, _, err = c.Get(s.Context(), key)
		default:
			err = s.client.Do(s.Context(), s.client.B().Del().Key(c.keyPrefix+key).Build()).Error()
		}
		return err
	}

	fullest := 0
	// The last outage ends with no writer left to cover up the lost events.
	for round, down := range []bool{false, true, false, true} {
		l.setDown(down)
		var group errgroup.Group
		for writer := range uint64(writers) {
			random := rand.New(rand.NewPCG(uint64(round), writer))
			group.Go(func() (err error) {
				for i := 0; i < steps && err == nil; i++ {
					err = step(random)
				}
				return err
			})
		}
		done := make(chan error, 1)
		go func() { done <- group.Wait() }()
		for len(done) == 0 {
			fullest = max(fullest, len(s.live(c)), len(s.indexed(c)))
		}
		s.must(<-done)
	}
	if fullest != maxKeys {
		s.Errorf("the cache held at most %d keys, want it to reach its cap of %d and no more", fullest, maxKeys)
	}

	time.Sleep(2 * brief)
	s.do("DEL", c.keyPrefix+s.live(c)[0])
	if slices.Equal(s.live(c), s.indexed(c)) {
		s.Fatal("the index kept in step while the listener was cut off")
	}
	l.setDown(false)
	s.awaitIndex(c, s.live(c)...)
}
