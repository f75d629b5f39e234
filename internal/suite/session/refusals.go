package session

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/results"
)

// This file tells what a server lacks or forbids from what it gets wrong.

var (
	// ownDoing are the errors that speak of a state which the case itself has brought about.
	ownDoing = strings.Fields("ASK MOVED READONLY TRYAGAIN")
	// copyingCommands are those that a server lacks if it cannot save, replicate or move keys.
	copyingCommands = strings.Fields("ASKING BGREWRITEAOF BGSAVE CLUSTER FAILOVER MIGRATE REPLICAOF SAVE WAIT")
)

// SetupProblem is judge.SetupProblem, for the server that is being talked to.
func (s *Session) SetupProblem(args []string, reply resp.Value) error {
	if err := s.missingCommand(args, reply); err != nil {
		return err
	}
	command := strings.ToUpper(args[0])
	if s.Subject.HasOwnServers && reply.Err() != nil {
		switch {
		case slices.Contains(ownDoing, resp.ErrorClass(reply.Err())):
			return nil
		case command == "SAVE", command == "DEBUG", slices.Contains(copyingCommands, command) && judge.IsUnknown(reply.Text):
			return verdict.Skipf("the server refuses %s: %s", command, reply.Text)
		case command == "MIGRATE" && strings.Contains(reply.Text, "NOAUTH"):
			return verdict.Skipf("MIGRATE would need the server's password")
		}
	}
	return judge.SetupProblem(command, reply, s.Stage().Target.Rules.Can(safety.UseWholeServer))
}

// missingCommand returns the verdict on a case if the reply says that the server lacks the command.
func (s *Session) missingCommand(args []string, reply resp.Value) error {
	if commands.Lookup(args[0]) == nil {
		return nil
	}
	name := s.lackable(args)
	d, id := s.Stage().Facts.Deviations, deviation.Missing(name)
	if !s.lacks(args, reply) {
		d.RuleOut(id)
		return nil
	}
	evidence := results.Mismatch{Step: verdict.Clip(judge.ShowCommand(args)), Expected: "a reply to " + name, Got: verdict.Clip(judge.Show(reply))}
	d.Found(id, evidence)
	switch {
	case judge.IsOftenDisabled(name), s.Subject.HasOwnServers && slices.Contains(copyingCommands, name):
		return verdict.SkipFor(id, "the server does not allow "+name)
	case d.IsAccepted(id) || !s.isAbout(name):
		return verdict.SkipFor(id, "the server lacks "+name)
	}
	return &verdict.Error{Verdict: results.VerdictFail, Mismatch: &evidence, Deviation: id}
}
