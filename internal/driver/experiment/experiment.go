// Package experiment tests the common advice on expiry and eviction.
//
// A study states its claims, each with a threshold, before it measures
// anything. It then measures the live target and, for what needs a virtual
// clock or a variant that no server has, the model: the reference's engine.
package experiment

import (
	"context"
	"sync"
	"time"

	"github.com/evictbench/evictbench/internal/interrupt"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/internal/workbench"
	"github.com/evictbench/evictbench/results"
)

// Study is one named experiment.
type Study struct {
	Name, Question string
	// Takes is about how long one target takes on a quiet machine.
	Takes time.Duration
	run   func(*lab)
}

// Studies returns every study, at its full size.
func Studies() []Study {
	const s = time.Second
	return []Study{
		{"lru-approximation", "How close does sampled LRU come to the real thing?", 55 * s, lruApproximation{keys: 6000, bands: 8, victims: 30_000, skewedFor: 12 * s}.run},
		{"lfu-counter", "How does the LFU counter rise and decay?", 60 * s, lfuCounter{keys: 5, awaitMinute: true}.run},
		{"scan-resistance", "Does a hot set survive a scan, and can it move?", 30 * s, scanResistance{phase: 6 * s, modelPhases: 50}.run},
		{"expiry-storm", "What happens when 300,000 keys expire at once?", 55 * s, expiryStorm{keys: 300_000, repeats: 3, jitter: 2 * s, idle: s / 2}.run},
		{"expiry-lag", "How long do expired keys stay in memory?", 35 * s, expiryLag{ttl: 3 * s, modelRate: 2000}.run},
		{"ttl-overhead", "How much memory does a TTL take?", 10 * s, ttlOverhead{keys: 56_000}.run},
		{"policy-advice", "Which policy suits which traffic?", 45 * s, policyAdvice{keys: 2000, pacedFor: 15 * s}.run},
		{"priority-eviction", "What does evicting by business priority win and lose?", 40 * s, priorityEviction{requests: 30_000, length: 12 * s}.run},
	}
}

// Config says what to run.
type Config struct {
	Study Study
	Seed  uint64
	// Progress, if set, is called with the share of the expected time that has passed.
	Progress func(share float64)
}

// Run runs a study on a dedicated target. With an error it returns what had
// been measured. A feature that the server lacks is no error: it leaves the
// claims that need it inconclusive.
func Run(ctx context.Context, t *target.Target, config Config) (results.Run, error) {
	if err := Allow(t); err != nil {
		return results.Run{}, err
	}
	run := results.NewRun(results.KindExperiment, t.Describe(), config.Seed)
	run.Experiment = &results.Experiment{Name: config.Study.Name, Metrics: map[string]float64{}, Claims: []results.Claim{}, Charts: []results.Chart{}}
	conn, err := t.Deployment.Dial(ctx)
	if err != nil {
		return run, err
	}
	defer conn.Close()
	if config.Progress != nil {
		defer reportProgress(ctx, config)()
	}

	l := &lab{Bench: workbench.Bench{Ctx: ctx, Target: t, Conn: conn}, seed: config.Seed, run: &run}
	config.Study.run(l)
	if l.Err == nil {
		return run, nil
	}
	if ctx.Err() != nil {
		l.Err = context.Cause(ctx)
	}
	for i, claim := range run.Experiment.Claims {
		if claim.Detail == "" {
			run.Experiment.Claims[i].Detail = l.Err.Error()
		}
	}
	if workbench.LacksFeature(l.Err) {
		l.run.Warnings.Addf("the server lacks something that the study needs: %v", l.Err)
		return run, nil
	}
	return run, l.Err
}

// Allow returns a target.Refusal if no study can run on t.
func Allow(t *target.Target) error {
	if t.Identity.Cluster {
		return safety.Refusal("a study measures one server's memory and clock, and this is a cluster: use a server outside cluster mode")
	}
	return t.Rules.Require(safety.UseWholeServer, "a study changes settings and fills the memory")
}

func reportProgress(ctx context.Context, config Config) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for start := time.Now(); interrupt.Sleep(ctx, time.Second) == nil; {
			config.Progress(min(float64(time.Since(start))/float64(config.Study.Takes), 1))
		}
	})
	return func() {
		cancel()
		reporter.Wait()
	}
}
