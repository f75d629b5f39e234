// Package target is the only code that connects to a server or starts one.
// It owns the safety rules: what a run may touch, and what is put back after it.
package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/target/keyspace"
	"github.com/evictbench/evictbench/internal/target/process"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/topology"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// DefaultTimeout is how long a connection or a reply may take.
const DefaultTimeout = 5 * time.Second

// Options are the permissions and connection settings of a run.
type Options struct {
	// Dedicated allows settings to be changed, on a server that holds no keys.
	Dedicated bool
	// Shared allows load on a server that holds other keys.
	Shared  bool
	Timeout time.Duration
	TLS     *wire.TLSOptions // may be nil
	// Prefix replaces the random key prefix, for processes that share one test.
	// It must not hold a glob character.
	Prefix string
	// KeepArguments passes on even those arguments of a spawn: target that reach
	// outside its folder and port, for tests that build a deployment from it.
	KeepArguments bool
	// Seed seeds the embedded reference engine.
	Seed uint64

	slowdown *atomic.Int64 // multiplies Timeout: see AllowForStarvation
	ways     *wire.Ways    // shared with its siblings
}

// Target is a server that has answered, and the parts that work on it. It is safe for concurrent use.
type Target struct {
	Identity   *topology.Identity
	Rules      *safety.Rules
	Deployment *topology.Deployment
	Proxy      *wire.Proxy
	Program    *process.Program
	Settings   *Settings
	Keys       *keyspace.Own
	OtherKeys  keyspace.Others

	spec      spec.Spec
	options   Options
	dialer    *wire.Dialer
	pool      wire.Pool
	stop      func() // ends a server that Open started
	abandoned atomic.Bool
	leaveKeys atomic.Bool
}

// Open starts the server if the target asks for that, makes sure that it speaks
// RESP, and applies the safety rules. The caller must Close the Target.
func Open(ctx context.Context, s spec.Spec, options Options) (*Target, error) {
	return open(ctx, s, options, nil)
}

// open also takes settings for a spawned server.
func open(ctx context.Context, s spec.Spec, options Options, settings []string) (*Target, error) {
	t := &Target{spec: s, options: options, Proxy: new(wire.Proxy), stop: func() {}}
	t.options.Prefix, t.options.Timeout = cmp.Or(options.Prefix, randomPrefix()), cmp.Or(options.Timeout, DefaultTimeout)
	t.options.slowdown = cmp.Or(options.slowdown, new(atomic.Int64))
	t.options.ways = cmp.Or(options.ways, new(wire.Ways))
	t.Rules = &safety.Rules{Shared: options.Shared, Disposable: s.Owned()}
	t.dialer = &wire.Dialer{Network: cmp.Or(s.Network, "tcp"), Timeout: t.Timeout, Login: s.Login, DB: s.DB, Proxy: t.Proxy, Ways: t.Ways(), Warden: warden{t}}
	t.Program = &process.Program{
		Words: s.Program, Settings: settings, KeepArguments: options.KeepArguments, Dialer: t.dialer, Rules: t.Rules,
		OnRestart: func() {
			t.pool.Reset()
			t.Settings.forget()
		},
	}
	err := t.reach(ctx)
	if err == nil {
		t.Identity, t.Settings = &t.Deployment.Identity, &Settings{deployment: t.Deployment, rules: t.Rules}
		t.Keys = &keyspace.Own{Prefix: t.Prefix(), DB: s.DB, Deployment: t.Deployment, Proxy: t.Proxy, Rules: t.Rules, SaidDedicated: options.Dedicated || s.Owned()}
		t.OtherKeys = keyspace.Others{Own: t.Keys, PrefixGiven: options.Prefix != ""}
		err = t.settleRules(ctx)
	}
	if err != nil {
		t.release()
		return nil, fmt.Errorf("%s: %w", cmp.Or(s.Name, s.String()), err)
	}
	return t, nil
}

// reach starts or finds the server, and logs in.
func (t *Target) reach(ctx context.Context) (err error) {
	switch {
	case t.spec.Embedded:
		err = t.embed()
	case t.spec.Program != nil:
		t.stop = t.Program.Close
		err = t.Program.Spawn(ctx)
	default:
		if t.dialer.NamedAddr = t.spec.Addrs[0]; t.spec.TLS {
			t.dialer.TLS, err = interrupt.Read(ctx, cmp.Or(t.options.TLS, new(wire.TLSOptions)).Config)
		}
	}
	if err == nil {
		t.Deployment, err = topology.Discover(ctx, t.spec, t.dialer, &t.pool)
	}
	return err
}

