package copies

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// hurriedHz is how often a second a server looks whether a rewrite or a sync has ended.
const hurriedHz = "100"

// rigSettings are given to each server of a rig, where it has them.
var rigSettings = [][2]string{
	{"maxmemory", "0"},
	{"enable-debug-command", "yes"},
	{"hz", hurriedHz},
	{"save", ""},
	{"appendonly", "yes"},
	{"appendfsync", "no"},
	{"auto-aof-rewrite-percentage", "0"},
	{"aof-use-rdb-preamble", "no"}, // or a rewrite would only repeat the check of the RDB file
	{"repl-diskless-sync", "no"},
	{"repl-timeout", "3600"}, // the replica is paused most of the time
}

// Rig is a primary with its copies, all started like a spawned target. That target
// is left alone, so no replica's backlog or AOF's buffer counts in its memory.
//
// Two things make a fault show in every run, and not by chance. The primary's active
// expiry is off, since it soon mends a copy that has kept a dead field. And the replica
// is paused until Check, so a TTL that is sent on as a duration always comes out late.
type Rig struct {
	model    *target.Target
	settings []string
	lacks    map[Kind]error
	timedOut bool // some kind is lacking for that reason

	primary, replica *target.Target
	restarted        *target.Target // loads the primary's files
	// inPlace is for a server that saves only as it exits: the primary itself is restarted.
	inPlace   bool
	expiryOff bool
	// spent says that the servers must be started anew.
	spent bool
	began time.Time
	drift *Difference
	lags  bool // the replica stands still when it is paused
}

// Start starts a rig, and tries each kind of copy. It fails only if ctx has ended:
// Lacks says what the server cannot do. The caller must Close it.
func Start(ctx context.Context, model *target.Target) (*Rig, error) {
	r, err := start(ctx, model)
	if err == nil && r.timedOut { // the machine may only have stalled
		r.Close()
		return start(ctx, model)
	}
	return r, err
}

func start(ctx context.Context, model *target.Target) (*Rig, error) {
	r := &Rig{model: model, lacks: map[Kind]error{}}
	for _, kind := range Kinds {
		r.lacks[kind] = Possible(model, kind)
	}
	if len(r.Kinds()) == 0 {
		return r, nil
	}
	r.chooseSettings(ctx)
	if err := r.tryCopies(ctx); err != nil {
		r.lack(err, r.Kinds()...)
	}
	if ctx.Err() != nil {
		r.Close()
		return nil, context.Cause(ctx)
	}
	return r, nil
}

// Possible returns why a target cannot have a kind of copy, as far as that shows without trying.
func Possible(t *target.Target, kind Kind) error {
	switch {
	case t.Embedded():
		return errors.New("the reference has no replicas, and saves nothing")
	case t.Identity.Cluster:
		return errors.New("copies are not checked in cluster mode")
	case kind == Replica:
		return t.Rules.Require(safety.HaveReplica, "a replica is to be started")
	default:
		return t.Rules.Require(safety.Reload, "the server is to be restarted")
	}
}

func (r *Rig) chooseSettings(ctx context.Context) {
	for _, setting := range rigSettings {
		if setting[0] == "maxmemory" && r.model.Program.StartsWithLimit() { // the server may not take a 0
			continue
		}
		if _, err := r.model.Settings.Get(ctx, setting[0]); err == nil {
			r.settings = append(r.settings, "--"+setting[0], setting[1])
		} else if setting[0] == "appendonly" {
			r.lack(fmt.Errorf("no AOF can be turned on (%w)", err), AOF, RewrittenAOF)
		}
	}
}

// tryCopies copies one key in each way. A copy that differs has been made all the same.
func (r *Rig) tryCopies(ctx context.Context) error {
	const lag = 50 * time.Millisecond
	if err := r.startServers(ctx); err != nil {
		return err
	}
	if err := r.Begin(ctx); err != nil {
		return err
	}
	r.tryPause(ctx)
	if err := call(ctx, r.primary, "SET", r.primary.Prefix()+"a", "v", "EX", "1000"); err != nil {
		return err
	}
	r.inPlace = call(ctx, r.primary, "SAVE") != nil
	if err := interrupt.Sleep(ctx, lag); err != nil {
		return err
	}
	differences, err := r.Check(ctx, Kinds...)
	for _, d := range differences {
		switch {
		case d.Broken:
			r.timedOut = r.timedOut || d.Hung
			r.lack(fmt.Errorf("%v cannot be had: %s", d.Copy, d.Copied), d.Copy)
		case d.Copy == RDB && r.inPlace:
			r.lack(errors.New("the server refuses SAVE, and does not keep its data over a restart"), RDB)
		case d.Copy == Replica && d.Copied == later:
			r.drift = &d
		}
	}
	return err
}

