package oddities

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/evictbench/evictbench/internal/redis/memory"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/redis/serverinfo"
)

func init() {
	register(
		Switch{Name: "limit-needs-unit", Summary: "It does not start with a --maxmemory that has no unit, or is 0.", TurnOn: demandUnit},
		Switch{Name: "stretch-stores-nothing", Kind: Special, Summary: "SETRANGE on a missing key replies 1 and stores nothing, or so do the commands in the value.", TurnOn: storeNothing},
		Switch{Name: "slow-memory", Summary: "After a flush of a full server it acts full for a second, or FROM+UNTIL ms after it.", TurnOn: actFull},
	)
}

func demandUnit(s *Server, _ string) error {
	for i, word := range s.Options[:max(0, len(s.Options)-1)] {
		if word != "--maxmemory" {
			continue
		}
		if bytes, err := memory.Parse(s.Options[i+1]); err != nil || bytes == 0 || !strings.HasSuffix(s.Options[i+1], "b") {
			return errors.New("invalid --maxmemory: it takes a size above 0, with a unit")
		}
	}
	return nil
}

func storeNothing(s *Server, value string) error {
	names := strings.Split(strings.ToUpper(cmp.Or(value, "SETRANGE")), "+")
	s.Handle(func(r *Request) {
		if !r.Is(names...) || len(r.Args) < 2 {
			return
		}
		if exists, err := s.Ask("EXISTS", r.Args[1]); err == nil && exists.Int == 0 {
			r.Answer(resp.Value{Kind: resp.Integer, Int: 1})
		}
	})
	return nil
}

// actFull refuses each SET for a while, or under a policy that evicts, loses its key.
func actFull(s *Server, value string) error {
	var from, until time.Duration
	if _, err := fmt.Sscanf(cmp.Or(value, "0+1000"), "%d+%d", &from, &until); err != nil {
		return fmt.Errorf("%q is not FROM+UNTIL: %w", value, err)
	}
	type flush struct {
		at     time.Time
		evicts bool
	}
	var last atomic.Pointer[flush]
	last.Store(new(flush))
	s.Handle(func(r *Request) {
		switch since := time.Since(last.Load().at); {
		case r.Is("FLUSHALL", "FLUSHDB") && slices.Contains(s.Options, "--maxmemory"):
			reply, _ := s.Ask("INFO", "memory") // with no reply, it is not full
			info := serverinfo.Parse(reply.Text)
			used, _ := info.Int("used_memory")
			if limit, _ := info.Int("maxmemory"); limit > 0 && used > limit*9/10 {
				last.Store(&flush{time.Now(), strings.HasPrefix(info["maxmemory_policy"], "allkeys-")})
			}
		case !r.Is("SET") || since < from*time.Millisecond || since >= until*time.Millisecond:
		case last.Load().evicts:
			r.Answer(resp.Value{Kind: resp.Simple, Text: "OK"})
		default:
			r.Refuse("OOM command not allowed when used memory > 'maxmemory'.")
		}
	})
	return nil
}