// randomPrefix is 8 bytes long, because its length adds to every key's memory.
func randomPrefix() string {
	const symbols = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	prefix := []byte("eb_____:")
	for i := 2; i < len(prefix)-1; i++ {
		prefix[i] = symbols[rand.IntN(len(symbols))]
	}
	return string(prefix)
}

// Close puts the settings back and deletes the run's keys, or stops a server
// that Open started.
func (t *Target) Close() error { return t.CloseAfter(context.Background()) }

// CloseAfter is Close for a run that may be interrupted, before or meanwhile. That
// never keeps a setting from being put back, but it ends a fruitless search for keys.
func (t *Target) CloseAfter(run context.Context) error {
	defer t.release()
	if t.Rules.Disposable || t.abandoned.Load() && !t.Deployment.FailsOver() {
		return nil
	}
	ctx := context.Background()
	t.pool.Reset() // an interruption may have left a connection in mid-reply
	t.pool.Spares.HandOver()
	if t.LeavesKeys() {
		return t.Settings.Restore(ctx)
	}
	if t.abandoned.Load() {
		_ = t.Keys.Delete(ctx, run) // from its successor; the run has said that they may be left
		return nil
	}
	err := t.Settings.Restore(ctx)
	if deleteErr := t.Keys.Delete(ctx, run); deleteErr != nil {
		err = errors.Join(err, fmt.Errorf("keys under %s may be left: %w", t.Prefix(), deleteErr))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.Name(), err)
	}
	return nil
}

// Abandon is for a server that has died or hangs. Close then cleans up only where another takes over.
func (t *Target) Abandon() { t.abandoned.Store(true) }

// LeaveKeys keeps Close from deleting the run's keys.
func (t *Target) LeaveKeys() { t.leaveKeys.Store(true) }

// LeavesKeys reports whether the run's keys will outlast Close. None do on a server that Open started.
func (t *Target) LeavesKeys() bool { return t.leaveKeys.Load() && !t.spec.Owned() }

// Spec is the target as it was given.
func (t *Target) Spec() spec.Spec { return t.spec }

func (t *Target) release() {
	t.pool.Reset()
	t.pool.Spares.Close()
	t.stop()
	t.stop = func() {}
}

// Name is the heading of the target's column.
func (t *Target) Name() string {
	switch {
	case t.spec.Name != "":
		return t.spec.Name
	case t.spec.Program != nil && t.Identity.Version != "":
		return t.Identity.Server + "-" + t.Identity.Version
	case t.spec.Owned() || t.spec.Network == "unix":
		return t.spec.String()
	default:
		return cmp.Or(t.spec.MasterName, t.dialer.NamedAddr)
	}
}

// Rename sets the heading of the target's column, before any run.
func (t *Target) Rename(name string) { t.spec.Name = name }

// Describe returns the target as a result file records it.
func (t *Target) Describe() results.Target {
	return results.Target{Name: t.Name(), Server: t.Identity.Server, Version: t.Identity.Version, Address: t.spec.String()}
}

// Prefix starts the name of every key that the run may touch.
func (t *Target) Prefix() string { return t.options.Prefix }

// Ways are what the server has shown of how it differs on the wire.
func (t *Target) Ways() *wire.Ways { return t.options.ways }

// Embedded reports whether the server runs inside this process.
func (t *Target) Embedded() bool { return t.spec.Embedded }

// DB is the database that new connections select.
func (t *Target) DB() int { return t.spec.DB }

// OtherDB is the database for what needs a second one. The server may not have it.
func (t *Target) OtherDB() int {
	if t.DB() == 0 {
		return 1
	}
	return 0
}

// Timeout is how long a connection or a reply may take.
func (t *Target) Timeout() time.Duration {
	return t.options.Timeout * time.Duration(max(t.options.slowdown.Load(), 1))
}

// Addr is the server's address, or the first Sentinel's.
func (t *Target) Addr() string { return t.dialer.NamedAddr }

// Encrypted reports whether connections use TLS.
func (t *Target) Encrypted() bool { return t.spec.TLS }
