package checks

import (
	"strconv"

	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/session"
	"github.com/evictbench/evictbench/internal/suite/verdict"
)

// pipelineChecks keep to their own key, so they run on any server.
func pipelineChecks() []plan.Case {
	c := plan.NewCheck("expire/in-a-pipeline", "A key that is written and given a deadline in one pipeline has that deadline.", expireInPipeline)
	c.Dedicated = false
	return []plan.Case{c}
}

func expireInPipeline(s *session.Session) error {
	const seconds = 100_000
	key := s.Prefix + "a"
	s.Trail.Keys[key] = true
	s.Judge.Meet(deviation.NoPipelining)
	commands := map[string][]string{"SET": {"SET", key, "v"}, "EXPIRE": {"EXPIRE", key, strconv.Itoa(seconds)}}
	s.Trail.Remark("in one write: %s, then %s", judge.ShowCommand(commands["SET"]), judge.ShowCommand(commands["EXPIRE"]))
	if _, err := s.Each(0, []string{"SET", "EXPIRE"}, func(name string) []string { return commands[name] }); err != nil {
		return err
	}
	s.Trail.Record(0, "TTL", key)
	left, err := s.Call("TTL", key)
	if err == nil && (left.Int <= 0 || left.Int > seconds+1) {
		return verdict.Failure(s.Trail.LastStep(), "about "+strconv.Itoa(seconds), judge.Show(left))
	}
	return err
}
