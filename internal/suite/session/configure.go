package session

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/suite/verdict"
)

// Configure changes settings until the case ends. It takes names and values in turn.
func (s *Session) Configure(pairs ...string) error {
	s.RecordSettings(pairs)
	s.limited = s.limited || slices.Contains(pairs, "maxmemory")
	if err := s.Stage().Settings.Set(s.ctx, pairs...); err != nil {
		return err
	}
	return s.standIn(pairs)
}

// RecordSettings keeps, for the report of a failure, that the names and values are in force.
func (s *Session) RecordSettings(pairs []string) {
	for pair := range slices.Chunk(s.Stage().Supply.Settable(pairs), 2) {
		s.recordAside("CONFIG", "SET", pair[0], pair[1])
	}
}

// standIn does what the names and values would, of those that cannot be set. Where the limit cannot be set
// to 1, the server is taken over it by ballast: one string that is longer than the limit, with no TTL.
func (s *Session) standIn(pairs []string) error {
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.EqualFold(pair[0], supply.LimitSetting) || s.Stage().Supply.Sets(supply.LimitSetting) {
			continue
		}
		var err error
		switch {
		case pair[1] == "0":
			err = s.dropBallast()
		case pair[1] == "1" && s.Stage().Supply.Limit > 0:
			err = s.addBallast()
		default:
			err = verdict.Skipf("the server's limit cannot be set")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) addBallast() error {
	if s.ballast != "" {
		return nil
	}
	s.ballast = s.Stage().Facts.Prefix + "ballast" // outside the case's own prefix, which it may be tracking
	return s.Overfill(s.ballast)
}

// Overfill returns once a key has taken the server over a limit that cannot be set.
func (s *Session) Overfill(key string) error {
	args, err := s.Stage().Overfill(s.ctx, key)
	if args != nil {
		s.recordAside(args...)
	}
	s.Clock.Observe(nil)
	return s.Clients.explain(args, err)
}

// dropBallast waits for a server that frees memory in the background.
func (s *Session) dropBallast() error {
	if s.ballast == "" {
		return nil
	}
	key := s.ballast
	s.ballast = ""
	if _, err := s.aside("DEL", key); err != nil {
		return err
	}
	_, err := s.Poll(s.Patience(), func() (bool, error) { return s.Stage().ProbeRoom(s.ctx, 1) })
	return err
}

// aside sends a command on a connection that is not the case's.
func (s *Session) aside(args ...string) (resp.Value, error) {
	s.recordAside(args...)
	reply, err := s.Stage().Pool.Ask(s.ctx, args...)
	return reply, s.Clients.explain(args, err)
}

func (s *Session) recordAside(args ...string) {
	if s.Clients.IsQueuing(0) {
		s.Trail.Remark("in another redis-cli: %s", judge.ShowCommand(args))
	} else {
		s.Trail.Record(0, args...)
	}
}
