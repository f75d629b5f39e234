package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/evictbench/evictbench/internal/driver/conform"
	"github.com/evictbench/evictbench/internal/panics"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/spec"
	"github.com/evictbench/evictbench/internal/target/wire"
	"github.com/evictbench/evictbench/results"
)

const targetHelp = `A TARGET is one of these, with an optional NAME= before it for its column:
  reference                  the embedded reference engine (the default)
  HOST:PORT                  a running server or cluster
  redis://[USER:PASSWORD@]HOST[:PORT][/DB]    also rediss://, valkey://, valkeys://
  redis+sentinel://HOST[:PORT][,HOST…]/MASTER
  unix://PATH
  "spawn:PROGRAM [ARGS]"     a throwaway server, started and stopped for the run
A password may also come from REDISCLI_AUTH, as for redis://USER@HOST, and
Sentinel's own from EVICTBENCH_SENTINEL_AUTH.`

// targetFlags say how to reach targets, and what may be done to them.
type targetFlags struct{ target.Options }

// addTargetFlags adds the flags that connect. A command adds those of
// addDedicated and addShared where they apply.
func addTargetFlags(cmd *cobra.Command) *targetFlags {
	f, flags := &targetFlags{target.Options{TLS: new(wire.TLSOptions)}}, cmd.Flags()
	flags.DurationVar(&f.Timeout, "timeout", target.DefaultTimeout, "how long to wait for a connection or a reply")
	flags.StringVar(&f.TLS.CAFile, "cacert", "", "for TLS, trust the certificates in this PEM `file`")
	flags.StringVar(&f.TLS.CertFile, "cert", "", "for mutual TLS, the client's certificate `file`")
	flags.StringVar(&f.TLS.KeyFile, "key", "", "for mutual TLS, the client's private key `file`")
	flags.StringVar(&f.TLS.ServerName, "sni", "", "for TLS, the server `name` to ask for and verify")
	flags.BoolVar(&f.TLS.Insecure, "insecure", false, "for TLS, do not verify the server's certificate")
	return f
}

func (f *targetFlags) addDedicated(cmd *cobra.Command) *targetFlags {
	cmd.Flags().BoolVar(&f.Dedicated, "dedicated", false, "allow changing settings; refused if the server holds any key, hides whether it does, or is a replica")
	return f
}

func (f *targetFlags) addShared(cmd *cobra.Command) *targetFlags {
	cmd.Flags().BoolVar(&f.Shared, "shared", false, "allow load on a server that holds other keys, which it may evict")
	return f
}

func (f *targetFlags) addKeyPrefix(cmd *cobra.Command) *targetFlags {
	cmd.Flags().Func("key-prefix", "start every key with this `text`, for an ACL user who may touch only some", func(text string) (err error) {
		f.Prefix, err = conform.KeyPrefix(text)
		return err
	})
	return f
}

// measureAll opens every target before anything is measured, calls measure, and
// always cleans up. With no arguments the target is the reference.
func (f *targetFlags) measureAll(ctx context.Context, args []string, measure func([]*target.Target) ([]results.Run, error)) (runs []results.Run, err error) {
	if f.Timeout <= 0 {
		return nil, usageErrorf("--timeout must be above 0")
	}
	if len(args) == 0 {
		args = []string{spec.Reference}
	}
	specs := make([]spec.Spec, len(args))
	for i, arg := range args {
		if specs[i], err = spec.Parse(arg); err != nil {
			return nil, err
		}
	}
	var targets []*target.Target
	defer func() {
		for _, t := range targets {
			err = joinErrors(err, t.CloseAfter(ctx))
		}
	}()
	defer panics.AsError(&err)
	uses := map[string]int{}
	for _, parsed := range specs {
		t, err := target.Open(ctx, parsed, f.Options)
		if err != nil {
			return nil, err
		}
		targets = append(targets, t)
		name := t.Name()
		uses[name]++
		if uses[name] > 1 {
			t.Rename(fmt.Sprintf("%s (%d)", name, uses[name]))
		}
	}
	return measure(targets)
}

// measureEach is measureAll for one run a target.
func (f *targetFlags) measureEach(ctx context.Context, args []string, measure func(*target.Target) (results.Run, error)) ([]results.Run, error) {
	return f.measureAll(ctx, args, func(targets []*target.Target) ([]results.Run, error) {
		return measureInTurn(ctx, targets, measure)
	})
}

func measureInTurn(ctx context.Context, targets []*target.Target, measure func(*target.Target) (results.Run, error)) ([]results.Run, error) {
	var log runLog
	for _, t := range targets {
		run, err := measureSafely(t, measure)
		log.add(ctx, t, run, err)
		if ctx.Err() != nil || exitCode(err) == exitUsage {
			break
		}
	}
	return log.runs, log.err
}

// measureSafely keeps a driver's panic from losing the runs before it.
func measureSafely(t *target.Target, measure func(*target.Target) (results.Run, error)) (run results.Run, err error) {
	defer panics.AsError(&err)
	return measure(t)
}

// allowEach asks of every target first, so that no refusal comes after a long test.
func allowEach(targets []*target.Target, allow func(*target.Target) error) error {
	for _, t := range targets {
		if err := allow(t); err != nil {
			return fmt.Errorf("%s: %w", t.Name(), err)
		}
	}
	return nil
}

// runLog collects runs, so that one target's failure loses nothing from the others.
type runLog struct {
	runs []results.Run
	err  error
}

// add takes what a driver returned. A run with no Kind was never begun.
func (l *runLog) add(ctx context.Context, t *target.Target, run results.Run, err error) {
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		run.Error = err.Error()
		l.err = joinErrors(l.err, fmt.Errorf("%s: %w", t.Name(), err))
	}
	if run.Kind != "" {
		l.runs = append(l.runs, run)
	}
}

// joinErrors is errors.Join on one line.
func joinErrors(first, second error) error {
	if first == nil || second == nil {
		return errors.Join(first, second)
	}
	return fmt.Errorf("%w; %w", first, second)
}
