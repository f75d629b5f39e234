package every

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/release"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/results"
)

// Few reasons for many skips, so that a report has a line for each. Untried has the details.
const (
	lacksCommand = "the server lacks the command, or the type of its key"
	refusesCalls = "the server refuses each call that bench has of the command"
)

// Run is what the cases share on one server. It starts as the zero value, and must be closed.
type Run struct {
	menu calls.Menu
	pair pair
	// takesAnything says that the server was seen to refuse no write over its limit.
	takesAnything atomic.Bool

	mu     sync.Mutex
	offers map[string]offer // by command
}

// offer is what a server makes of the calls of one command.
type offer struct {
	taken   []calls.Call
	refusal string
	lacking bool
}

// ReadMenu asks a server for its commands. One that will not tell is held to our table.
func (r *Run) ReadMenu(ctx context.Context, t *target.Target) error {
	c, err := t.Deployment.Dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	var lost error // some servers hang up on what they lack
	r.menu, _ = calls.ReadMenu(func(words ...string) (reply resp.Value, _ error) {
		if lost == nil {
			reply, lost = c.Do(ctx, words...)
		}
		return reply, nil
	}, t.Rules.Can(safety.UseWholeServer))
	return context.Cause(ctx)
}

// Close stops the servers that the cases have started.
func (r *Run) Close() { r.pair.close() }

// Guessed returns the cases of the commands that only the server knows.
func (r *Run) Guessed() (cases []plan.Case) {
	for _, u := range r.menu.Unknown {
		cases = append(cases, guessedCases(u)...)
	}
	return cases
}

// Adopt returns the cases, with those of this package made to share the run.
func (r *Run) Adopt(cases []plan.Case) []plan.Case {
	return lists.Map(cases, func(c plan.Case) plan.Case {
		if c.Command == "" {
			return c
		}
		about := rules[slices.IndexFunc(rules, func(other rule) bool { return other.id(c.Command) == c.ID })]
		c.Check = func(s *session.Session) error { return r.check(s, about, c.Command) }
		c.Replay = func() []casefile.Step { return r.replay(about, c.Command) }
		return c
	})
}

func (r *Run) check(s *session.Session, about rule, command string) error {
	t := newTrial(r, s)
	o, err := r.offerOf(t, command)
	if lost, ok := errors.AsType[*calls.Unanswered](err); ok {
		return lost.Err
	} else if err != nil {
		return err
	}
	taken := about.callsAmong(o.taken)
	switch {
	case len(taken) > 0:
		return about.check(t, taken)
	case o.lacking:
		return verdict.Skipf(lacksCommand)
	case len(o.taken) > 0:
		return verdict.Skipf("the rule is about no call of the command that the server takes")
	}
	return verdict.Skipf(refusesCalls)
}

func (r *Run) known(command string) (o offer, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	o, known = r.offers[command]
	return o, known
}

// offerOf tries a command's calls on live keys, once in a run.
func (r *Run) offerOf(t *trial, command string) (o offer, err error) {
	o, known := r.known(command)
	if known {
		return o, nil
	}
	scratch := calls.Scratch{Ask: t.ask, Prefix: t.Prefix + "try", Begin: t.begin}
	if i := slices.IndexFunc(r.menu.Unknown, func(u calls.Unknown) bool { return u.Name == command }); i >= 0 {
		o.taken, o.refusal, err = scratch.Guess(r.menu.Unknown[i], r.menu.Unknown)
	} else {
		scratch.OtherDB = t.Value("otherdb")
		o.taken, o.refusal, err = scratch.Taken(calls.Of(command))
		o.lacking = t.metUnknown && len(o.taken) == 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.offers == nil {
		r.offers = map[string]offer{}
	}
	if err == nil {
		r.offers[command] = o
	}
	return o, err
}

func (r *Run) replay(about rule, command string) []casefile.Step {
	var s script
	if o, _ := r.known(command); about.replay != nil {
		for _, c := range about.callsAmong(o.taken) {
			about.replay(&s, c)
		}
	}
	return s.steps
}

// Account completes a run's result. It names the commands that could not be tried, and marks the
// skips of those that the profile does not require.
func (r *Run) Account(run *results.Conform, cases []plan.Case, profile release.Version) {
	commandOf := map[string]string{}
	for _, c := range cases {
		commandOf[c.ID] = c.Command
	}
	required := func(command string) bool {
		row := commands.Lookup(command)
		return row != nil && !row.Is(commands.Module) && profile.Has(row.Since)
	}
	for i, c := range run.Cases {
		if command := commandOf[c.ID]; command != "" && c.Verdict == results.VerdictSkip && !required(command) {
			run.Cases[i].BeyondProfile = true
		}
	}
	all, byCommand := lists.Partition(run.Cases, func(c results.Case) string { return commandOf[c.ID] })
	for _, command := range all {
		o, asked := r.known(command)
		judged := slices.ContainsFunc(byCommand[command], func(c results.Case) bool { return c.Verdict == results.VerdictPass || results.Fails(c.Verdict) })
		has := r.menu.Lists(command) && !o.lacking || asked && !o.lacking
		if command == "" || judged || !has && !required(command) {
			continue
		}
		reason := byCommand[command][0].Reason
		if reason == refusesCalls {
			reason = verdict.Clip(o.refusal)
		}
		run.Untried = append(run.Untried, results.Omission{Feature: calls.Shown(command), Reason: reason})
	}
	for _, o := range r.menu.LeftOut {
		run.Untried = append(run.Untried, results.Omission{Feature: verdict.Clip(calls.Shown(o.Command)), Reason: o.Reason})
	}
	slices.SortFunc(run.Untried, func(a, b results.Omission) int { return strings.Compare(a.Feature, b.Feature) })
}
