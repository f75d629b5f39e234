package fuzz

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/release"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/results"
)

const notKnown = "the server does not know it"

// repertoire is what the generator may use on one target.
type repertoire struct {
	profile release.Version
	// exact holds the target to Redis 8.8 even where Valkey differs.
	exact bool
	// mayCrash allows what is known or likely to crash some released server: rare commands,
	// unusual names and values, muddled keywords, and commands on fields that have expired.
	mayCrash bool
	// known are the bugs of the target's release that the run steers clear of.
	known  []knownBug
	usable []*form
	table  table
	// lacks holds the commands, features and oddities that are left out.
	lacks map[string]bool
}

// probe is a small case that passes if the target has a feature, whatever it answers.
type probe struct {
	feature string
	form    *form
	exact   bool
	casefile.Case
}

func newProbe(feature string, since release.Since, actions ...action) probe {
	p := probe{feature: feature, Case: casefile.Case{Since: since}}
	for _, a := range actions {
		p.Steps = append(p.Steps, a.steps(func(c command) string { return c.name })...)
	}
	for i, step := range p.Steps {
		if step.Op == casefile.Command {
			p.Steps[i].Want = anyReply
		}
	}
	return p
}

func probes() []probe {
	g := (&repertoire{}).newGenerator(0, 0, usualTick)
	read := []command{look("EXISTS <key>", casefile.Variable(keyNames[0]))}
	plain := action{commands: read}
	lfu := newProbe(featureLFU, nil, countEveryAccess(), plain)
	lfu.exact = true
	dated := look("SET <key>", casefile.Variable(keyNames[0]))
	dated.parts[0].words = append(dated.parts[0].words, word{Word: casefile.Variable("now")})
	all := []probe{
		newProbe(featureWait, nil, plain, action{directive: casefile.Step{Op: casefile.Wait, Duration: time.Millisecond}}),
		newProbe(featureMulti, nil, action{commands: read, multi: true}),
		newProbe(featureScript, nil, action{commands: read, script: &script{caller: "call"}}),
		newProbe(featureFlags, release.ScriptFlags, plain),
		newProbe(featureRESP3, nil, action{commands: []command{resp3()}}),
		newProbe(featureLimit, nil, configure("maxmemory-policy", "volatile-lru", "maxmemory", "1"), plain),
		newProbe(featureEvents, redis70, configure("notify-keyspace-events", "KA"), action{directive: casefile.Step{Op: casefile.Listen}}),
		newProbe(featureDates, nil, action{commands: []command{dated}}),
		lfu,
	}
	for _, f := range allForms() {
		c := g.command(&f)
		c.parts = lists.Without(c.parts, func(p part) bool { return p.optional })
		if c.name == "SELECT" {
			c.parts[0].words[0].Word = casefile.Variable("otherdb")
		}
		p := newProbe(c.name, f.since, action{commands: []command{c}, multi: f.blocks()})
		p.form, p.exact = &f, f.exact
		all = append(all, p)
	}
	return all
}

// survey finds out what the target has and allows.
func (f *fuzzer) survey(ctx context.Context) error {
	all := slices.DeleteFunc(probes(), func(p probe) bool {
		return p.form != nil && p.form.risky() && !f.mayCrash
	})
	if !f.mayCrash {
		f.leaveOut(featureRisky, "needs --dedicated: they have crashed released servers")
	}
	cases := make([]casefile.Case, len(all))
	for i, p := range all {
		cases[i] = p.Case
	}
	verdicts, err := f.play(ctx, cases, checks{}, false)
	if err != nil {
		return err
	}
	f.exact = f.config.Strict && f.profile.Includes(exactVersion)
	has := map[string]bool{}
	for i, p := range all {
		if verdicts[i].Verdict == results.VerdictPass && (f.exact || !p.exact) {
			has[p.feature] = true
			if p.form != nil {
				f.usable = append(f.usable, p.form)
			}
		}
	}
	for i, p := range all {
		if has[p.feature] || f.lacks[p.feature] {
			continue
		}
		switch verdict := verdicts[i]; {
		case p.exact && !f.exact:
			f.lacks[p.feature] = true
		case verdict.Verdict == results.VerdictFail || strings.HasSuffix(verdict.Reason, " lacks "+p.feature):
			f.leaveOut(p.feature, notKnown)
		default:
			f.leaveOut(p.feature, verdict.Reason)
		}
	}
	return nil
}

func (f *fuzzer) leaveOut(feature, reason string) {
	f.lacks[feature] = true
	f.report.LeftOut = append(f.report.LeftOut, results.Omission{Feature: feature, Reason: reason})
}

// listening returns the steps that open a sequence that asks for events.
func (r *repertoire) listening() []casefile.Step {
	classes := "KA"
	if r.exact {
		classes += "nmoc"
	}
	return []casefile.Step{configure("notify-keyspace-events", classes).directive, {Op: casefile.Listen}}
}

// UnknownSkip is a command to skip that the fuzzer would never send, such as a misspelt one.
type UnknownSkip string

func (name UnknownSkip) Error() string {
	return strconv.Quote(string(name)) + " is not a command that the fuzzer sends"
}

// checkSkips needs the server's table, which may have commands that ours lacks.
func (f *fuzzer) checkSkips() error {
	for _, name := range f.config.Skip {
		isProbed := slices.ContainsFunc(probes(), func(p probe) bool { return p.feature == name })
		isCalled := slices.ContainsFunc(slices.Concat(calls.All(), f.table.calls), func(c calls.Call) bool { return strings.EqualFold(c.Words[0], name) })
		if !isProbed && !isCalled {
			return UnknownSkip(name)
		}
	}
	return nil
}
