package own

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/evictbench/evictbench/internal/redis/resp"
	"github.com/evictbench/evictbench/internal/suite/casefile"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/plan"
	"github.com/evictbench/evictbench/internal/suite/stage"
	"github.com/evictbench/evictbench/internal/suite/supply"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/process"
	"github.com/evictbench/evictbench/internal/target/wire"
)

// ownSettings follow the standard ones on each such server, where it has them.
var ownSettings = []string{
	"enable-debug-command", "yes",
	"hz", "100", // how often it looks whether a sync or a rewrite has ended
	"appendonly", "no",
	"appendfsync", "no", // so that it never puts off a write to the AOF
	"repl-diskless-sync", "no",
	"repl-diskless-load", "on-empty-db", // Valkey looks only once a second whether a download to disk has ended
	"replica-read-only", "yes",
}

// starter starts servers like the target.
type starter struct {
	target   *target.Target
	defaults []string // names and values in turn
	has      map[string]bool
	// cannotReplicate returns the skip of every case with a replica, or nil.
	cannotReplicate func() error
}

// newStarter asks the target all that it needs to, since a case may crash that later.
func newStarter(ctx context.Context, t *target.Target, plans []*plan.Plan) (*starter, error) {
	o := &starter{target: t, has: map[string]bool{}}
	defaults := slices.Concat(stage.StandardSettings, ownSettings)
	wanted := slices.Concat(defaults, []string{"cluster-enabled", "", "cluster-port", "", "replicaof", ""})
	for _, p := range plans {
		wanted = append(wanted, p.StartSettings()...)
	}
	for pair := range slices.Chunk(wanted, 2) {
		if _, asked := o.has[pair[0]]; asked {
			continue
		}
		_, err := t.Settings.Get(ctx, pair[0])
		if err != nil && !judge.IsRejection(err) {
			return nil, err
		}
		o.has[pair[0]] = err == nil
	}
	for pair := range slices.Chunk(defaults, 2) {
		// A placeholder stands for no limit already, on a server that may not take a 0.
		if o.has[pair[0]] && (pair[0] != supply.LimitSetting || !t.Program.StartsWithLimit()) {
			o.defaults = append(o.defaults, pair...)
		}
	}
	o.cannotReplicate = sync.OnceValue(func() error {
		err := o.tryReplica(ctx)
		if wire.IsTimeout(err) {
			err = o.tryReplica(ctx)
		}
		if err != nil {
			return verdict.Skipf("%v", err)
		}
		return nil
	})
	return o, nil
}

// tryReplica tells a server that cannot replicate at all from one that fails to in some case.
func (o *starter) tryReplica(ctx context.Context) error {
	primary, err := o.target.StartSibling(ctx, asOptions(o.defaults)...)
	if err != nil {
		return fmt.Errorf("a second server cannot be started: %w", err)
	}
	defer primary.Close()
	replica, err := primary.StartReplica(ctx)
	if err != nil {
		return fmt.Errorf("the server cannot replicate: %w", err)
	}
	return replica.Close()
}

// lacks returns the skip of a case that needs what the server does not have.
func (o *starter) lacks(p *plan.Plan) error {
	if p.HasCluster() && !o.has["cluster-enabled"] {
		return verdict.Skipf("the server cannot form a cluster: it has no setting cluster-enabled")
	}
	for pair := range slices.Chunk(p.StartSettings(), 2) {
		if !o.has[pair[0]] {
			return verdict.Skipf("the server does not show the setting %s", pair[0])
		}
		if _, inBytes := resp.ParseInt(pair[1]); inBytes && pair[0] == supply.LimitSetting && o.target.Program.LimitHasUnit() {
			return verdict.Skipf("it starts a server with a limit in bytes, and this one takes a unit")
		}
	}
	if p.Has(casefile.Attach) {
		return o.cannotReplicate()
	}
	return nil
}

func asOptions(pairs []string) (options []string) {
	for pair := range slices.Chunk(pairs, 2) {
		options = append(options, "--"+pair[0], pair[1])
	}
	return options
}

// start starts a server, and returns the options that a person needs to do the same.
func (o *starter) start(ctx context.Context, on *server) (t *target.Target, shown []string, err error) {
	// A node without cluster-port listens 10,000 above its port, which may be too high or taken.
	const triesOfANode = 20
	for range triesOfANode {
		own := slices.Clone(on.Settings)
		if on.Node {
			own = append(own, "cluster-enabled", "yes")
		}
		if on.Node && o.has["cluster-port"] {
			if on.busPort, err = process.FreePort(); err != nil {
				return nil, nil, err
			}
			own = append(own, "cluster-port", on.busPort)
		}
		for pair := range slices.Chunk(ownSettings, 2) {
			if o.has[pair[0]] && !slices.Contains(own, pair[0]) {
				own = append(own, pair...)
			}
		}
		t, err = o.target.StartSibling(ctx, asOptions(slices.Concat(o.defaults, own))...)
		shown = asOptions(own)
		if err == nil || !on.Node || !strings.Contains(strings.ToLower(err.Error()), "port") {
			break
		}
	}
	return t, shown, err
}
