package fuzz

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

const featureTable = "the server's own table of commands"

// table is what twinned sequences may use on one target. It has no values where there are none.
type table struct {
	calls    []calls.Call
	values   []holding
	settings [][]string // those of neutralSettings that the server has
}

// holding is a value, with what TYPE says of it.
type holding struct {
	calls.Value
	kind string
}

// surveyTable finds the calls that the server takes, and the upsets that it can be put through.
func (f *fuzzer) surveyTable(ctx context.Context) error {
	switch {
	case !f.mayCrash:
		f.leaveOut(featureTable, "needs --dedicated: its commands have crashed released servers")
		return nil
	case f.target.Identity.Cluster || f.target.Proxy.Seen():
		f.leaveOut(featureTable, "it is fuzzed only on a single server")
		return nil
	}
	var crashing []string
	err := f.findCalls(ctx, nil)
	for wire.IsLost(err) && ctx.Err() == nil {
		trial, unanswered := errors.AsType[*calls.Unanswered](err)
		if !unanswered {
			break
		}
		finding := crashInTrial(trial, f.scratchPrefix())
		if !f.target.Rules.Can(safety.Restart) {
			f.record(finding)
			break
		}
		finding.Output = f.target.Program.Process().LastWords()
		f.record(finding)
		if err = f.target.Program.RestartEmpty(ctx); err == nil {
			crashing = append(crashing, trial.Command)
			err = f.findCalls(ctx, crashing)
		}
	}
	if err != nil || f.table.values == nil {
		return err
	}
	return f.probeUpsets(ctx)
}

func (f *fuzzer) scratchPrefix() string { return f.target.Prefix() + "trial:" }

func (f *fuzzer) findCalls(ctx context.Context, avoid []string) error {
	c, err := f.target.Deployment.Dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	scratch := calls.Scratch{Prefix: f.scratchPrefix(), Ask: func(words ...string) (resp.Value, error) {
		if i := slices.Index(words, calls.OtherDB); i >= 0 {
			words = replaced(words, i, strconv.Itoa(f.target.OtherDB()))
		}
		reply, err := c.Do(ctx, words...)
		if judge.NeedsPermission(err) {
			return resp.Value{Kind: resp.Error, Text: err.Error()}, nil
		}
		return reply, err
	}}
	if !f.lacks["SELECT"] {
		scratch.OtherDB = calls.OtherDB
	}
	offer, err := calls.For(scratch, true, avoid...)
	if err != nil {
		return err
	}
	for _, o := range offer.LeftOut {
		if strings.Contains(o.Reason, "unknown command") {
			o.Reason = notKnown
		}
		if name := calls.Shown(o.Command); !f.lacks[name] {
			f.report.LeftOut = append(f.report.LeftOut, results.Omission{Feature: name, Reason: o.Reason})
		}
	}
	// A write that draws its victim leaves other data than its twin.
	f.table.calls = lists.Without(offer.Calls, func(c calls.Call) bool { return c.Writes && c.Likeness == calls.ByChance || len(c.Keys) == 0 })
	f.table.values, err = holdingsOf(f.table.calls, scratch)
	if f.table.values == nil {
		f.leaveOut(featureTable, "the server takes none of its calls")
	}
	return err
}

// holdingsOf returns each value that some call needs.
func holdingsOf(all []calls.Call, scratch calls.Scratch) (holdings []holding, err error) {
	key := scratch.Prefix + "value"
	for _, c := range all {
		for _, k := range c.Keys {
			if k.Value.IsMissing() || slices.ContainsFunc(holdings, func(h holding) bool { return h.Name == k.Value.Name }) {
				continue
			}
			h := holding{Value: k.Value}
			for _, request := range append(k.Value.Make(key), []string{"TYPE", key}, []string{"DEL", key}) {
				reply, err := scratch.Ask(request...)
				if err != nil {
					return nil, err
				}
				if request[0] == "TYPE" {
					h.kind = reply.Text
				}
			}
			holdings = append(holdings, h)
		}
	}
	return holdings, nil
}

