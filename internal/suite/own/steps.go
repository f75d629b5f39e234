package own

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/copies"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/triage"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target/process"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// patience is how long a replica may take to catch up, a rewrite to end, or a cluster to form.
const patience = 10 * time.Second

// Act plays a step that does something to the server that is being talked to.
func (g *group) Act(step casefile.Step, args []string) error {
	on := g.current
	switch step.Op {
	case casefile.Attach:
		return g.attach(on, g.named(step.Peer()))
	case casefile.CatchUp:
		return g.awaitReplica(on, g.named(step.Peer()))
	case casefile.Pause:
		return g.pause(on)
	case casefile.Resume:
		g.s.Trail.Remark("resume %s with kill -CONT", on.Name)
		return g.resume(on)
	case casefile.Stop:
		return g.stop(on)
	case casefile.Start:
		return g.restart(on, args)
	case casefile.Rewrite:
		return g.rewrite()
	case casefile.Record:
		return g.record(on)
	case casefile.Logged:
		return g.judgeLogs(on, step)
	case casefile.Snapshot:
		g.s.Trail.Remark("note the keys, values and deadlines on %s", on.Name)
		var err error
		g.snapshot, err = copies.Read(g.s.Context(), on.target)
		return err
	default:
		return g.compare(on, step.Peer())
	}
}

func (g *group) await(step, expected string, try func() (done bool, err error)) error {
	done, err := g.s.Poll(patience, try)
	if err == nil && !done {
		return verdict.Failure(step, expected, "something else for "+patience.String())
	}
	return err
}

func (g *group) attach(replica, primary *server) error {
	host, port := primary.address()
	g.s.Trail.Record(0, "REPLICAOF", host, port)
	if err := replica.target.Follow(g.s.Context(), primary.target); err != nil {
		mismatch := results.Mismatch{Step: "REPLICAOF", Expected: "a replica that has synced", Got: verdict.Clip(err.Error())}
		return triage.Crash{Mismatch: mismatch, Hung: wire.IsTimeout(err)}.Failure()
	}
	return g.awaitReplica(replica, primary)
}

// awaitReplica waits until a replica has applied all that its primary has done so far.
func (g *group) awaitReplica(replica, primary *server) error {
	g.s.Trail.Remark("wait until %s has caught up with %s", replica.Name, primary.Name)
	g.turnTo(primary)
	sent, err := primary.target.Deployment.Info(g.s.Context(), "replication")
	if err != nil {
		return err
	}
	g.turnTo(replica)
	goal, known := sent.Int("master_repl_offset")
	if !known {
		return verdict.Skipf("INFO has no master_repl_offset")
	}
	return g.await("INFO replication", fmt.Sprintf("a link that is up, and an offset of %d", goal), func() (bool, error) {
		info, err := replica.target.Deployment.Info(g.s.Context(), "replication")
		if judge.IsRejection(err) { // it is loading
			return false, nil
		}
		applied, _ := info.Int("slave_repl_offset")
		return applied >= goal && info["master_link_status"] == "up", err
	})
}

// stop kills a server. It has logged its earlier commands by the time that it answers another.
func (g *group) stop(on *server) error {
	g.s.Trail.Remark("end %s with kill -KILL", on.Name)
	if on.freeze == nil {
		info, err := g.s.Clients.Info()
		if err != nil {
			return err
		}
		on.primary = nil
		if info["role"] == "slave" {
			on.primary = []string{info["master_host"], info["master_port"]}
		}
	}
	on.target.Program.Process().Kill()
	if err := g.resume(on); err != nil {
		return err
	}
	g.s.Clock.Observe(nil)
	on.stopped = true
	g.s.Clients.Release(false)
	return nil
}

func (g *group) restart(on *server, settings []string) error {
	options := asOptions(settings)
	if on.primary != nil && !on.Node { // a node keeps its primary in a file
		if !g.starter.has["replicaof"] {
			return verdict.Skipf("the server does not show the setting replicaof")
		}
		options = slices.Concat(options, []string{"--replicaof"}, on.primary)
	}
	if options == nil {
		g.s.Trail.Remark("restart %s as before, on the same folder", on.Name)
	} else {
		g.s.Trail.Remark("restart %s on the same folder, and add: %s", on.Name, resp.JoinWords(options))
	}
	err := on.target.Program.Restart(g.s.Context(), options...)
	if errors.Is(err, process.ErrPortTaken) {
		return verdict.Inconclusivef("another program took the server's port while it was down")
	} else if err != nil {
		mismatch := results.Mismatch{Step: "the restart", Expected: "a server that loads its files", Got: verdict.Clip(err.Error())}
		mismatch.Output = on.target.Program.Process().LastWords()
		return triage.Crash{Mismatch: mismatch, Hung: wire.IsTimeout(err)}.Failure()
	}
	on.stopped, on.clients.Restarted = false, true
	if on.Node {
		return g.await("CLUSTER INFO", "cluster_state:ok", func() (bool, error) { return g.knowsCluster(nil) })
	}
	return nil
}

func (g *group) rewrite() error {
	if _, err := g.callRecorded("BGREWRITEAOF"); err != nil {
		return err
	}
	g.s.Trail.Remark("wait until INFO has aof_rewrite_in_progress:0")
	return g.await("INFO persistence", "a rewrite that has ended", func() (bool, error) {
		info, err := g.s.Clients.Info()
		ended := info["aof_rewrite_in_progress"] != "1" && info["aof_rewrite_scheduled"] != "1"
		if ended && info["aof_last_bgrewrite_status"] == "err" {
			return true, verdict.Failure("BGREWRITEAOF", "a rewritten AOF", "aof_last_bgrewrite_status:err")
		}
		return ended, err
	})
}

// compare reads the copy first: to read a primary deletes its dead keys, which may mend its replica.
func (g *group) compare(on *server, peer string) error {
	original, source := g.snapshot, "what was noted"
	if peer != "" {
		source = "those on " + peer
	}
	g.s.Trail.Remark("compare the keys, values and deadlines on %s with %s", on.Name, source)
	copied, err := copies.Read(g.s.Context(), on.target)
	if err != nil {
		return err
	}
	if peer != "" {
		g.turnTo(g.named(peer))
		if original, err = copies.Read(g.s.Context(), g.s.Stage().Target); err != nil {
			return err
		}
		g.turnTo(on)
	}
	if differences := copies.Compare(original, copied); len(differences) > 0 {
		d := differences[0]
		return verdict.Failure(d.Subject(), d.Original, d.Copied)
	}
	if original.IsVague() || copied.IsVague() {
		return verdict.Inconclusivef("the machine was too busy to read the deadlines closely")
	}
	return nil
}
