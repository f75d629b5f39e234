package stage

import (
	"context"
	"fmt"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// learnWays has the connections find how the server differs on the wire, and notes that as deviations.
func (st *Stage) learnWays(ctx context.Context, c *wire.Conn, key string) error {
	if err := c.LearnWays(ctx, key); err != nil {
		return err
	}
	note := func(id string, differs bool, evidence results.Mismatch) {
		if differs {
			st.Facts.Deviations.Found(id, evidence)
		} else {
			st.Facts.Deviations.RuleOut(id)
		}
	}
	ways := st.Target.Ways()
	note(deviation.ClosesAfterError, ways.ClosesAfterError(), results.Mismatch{
		Step: "PING after an error", Expected: "PONG", Got: "a closed connection", Commands: []string{"NOSUCHCOMMAND", "PING"},
	})
	note(deviation.NoPipelining, ways.DropsPipelines(), results.Mismatch{
		Step: "PING and DEL in one write", Expected: "two replies", Got: "fewer", Commands: []string{"# send PING and DEL " + key + " in one write"},
	})
	note(deviation.Missing("INFO"), st.LacksInfo(), results.Mismatch{
		Step: "INFO", Expected: "a reply to INFO", Got: verdict.Clip(fmt.Sprintf("error %q", st.Target.Identity.InfoRefused)),
	})
	return nil
}

// LacksInfo reports whether the server refuses INFO, in whatever words. A user who may not ask, or a proxy, says nothing of the server.
func (st *Stage) LacksInfo() bool {
	refusal := st.Target.Identity.InfoRefused
	return refusal != nil && resp.ErrorClass(refusal) != "NOPERM" && !st.Target.Proxy.Seen()
}

// SkipForInfo ends a case that needs INFO, which the server has refused.
func (st *Stage) SkipForInfo() error {
	const reason = "the server does not allow INFO"
	if st.LacksInfo() {
		return verdict.SkipFor(deviation.Missing("INFO"), reason)
	}
	return verdict.Skipf(reason)
}