func (r *Rig) tryPause(ctx context.Context) {
	const longEnough = 30 * time.Millisecond
	if r.replica == nil {
		return
	}
	_ = r.replica.Program.Process().Resume()
	defer r.pauseReplica()
	if freeze, err := r.replica.Program.Freeze(ctx); err == nil {
		_ = interrupt.Sleep(ctx, longEnough) // the caller notices an interruption
		r.lags = freeze.Thaw(ctx)
	}
}

// Lags reports whether the replica gets its commands late. If not, a TTL that is sent on as a duration does not show.
func (r *Rig) Lags() bool { return r.lags }

func (r *Rig) lack(reason error, kinds ...Kind) {
	r.timedOut = r.timedOut || wire.IsTimeout(reason)
	for _, kind := range kinds {
		if r.lacks[kind] == nil {
			r.lacks[kind] = reason
		}
	}
}

// Lacks returns why a kind of copy is not checked, or nil.
func (r *Rig) Lacks(kind Kind) error { return r.lacks[kind] }

// Kinds returns those that are checked.
func (r *Rig) Kinds() []Kind {
	return slices.DeleteFunc(slices.Clone(Kinds), func(kind Kind) bool { return r.lacks[kind] != nil })
}

// Drift is not nil if the server sends TTLs to its replicas as durations, as Redis
// did up to 6.2. That would show in nearly every key, so Check allows for it.
func (r *Rig) Drift() *Difference { return r.drift }

// DriftCommands are those that showed the drift.
func (r *Rig) DriftCommands() []string { return []string{"SET " + r.drift.Key + " v EX 1000"} }

// Primary takes the commands. Begin may replace it.
func (r *Rig) Primary() *target.Target { return r.primary }

func (r *Rig) startServers(ctx context.Context) (err error) {
	r.Close()
	if r.primary, err = r.model.StartSibling(ctx, r.settings...); err != nil {
		return fmt.Errorf("a second server cannot be started: %w", err)
	}
	r.expiryOff = call(ctx, r.primary, "DEBUG", "SET-ACTIVE-EXPIRE", "0") == nil
	r.spent = false
	if !slices.Contains(r.Kinds(), Replica) {
		return nil
	}
	if r.replica, err = r.primary.StartReplica(ctx); err != nil {
		r.lack(fmt.Errorf("the server cannot replicate: %w", err), Replica)
		return context.Cause(ctx)
	}
	r.pauseReplica()
	return nil
}

// Begin empties the primary. After a crash or a hang it starts all servers anew.
func (r *Rig) Begin(ctx context.Context) error {
	r.began = time.Now()
	if !r.spent {
		r.spent = r.primary.Keys.Clear(ctx) != nil
	}
	if r.spent {
		return r.startServers(ctx)
	}
	return nil
}

// Hurry is for a caller that has lowered the primary's hz, which makes each rewrite slow.
func (r *Rig) Hurry(ctx context.Context) { _ = r.primary.Settings.Set(ctx, "hz", hurriedHz) }

// Spoil has the next Begin start anew, without waiting for a primary that hangs.
func (r *Rig) Spoil() { r.spent = true }

// Close stops the rig's servers.
func (r *Rig) Close() {
	for _, server := range []*target.Target{r.restarted, r.replica, r.primary} {
		if server != nil {
			_ = server.Close() // a spawned server has nothing to put back
		}
	}
	r.primary, r.replica, r.restarted, r.spent = nil, nil, nil, true
}

// call sends a command that has to work, on a connection of its own.
func call(ctx context.Context, t *target.Target, args ...string) error {
	c, err := t.Deployment.Dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	if _, err := c.Call(ctx, args...); err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	return nil
}
