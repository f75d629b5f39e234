// Package session is one attempt at one case: its keys, its connections, and what it has done.
package session

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/stage"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/results"
)

// Subject is what a session knows of its case.
type Subject struct {
	// Case is its place among those of the run.
	Case int
	// Demand is what a check needs of the server's memory.
	Demand supply.Demand
	// IsAbout tells the commands of its rule from its helpers.
	IsAbout       func(command string) bool
	HasOwnServers bool
	// Undisturbed says that the case sees more of a command than its reply and the data: see likeness.
	Undisturbed bool
	// TakesWholeSeconds says that it still tests its rule if a helper's deadline is a little later, and waited for.
	TakesWholeSeconds bool
}

// Session is one attempt at one case, with keys that no other attempt has used.
type Session struct {
	Subject  Subject
	Prefix   string // starts the name of each of its keys
	Random   *rand.Rand
	Measured string // what a check has measured, for the report
	// Unjudged says that it is played only for what it leaves in the copies.
	Unjudged bool
	// Stretched says that a wait was longer than the case had asked: see Stretch.
	Stretched bool

	Trail Trail
	// Clients are those of the server that is being talked to.
	Clients *Clients
	Clock   judge.Timeline
	Judge   judge.Judge
	Saved   map[string]string // the variables that have been given a value

	ctx     context.Context
	watch   *Watch
	late    []lateDeadline
	limited bool   // it has set maxmemory
	ballast string // the key that keeps the server over a limit that cannot be set
}

// New begins an attempt, which ends with ctx at the latest.
func New(ctx context.Context, st *stage.Stage, watch *Watch, subject Subject) *Session {
	s := &Session{
		Subject: subject, ctx: ctx, watch: watch, Saved: map[string]string{},
		Prefix: st.Facts.Prefix + strconv.FormatInt(st.Target.Keys.Serial(), 10) + ":",
		Trail:  Trail{Case: subject.Case, Began: time.Now(), Keys: map[string]bool{}, Databases: map[int]bool{}},
	}
	s.Clients = s.NewClients(st)
	s.Judge = judge.Judge{Family: st.Facts.Family, Deviations: st.Facts.Deviations, Clock: &s.Clock, Value: s.Value, Saved: s.Saved}
	return s
}

// NewClients is for a session that talks to several servers.
func (s *Session) NewClients(st *stage.Stage) *Clients {
	return &Clients{Stage: st, Figures: map[string]int64{}, ctx: s.ctx, trail: &s.Trail, watch: s.watch, judge: &s.Judge, events: map[string][]resp.Value{}}
}

// Context is that of the attempt.
func (s *Session) Context() context.Context { return s.ctx }

// Stage is the server that is being talked to.
func (s *Session) Stage() *stage.Stage { return s.Clients.Stage }

// Result is what the attempt reports beside its verdict.
func (s *Session) Result() results.Case {
	result := s.Judge.Result()
	result.Measured = s.Measured
	return result
}

// Call is Do for a command that only has to work.
func (s *Session) Call(args ...string) (resp.Value, error) {
	reply, err := s.Do(0, args...)
	if err == nil {
		err = s.Worked(args, reply)
	}
	return reply, err
}

// Worked returns the verdict on an error reply to a command that has to work.
func (s *Session) Worked(args []string, reply resp.Value) error {
	if reply.Err() == nil {
		return nil
	}
	if err := s.SetupProblem(args, reply); err != nil {
		return err
	}
	return verdict.Failure(judge.ShowCommand(args), "anything but an error", judge.Show(reply))
}

// Each is Pipeline for commands that have to work.
func (s *Session) Each(conn int, keys []string, command func(key string) []string) ([]resp.Value, error) {
	replies, err := s.Clients.Pipeline(conn, keys, command)
	for i, reply := range replies {
		if reply.Err() == nil || !s.lacks(command(keys[i]), reply) {
			continue
		}
		if replies[i], err = s.Do(conn, command(keys[i])...); err != nil {
			return nil, err
		}
		if replies[i].Err() != nil {
			break
		}
	}
	if i := slices.IndexFunc(replies, func(reply resp.Value) bool { return reply.Err() != nil }); i >= 0 {
		err = s.Worked(command(keys[i]), replies[i])
	}
	return replies, err
}

// Pause waits, for a server whose clocks are coarse.
func (s *Session) Pause(d time.Duration) error {
	s.Trail.Remark("wait %v", d)
	return interrupt.Sleep(s.ctx, d)
}

// SelectOtherDB moves a connection to a second database, and returns its number.
func (s *Session) SelectOtherDB(conn int) (int, error) {
	if err := s.Stage().Facts.NeedOtherDB(); err != nil {
		return 0, err
	}
	if s.Stage().Facts.Deviations.Has(deviation.OneDatabase) {
		return 0, deviation.SkipForOneDatabase()
	}
	args := []string{"SELECT", strconv.Itoa(s.Stage().Facts.OtherDB)}
	reply, err := s.Clients.Do(conn, args...)
	return s.Stage().Facts.OtherDB, cmp.Or(err, s.Worked(args, reply))
}

// Patience is how long to wait for what the server does in its own time.
func (s *Session) Patience() time.Duration {
	if s.Unjudged || s.limited && s.Stage().Facts.Limit == stage.LimitIgnored {
		return 20 * time.Millisecond
	}
	return judge.FullPatience
}

// Poll repeats try until it is done, and reports whether it was in time.
func (s *Session) Poll(limit time.Duration, try func() (done bool, err error)) (bool, error) {
	for paused, pause := time.Duration(0), time.Millisecond; ; paused, pause = paused+pause, min(2*pause, judge.LongestPause) {
		if done, err := try(); done || err != nil {
			return done, err
		}
		if paused >= limit {
			if s.limited && limit == judge.FullPatience { // such a case runs alone
				s.Stage().Facts.Limit = max(s.Stage().Facts.Limit, stage.LimitDoubted)
			}
			return false, nil
		}
		if err := interrupt.Sleep(s.ctx, pause); err != nil {
			return false, err
		}
	}
}

// Value is the text of a case's variable.
func (s *Session) Value(name string) string {
	if text, ok := s.Saved[name]; ok {
		return text
	}
	if size, ok := casefile.Pad(name); ok {
		return strings.Repeat("x", size)
	}
	if offset, inSeconds, ok := casefile.Now(name); ok {
		return strconv.FormatInt(s.Clock.ServerTime(offset, inSeconds), 10)
	}
	switch name {
	case "db":
		return strconv.Itoa(s.Stage().Target.DB())
	case "otherdb":
		return strconv.Itoa(s.Stage().Facts.OtherDB)
	case "prefix":
		return s.Prefix
	}
	return s.Prefix + name
}

// Expand gives each word the values of its variables.
func (s *Session) Expand(args []casefile.Word) []string {
	expanded := make([]string, len(args))
	for i, arg := range args {
		expanded[i] = arg.Expand(s.Value)
	}
	return expanded
}
