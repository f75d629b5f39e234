package stage

import (
	"context"

	"github.com/evictbench/evictbench/internal/suite/deviation"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// learnWays has the connections find how the server differs on the wire, and notes that as deviations.
func (st *Stage) learnWays(ctx context.Context, c *wire.Conn, key string) error {
	if err := c.LearnWays(ctx, key); err != nil {
		return err
	}
	ways, d := st.Target.Ways(), st.Facts.Deviations
	if ways.ClosesAfterError() {
		d.Found(deviation.ClosesAfterError, results.Mismatch{
			Step: "PING after an error", Expected: "PONG", Got: "a closed connection", Commands: []string{"NOSUCHCOMMAND", "PING"},
		})
		return nil // no pipeline has been tried
	}
	if ways.DropsPipelines() {
		d.Found(deviation.NoPipelining, results.Mismatch{
			Step: "PING and DEL in one write", Expected: "two replies", Got: "fewer", Commands: []string{"# send PING and DEL " + key + " in one write"},
		})
	}
	d.RuleOut(deviation.ClosesAfterError)
	d.RuleOut(deviation.NoPipelining)
	return nil
}
