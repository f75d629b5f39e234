package every

import (
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/calls"
	"github.com/evictbench/evictbench/internal/suite/casefile"
)

// script writes calls as the steps of a transcript, which judges no reply.
type script struct {
	steps []casefile.Step
	keys  int
}

const keyVariable = "$k"

func (s *script) add(words ...string) {
	step := casefile.Step{Args: make([]casefile.Word, len(words))}
	for i, word := range words {
		step.Args[i] = casefile.Word{Text: word, Template: word == calls.OtherDB || strings.HasPrefix(word, keyVariable)}
	}
	s.steps = append(s.steps, step)
}

func (s *script) wait() {
	s.steps = append(s.steps, casefile.Step{Op: casefile.Wait, Duration: pastDeadline})
}

// prepare gives the call new keys, and returns their names.
func (s *script) prepare(c calls.Call) (names []string) {
	for range c.Keys {
		names, s.keys = append(names, keyVariable+strconv.Itoa(s.keys)), s.keys+1
	}
	for _, words := range c.Prepare(names) {
		s.add(words...)
	}
	return names
}

func replayDeadlines(s *script, c calls.Call) {
	names := s.prepare(c)
	for _, name := range names {
		s.add("EXPIRE", name, "1000")
	}
	s.add(c.With(names)...)
}

// replayDeaths leaves out reads, which can only reclaim the key.
func replayDeaths(deaths func(calls.Call) []death) func(*script, calls.Call) {
	return func(s *script, c calls.Call) {
		if !c.Writes {
			return
		}
		for _, d := range deaths(c) {
			names := s.prepare(d.call)
			s.add(d.doom(names[d.key])...)
			s.wait()
			s.add(c.With(names)...)
		}
	}
}
