// Package conformance checks, from a Go test, that a Redis-protocol server
// expires and evicts keys as Redis does. It runs the same cases as
// `bench conform`.
package conformance

import (
	"cmp"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/evictbench/evictbench/internal/driver/conform"
	"github.com/evictbench/evictbench/internal/lists"
	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

// Options are the flags of `bench conform`. The test's own output stands for --format and --list.
// The zero value runs every built-in case that is safe on a server that holds other keys.
type Options struct {
	// Dedicated allows settings to be changed, which the eviction cases need. It
	// is refused if the server holds any key. The settings are put back.
	Dedicated bool
	// Shared allows a run on a server with other keys that is so near its memory limit that they may be evicted.
	Shared bool
	// KeyPrefix starts every key, for an ACL user who may touch only some.
	KeyPrefix string
	// Profile is the version whose rules are required, such as "7.0" or
	// "valkey-9.1". By default it is the one that the server claims.
	Profile string
	// Maxmemory and Policy, such as "16mb" and "allkeys-lru", are those of a server on which
	// they cannot be set and whose INFO does not show them. "other" is a policy of its own.
	Maxmemory, Policy string
	// Strict requires the exact wording of errors.
	Strict bool
	// Run and Skip choose cases by regular expressions on their ids.
	Run, Skip []string
	// Cases are folders or files of cases, run in place of the built-in ones
	// unless WithBuiltin is set.
	Cases       []string
	WithBuiltin bool
	// KnownFailures is a file of cases that may fail. A stale entry fails the test.
	KnownFailures string
	// WriteKnownFailures writes or updates such a file from this run, which is then judged by it.
	WriteKnownFailures string
	// Out is where to write the result file, from which `bench report` makes every format.
	Out string
	// FailOnSkip fails a skipped case that the profile requires.
	FailOnSkip bool
	// FailFast starts no further case once one has failed.
	FailFast bool
	// Seed chooses the shuffles of the statistical checks. The default is 1.
	Seed uint64
	// Timeout is how long a connection or a reply may take. The default is 5 s.
	Timeout time.Duration
	// CACert, Cert and Key are PEM files for TLS. SNI is the server's name, and Insecure leaves its certificate unverified.
	CACert, Cert, Key, SNI string
	Insecure               bool
}

// Run checks a server, and reports each case as a subtest named by its id. The
// server is a target as `bench` takes it, such as "127.0.0.1:7000",
// "redis://user:password@host" or "spawn:./my-server --port {port}".
//
// Failures come last, and are explained once for each cause, the gravest first.
// A case that could not tell fails its subtest, as it fails the command.
func Run(t *testing.T, server string, options Options) {
	t.Helper()
	run, err := check(t, server, options)
	for _, warning := range run.Warnings {
		t.Log("warning:", warning)
	}
	if run.Conform != nil {
		for _, c := range run.Conform.Cases {
			if c.Verdict != results.VerdictFail {
				t.Run(c.ID, func(t *testing.T) { report(t, c, options.FailOnSkip) })
			}
		}
		reportCauses(t, run.Conform)
		for _, stale := range run.Conform.Stale {
			t.Errorf("stale known failure %s: %s", stale.Entry, stale.Reason)
		}
	}
	if run.Conform != nil && options.Out != "" {
		err = errors.Join(err, results.WriteFile(options.Out, []results.Run{run}))
	}
	if err != nil {
		t.Fatal(err)
	}
}

// reportCauses explains each cause in the first of its cases that go test -run lets through.
// The others get a subtest only with -v, since a server may fail a thousand.
func reportCauses(t *testing.T, run *results.Conform) {
	t.Helper()
	const named = 6
	_, byID := lists.Partition(run.Cases, func(c results.Case) string { return c.ID })
	for i, cause := range run.Causes {
		explained := false
		for _, id := range cause.Cases {
			if explained && !testing.Verbose() {
				break
			}
			t.Run(id, func(t *testing.T) {
				if c := byID[id][0]; explained {
					t.Errorf("cause %d: %s", i+1, printable.Line(results.Summary(c)))
				} else {
					explained = true
					t.Errorf("cause %d of %d (%s): %s\ncases:    %s\n%s", i+1, len(run.Causes), cause.Gravity, printable.Line(cause.Summary), lists.Brief(cause.Cases, named), c.Explain())
				}
			})
		}
	}
}

func check(t *testing.T, server string, o Options) (results.Run, error) {
	t.Helper()
	config, err := conform.Options{
		Paths: o.Cases, WithBuiltin: o.WithBuiltin, Run: o.Run, Skip: o.Skip, Profile: o.Profile,
		KnownFailures: o.KnownFailures, Strict: o.Strict, FailOnSkip: o.FailOnSkip, Seed: cmp.Or(o.Seed, 1),
		WriteKnownFailures: o.WriteKnownFailures, FailFast: o.FailFast, Maxmemory: o.Maxmemory, Policy: o.Policy,
	}.Config()
	if err != nil {
		return results.Run{}, err
	}
	parsed, err := spec.Parse(server)
	if err != nil {
		return results.Run{}, err
	}
	prefix, err := conform.KeyPrefix(o.KeyPrefix)
	if err != nil {
		return results.Run{}, err
	}
	opened, err := target.Open(t.Context(), parsed, target.Options{
		Dedicated: o.Dedicated, Shared: o.Shared, Prefix: prefix, Timeout: o.Timeout,
		TLS: &wire.TLSOptions{CAFile: o.CACert, CertFile: o.Cert, KeyFile: o.Key, ServerName: o.SNI, Insecure: o.Insecure},
	})
	if err != nil {
		return results.Run{}, err
	}
	var run results.Run
	if o.WriteKnownFailures == "" {
		run, err = conform.Run(t.Context(), opened, config)
	} else {
		linked, _ := filepath.EvalSymlinks(o.WriteKnownFailures) // empty for a new file
		run, err = conform.RunAndRecord(t.Context(), opened, config, cmp.Or(linked, o.WriteKnownFailures))
	}
	return run, errors.Join(err, opened.Close())
}

func report(t *testing.T, c results.Case, failOnSkip bool) {
	t.Helper()
	switch {
	case c.Verdict == results.VerdictPass:
		if c.Variant != "" {
			t.Log("the server went as", c.Variant)
		}
	case c.Verdict == results.VerdictKnownFailure:
		t.Skip("known failure:", c.Reason)
	case c.Verdict == results.VerdictInconclusive, failOnSkip && !c.BeyondProfile && !c.Waived:
		t.Errorf("%s: %s", c.Verdict, c.Explain())
	default:
		t.Skip(c.Explain())
	}
}
