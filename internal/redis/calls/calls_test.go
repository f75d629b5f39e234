package calls_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/target/targettest"
	"github.com/evictbench/evictbench/internal/testenv"
)

func scratchOn(t *testing.T, server string, args ...string) calls.Scratch {
	t.Helper()
	conn := targettest.Dial(t, targettest.Spawn(t, testenv.Server(t, server), args...))
	return calls.Scratch{Ask: func(words ...string) (resp.Value, error) { return conn.Do(t.Context(), words...) }, Prefix: "k", OtherDB: "1"}
}

func ask(t *testing.T, s calls.Scratch, requests ...[]string) (reply resp.Value) {
	t.Helper()
	for _, words := range requests {
		var err error
		if reply, err = s.Ask(words...); err != nil {
			t.Fatal(err)
		}
	}
	return reply
}

func offerOf(t *testing.T, s calls.Scratch, mayGuess bool) calls.Offer {
	t.Helper()
	offer, err := calls.For(s, mayGuess)
	if err != nil {
		t.Fatal(err)
	}
	return offer
}

func stateOf(t *testing.T, s calls.Scratch, key string) calls.State {
	t.Helper()
	state, err := calls.ReadState(s.Ask, key)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func has(offer calls.Offer, command string) bool {
	return slices.ContainsFunc(offer.Calls, func(c calls.Call) bool { return c.Command == command })
}

func TestEveryCommandOfTheNewestReleasesHasACallOrAReason(t *testing.T) {
	taken := map[string]bool{}
	for _, server := range []string{testenv.Redis88, testenv.Valkey91} {
		s := scratchOn(t, server)
		offer := offerOf(t, s, false)
		for name, listed := range commands.ReadListing(ask(t, s, []string{"COMMAND"})) {
			if listed.NamesKey() && !has(offer, name) && calls.LeftOut(name) == "" {
				t.Errorf("%s has %s, which has no call and no reason: %v", server, name, offer.LeftOut)
			}
		}
		for _, c := range offer.Calls {
			taken[resp.JoinWords(c.Words)] = true
		}
		if left := ask(t, s, []string{"DBSIZE"}); left.Int != 0 {
			t.Errorf("%s is left with %d keys", server, left.Int)
		}
	}
	for _, c := range calls.All() {
		if words := resp.JoinWords(c.Words); !taken[words] && !strings.HasPrefix(words, "JSON.") && !slices.Contains(c.Words, calls.OtherDB) {
			t.Errorf("neither takes %s", words)
		}
	}
}

func TestEveryRowThatNamesAKeyHasACallOrAReason(t *testing.T) {
	for _, row := range commands.All() {
		if row.NamesKey() && len(calls.Of(row.Name)) == 0 && calls.LeftOut(row.Name) == "" {
			t.Errorf("%s has neither", row.Name)
		}
	}
}

func TestCallsDoWhatTheirMarksSay(t *testing.T) {
	for _, server := range []string{testenv.Redis88, testenv.Valkey91} {
		s := scratchOn(t, server)
		for _, c := range offerOf(t, s, false).Calls {
			names := s.Names(c)
			var replies [2]resp.Value
			var before, after []calls.State
			for i := range replies {
				ask(t, s, []string{"FLUSHALL"})
				ask(t, s, c.Prepare(names)...)
				before, after = nil, nil
				for _, name := range names {
					before = append(before, stateOf(t, s, name))
				}
				replies[i] = ask(t, s, c.With(names))
				for _, name := range names {
					after = append(after, stateOf(t, s, name))
				}
			}
			if !c.Likeness.Agree(replies[0], replies[1]) {
				t.Errorf("%s: %v gave %v and then %v", server, c.Words, replies[0], replies[1])
			}
			for i, key := range c.Keys {
				if before[i].IsMissing() != key.Value.IsMissing() || !c.Writes && before[i].Differs(after[i]) >= 0 ||
					key.Fate != calls.Other && !key.Value.IsMissing() && after[i].IsMissing() {
					t.Errorf("%s: %v turns key %d from %v into %v", server, c.Words, i, before[i], after[i])
				}
			}
		}
	}
}

func TestAServerWithNoTableGetsOurs(t *testing.T) {
	s := scratchOn(t, testenv.Redis62)
	direct := s.Ask
	s.Ask = func(words ...string) (resp.Value, error) {
		if words[0] == "COMMAND" {
			return resp.Value{Kind: resp.Error, Text: "ERR no"}, nil
		}
		return direct(words...)
	}
	offer := offerOf(t, s, true)
	leftOut := slices.ContainsFunc(offer.LeftOut, func(o calls.Omission) bool { return o.Command == "LMPOP" && o.Reason != "" })
	if !has(offer, "XINFO|STREAM") || has(offer, "LMPOP") || !leftOut {
		t.Errorf("%d calls, and left out %v", len(offer.Calls), offer.LeftOut)
	}
}

func TestCommandsThatOnlyTheServerKnowsAreGuessed(t *testing.T) {
	var s calls.Scratch
	var offer calls.Offer
	var crashing []string
	for offer.Calls == nil {
		s = scratchOn(t, testenv.Kvrocks, "--port", "{port}", "--bind", "127.0.0.1", "--dir", "{dir}")
		found, err := calls.For(s, true, crashing...)
		if lost, ok := errors.AsType[*calls.Unanswered](err); ok && !slices.Contains(crashing, lost.Command) {
			crashing = append(crashing, lost.Command)
		} else if offer = found; err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range []string{"BF.EXISTS", "SICARD", "JSON.TYPE", "CAS", "BF.RESERVE", "JSON.SET"} {
		if !has(offer, command) {
			t.Errorf("%s has no call: %v", command, offer.LeftOut)
		}
	}
	if slices.ContainsFunc(offerOf(t, s, false).Calls, func(c calls.Call) bool { return c.Guessed }) {
		t.Error("a call was guessed without leave")
	}
}

func TestStatesDifferInEachPart(t *testing.T) {
	s := scratchOn(t, testenv.Redis88)
	for change, differs := range map[string]bool{
		"HDEL b f ; HSET b f 1": false, "HSET b f 2 g 1": true, "EXPIRE b 100": true, "HEXPIRE b 100 FIELDS 1 g": true, "DEL b": true, "SET b 1": true,
	} {
		for request := range strings.SplitSeq("FLUSHALL ; HSET a f 1 g 2 ; HSET b f 1 g 2 ; "+change, ";") {
			ask(t, s, strings.Fields(request))
		}
		if got := stateOf(t, s, "a").Differs(stateOf(t, s, "b")) >= 0; got != differs {
			t.Errorf("after %s the states differ: %v", change, got)
		}
	}
}

func TestLikeness(t *testing.T) {
	for _, row := range []struct {
		a, b string
		from calls.Likeness // the strictest at which they agree
	}{
		{"-ERR a", "-ERR b", calls.Exact},
		{"*2 :1 :2", "*2 :2 :1", calls.AnyOrder},
		{"*2 :1 :2", "*2 :1 :3", calls.ByChance},
		{":5", ":0", calls.ByChance},
		{":-1", ":-2", calls.ByChance + 1},
		{"*1 :1", "*0", calls.ByChance + 1},
		{"$-1", "+a", calls.ByChance + 1},
		{"-ERR a", "-OOM a", calls.ByChance + 1},
	} {
		read := func(text string) resp.Value {
			v, err := resp.NewReader(strings.NewReader(strings.ReplaceAll(text, " :", "\r\n:") + "\r\n")).Read()
			if err != nil {
				t.Fatal(err)
			}
			return v
		}
		for l := calls.Exact; l <= calls.ByChance; l++ {
			if got := l.Agree(read(row.a), read(row.b)); got != (l >= row.from) {
				t.Errorf("%q and %q agree at %d: %v", row.a, row.b, l, got)
			}
		}
	}
}

func TestThePatternsOfSortReachTheirKeys(t *testing.T) {
	s, c := scratchOn(t, testenv.Redis88), calls.Of("SORT_RO")[1]
	if reply := ask(t, s, append(c.Prepare(s.Names(c)), c.With(s.Names(c)))...); reply.String() != `["12" "1"]` {
		t.Errorf("%v gives %v", c.Words, reply)
	}
}