// probeUpsets leaves out each upset that the server does not take, or that one plain key does not come through.
func (f *fuzzer) probeUpsets(ctx context.Context) error {
	key := casefile.Variable(twinKeys[0])
	set := commandOf(&calls.Of("SET")[0], twinKeys[:1])
	get := action{commands: []command{look("GET <key>", key)}}
	probes := []action{expireKey(key), expireField(key, calls.DoomedField), {upset: fullMemory, commands: []command{set}}, {upset: replicaReads, commands: get.commands}}
	for _, u := range lists.Without(serverUpsets, func(u upset) bool { return u == replicaReads }) {
		probes = append(probes, action{upset: u})
	}
	for _, setting := range neutralSettings {
		for _, value := range setting[1:] {
			probes = append(probes, changeSetting(setting[0], value))
		}
	}
	for u, feature := range map[upset]string{keyExpires: featureWait, fieldExpires: "HPEXPIRE", fullMemory: featureLimit, deadlineWatch: "PTTL"} {
		if f.lacks[feature] || f.lacks[featureWait] && u == fieldExpires {
			f.lacks[string(u)] = true
		}
	}
	probes = lists.Without(probes, func(a action) bool { return f.lacks[string(a.upset)] })
	_, verdicts, err := f.try(ctx, lists.Map(probes, func(a action) sequence {
		return sequence{twinned: true, actions: []action{{commands: []command{set}}, a, get}}
	}), checks{}, false)
	if err != nil {
		return err
	}
	refused := map[string]bool{}
	for i, verdict := range verdicts {
		switch a := probes[i]; {
		case verdict.Verdict == results.VerdictPass:
		case a.upset == settingChange:
			refused[a.directive.Args[0].Text] = true
		case verdict.Mismatch != nil:
			f.leaveOut(string(a.upset), fmt.Sprintf("it goes wrong with one plain key: %s gives %s", verdict.Mismatch.Step, verdict.Mismatch.Got))
		default:
			f.leaveOut(string(a.upset), verdict.Reason)
		}
	}
	if f.table.settings = lists.Without(neutralSettings, func(setting []string) bool { return refused[setting[0]] }); len(f.table.settings) == 0 {
		f.leaveOut(string(settingChange), "the server takes none of those that the fuzzer knows")
	}
	return nil
}

// deadlineOf reads a key's deadline as exactly as the target can.
func (r *repertoire) deadlineOf(key casefile.Word) command {
	if r.lacks["PEXPIRETIME"] {
		return look("PTTL <key>", key)
	}
	return look("PEXPIRETIME <key>", key)
}

// commandOf writes a call with a variable for each key.
func commandOf(c *calls.Call, names []string) command {
	texts := c.With(lists.Map(names, func(name string) string { return casefile.Variable(name).Text }))
	p := part{words: lists.Map(texts[1:], func(text string) word { return word{Word: casefile.Word{Text: text, Template: text == calls.OtherDB}} })}
	for _, k := range c.Keys {
		p.words[k.Place-1].Template, p.words[k.Place-1].role = true, key
	}
	return command{name: strings.ToUpper(c.Words[0]), parts: []part{p}, call: c}
}

// requestsAsCommands takes each word that is the text of the variable for that key.
func requestsAsCommands(requests [][]string, name casefile.Word) []command {
	return lists.Map(requests, func(request []string) command {
		words := lists.Map(request[1:], func(text string) word {
			if name.Template && text == name.Text {
				return word{Word: name, role: key}
			}
			return word{Word: casefile.Literal(text)}
		})
		return command{name: request[0], parts: []part{{words: words}}, call: &calls.Call{}}
	})
}

// remaking returns the commands after which a key holds the value and no more.
func remaking(v calls.Value, key casefile.Word) []command {
	return requestsAsCommands(slices.Concat([][]string{{"DEL", key.Text}}, v.Make(key.Text)), key)
}

// preparation returns the commands after which a call finds what the table says that it needs.
func (c command) preparation() []command {
	prepared := requestsAsCommands(c.call.Before, casefile.Word{})
	for i, key := range c.keys() {
		prepared = append(prepared, remaking(c.call.Keys[i].Value, key)...)
	}
	return prepared
}

// crashInTrial is the finding for a call that crashed or hung the server when it was first tried.
func crashInTrial(trial *calls.Unanswered, prefix string) results.Divergence {
	var c casefile.Case
	for _, request := range trial.Requests {
		c.Steps = append(c.Steps, casefile.Step{Want: anyReply, Args: lists.Map(request, func(text string) casefile.Word {
			if name, isKey := strings.CutPrefix(text, prefix); isKey {
				return casefile.Variable("key" + name)
			}
			return casefile.Literal(text)
		})})
	}
	suspect := calls.Shown(trial.Command)
	c.Dedicated, c.Rule = true, twinnedRule(suspect, nil)
	c.ID = idOf(c, suspect)
	mismatch := results.Mismatch{Step: c.Steps[len(c.Steps)-1].Action(), Expected: aReply, Got: trial.Err.Error()}
	return results.Divergence{ID: c.ID, Topic: results.TopicExpiry, Suspect: suspect, Mismatch: mismatch, Case: c.String(), Dedicated: true}
}
