package oddities

import (
	"cmp"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/evictbench/evictbench/internal/redis/commands"
)

func init() {
	register(
		Switch{Name: "loads-after-pong", Summary: "For 100 ms from its first command, or for the value, it answers PING, and LOADING to what needs data.", TurnOn: loadSlowly},
		Switch{Name: "crashes-by-timer", Kind: Special, Summary: "It crashes 500 ms after any write, or after the command in the value.", TurnOn: crashLater},
		Switch{Name: "fails-to-start", Kind: Special, Summary: "It prints an error and a long usage text, and exits.", TurnOn: func(*Server, string) error {
			return errors.New("flag provided but not defined: -limit\nUsage of oddities:\n" + strings.Repeat("  -option value\n    \tan option\n", 30))
		}},
	)
}

func loadSlowly(s *Server, value string) error {
	takes, err := time.ParseDuration(cmp.Or(value, "100ms"))
	began := sync.OnceValue(time.Now)
	s.Handle(func(r *Request) {
		if time.Since(began()) < takes && !r.Is("PING", "INFO", "CONFIG", "HELLO", "AUTH", "SELECT", "COMMAND") {
			r.Refuse("LOADING the data are being read")
		}
	})
	return err
}

func crashLater(s *Server, name string) error {
	var lit sync.Once
	s.Handle(func(r *Request) {
		if r.Is(strings.ToUpper(name)) || name == "" && commands.Lookup(r.Args[0]).Is(commands.Writes) && !r.Is("FLUSHALL", "FLUSHDB") {
			lit.Do(func() { time.AfterFunc(500*time.Millisecond, func() { s.Crash("panic: a timer went off") }) })
		}
	})
	return nil
}
