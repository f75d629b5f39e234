// Package supply finds out how a server's memory limit and policy can be had, and whether that meets a case's demand.
package supply

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/printable"
	"github.com/evictbench/evictbench/internal/redis/memory"
	"github.com/evictbench/evictbench/internal/suite/judge"
	"github.com/evictbench/evictbench/internal/suite/verdict"
	"github.com/evictbench/evictbench/internal/target"
	"github.com/evictbench/evictbench/internal/target/process"
	"github.com/evictbench/evictbench/internal/target/safety"
	"github.com/evictbench/evictbench/reference/cache"
	"github.com/evictbench/evictbench/results"
)

// The names of the two settings, and of two policies.
const (
	LimitSetting  = "maxmemory"
	PolicySetting = "maxmemory-policy"
	NoEviction    = "noeviction"
	// OtherPolicy stands for a policy of the server's own.
	OtherPolicy = "other"
)

const (
	// AmpleRoom is more than an empty server takes, with all the cases of a batch.
	AmpleRoom = 32 << 20
	// NeighboursRoom is for the cases that run beside one, and for the clients' buffers.
	NeighboursRoom = 1 << 20
	// ChosenLimit is the limit to fill where the run can choose. It leaves room beside what an empty server takes.
	ChosenLimit = 16 << 20
	// MostFilled is the largest limit that is filled. The ballast must exceed it, in a string of at most 512 MiB.
	MostFilled = 500 << 20
)

// Demand is what a case needs of the server's memory. A check states it, and a
// transcript shows it in its config steps.
type Demand struct {
	// Limit says that the case takes the server to its limit.
	Limit bool
	// Policy is empty where any will do.
	Policy string
	// AnyEvicting lets a fixed policy that evicts stand in for Policy.
	AnyEvicting bool
	// ChangeOfPolicy says that the policy changes while the server holds keys.
	ChangeOfPolicy bool
	// Room is how much a check writes that must all fit.
	Room int64

	// ExactLimit says that a transcript's limit is not one that ballast can stand in for.
	ExactLimit bool
}

// Supply is how the cases get the limit and the policy that they demand. With the zero value, they set both.
type Supply struct {
	LimitBy, PolicyBy results.Means // empty for BySetting
	Limit             int64         // the fixed one, or that of a restart; 0 if there is none
	Policy            string        // the fixed one; empty if it is unknown
}

// Sets reports whether a setting is changed by CONFIG SET.
func (u Supply) Sets(name string) bool {
	switch strings.ToLower(name) {
	case LimitSetting:
		return u.LimitBy == ""
	case PolicySetting:
		return u.PolicyBy == ""
	}
	return true
}

// Find takes a placeholder or a flag at its word, since many servers accept a setting and ignore it.
func Find(ctx context.Context, t *target.Target, given Given, warnf func(format string, args ...any)) (u Supply, err error) {
	if given.Maxmemory > 0 || given.Policy != "" {
		if err := t.Rules.Require(safety.UseWholeServer, "--maxmemory and --policy have its memory filled"); err != nil {
			return u, err
		}
	}
	if given.Policy == OtherPolicy && t.Program.StartsWithPolicy() {
		return u, safety.Refusal("--policy other cannot fill {policy}: write the server's own policy in its command")
	}
	if !t.Rules.Can(safety.UseWholeServer) {
		return u, nil
	}
	if u.LimitBy, err = meansOf(ctx, t, LimitSetting, "0", t.Program.StartsWithLimit(), given.Maxmemory > 0); err != nil {
		return u, err
	}
	if u.PolicyBy, err = meansOf(ctx, t, PolicySetting, NoEviction, t.Program.StartsWithPolicy(), given.Policy != ""); err != nil {
		return u, err
	}
	shown, err := u.shownMemory(ctx, t)
	switch u.LimitBy {
	case results.ByRestart:
		u.Limit = t.Program.RoundLimit(cmp.Or(given.Maxmemory, ChosenLimit))
	case results.Fixed:
		u.Limit = cmp.Or(given.Maxmemory, shown.Maxmemory)
		if shown.Maxmemory > 0 && shown.Maxmemory != u.Limit {
			warnf("the server shows a limit of %s, and is held to --maxmemory %s", printable.Memory(shown.Maxmemory), printable.Memory(u.Limit))
		}
	}
	u.Policy = given.Policy
	if u.PolicyBy == results.Fixed {
		u.Policy = cmp.Or(given.Policy, shown.Policy)
		if shown.Policy != "" && shown.Policy != u.Policy && u.Policy != OtherPolicy {
			warnf("the server shows the policy %s, and is held to --policy %s", shown.Policy, u.Policy)
		}
	}
	return u, err
}

func meansOf(ctx context.Context, t *target.Target, name, standard string, placeholder, given bool) (results.Means, error) {
	switch {
	case placeholder:
		return results.ByRestart, nil
	case given:
		return results.Fixed, nil
	}
	_, err := t.Settings.Get(ctx, name)
	if err == nil {
		err = t.Settings.Set(ctx, name, standard)
	}
	if judge.IsRejection(err) {
		return results.Fixed, nil
	}
	return "", err
}

// shownMemory returns the limit and the policy that INFO shows, or else CONFIG GET.
func (u Supply) shownMemory(ctx context.Context, t *target.Target) (shown process.Startup, err error) {
	if u.LimitBy != results.Fixed && u.PolicyBy != results.Fixed {
		return shown, nil
	}
	info, err := t.Deployment.Info(ctx)
	if err != nil && !judge.IsRejection(err) {
		return shown, err
	}
	values := map[string]string{LimitSetting: info["maxmemory"], PolicySetting: info["maxmemory_policy"]}
	for name, value := range values {
		if value != "" {
			continue
		}
		if values[name], err = t.Settings.Get(ctx, name); err != nil && !judge.IsRejection(err) {
			return shown, err
		}
	}
	shown.Maxmemory, _ = memory.Parse(values[LimitSetting]) // what is no size is no limit
	shown.Policy = strings.ToLower(values[PolicySetting])
	if _, err := cache.ParsePolicy(shown.Policy); err != nil && shown.Policy != "" {
		shown.Policy = OtherPolicy
	}
	return shown, nil
}

// PolicyFor is the policy under which a case runs, if it names one.
func (u Supply) PolicyFor(d Demand) string {
	if d.AnyEvicting && u.Policy != "" && u.Policy != NoEviction {
		return u.Policy
	}
	return d.Policy
}

// CannotMeet returns the skip of a case whose demand cannot be met.
func (u Supply) CannotMeet(d Demand) error {
	filled := d.Limit && u.LimitBy != ""
	named := d.Policy != "" && u.PolicyBy != ""
	switch {
	case filled && u.Limit == 0:
		return verdict.Skipf("the server shows no memory limit, and none can be set: start it with one and give --maxmemory, or write {maxmemory} in its command")
	case filled && u.Limit > MostFilled:
		return verdict.Skipf("the server's limit is %s, and at most %s is filled", printable.Memory(u.Limit), printable.Memory(MostFilled))
	case named && u.PolicyBy == results.Fixed && u.Policy == "":
		return verdict.Skipf("the server shows no policy, and none can be set: give --policy, or write {policy} in its command")
	case named && u.Policy != "" && u.Policy != u.PolicyFor(d):
		return verdict.Skipf("it needs another policy, and the server's is fixed (%s)", u.Policy)
	case filled && d.ExactLimit:
		return verdict.Skipf("it needs CONFIG SET maxmemory, for which filling the server cannot stand in")
	case named && d.ChangeOfPolicy:
		return verdict.Skipf("it changes the policy of a running server")
	}
	return nil
}

// StartupFor is what a case needs the server to have been started with.
func (u Supply) StartupFor(d Demand) (startup process.Startup) {
	if u.LimitBy == results.ByRestart && d.Limit {
		startup.Maxmemory = u.Limit
	}
	if policy := cmp.Or(u.PolicyFor(d), u.Policy); u.PolicyBy == results.ByRestart && policy != NoEviction {
		startup.Policy = policy
	}
	return startup
}

// HowToStart returns the first line of a reproduction, for a case that depends on how the server was started.
func (u Supply) HowToStart(d Demand) []string {
	var with []string
	if d.Limit && u.LimitBy != "" {
		with = append(with, "maxmemory "+printable.Memory(u.Limit))
	}
	if d.Policy != "" && u.PolicyBy != "" {
		with = append(with, "the policy "+cmp.Or(u.PolicyFor(d), u.Policy))
	}
	if with == nil {
		return nil
	}
	return []string{"# start the server with " + strings.Join(with, " and ")}
}

// Settable leaves out the names and values that this server does not take by CONFIG SET.
func (u Supply) Settable(pairs []string) (kept []string) {
	for pair := range slices.Chunk(pairs, 2) {
		if u.Sets(pair[0]) {
			kept = append(kept, pair...)
		}
	}
	return kept
}

// HasFixedLimit reports whether there is a limit that cannot be lifted.
func (u Supply) HasFixedLimit() bool { return u.LimitBy == results.Fixed && u.Limit > 0 }

// IsTight reports whether that limit leaves little room.
func (u Supply) IsTight() bool { return u.HasFixedLimit() && u.Limit < AmpleRoom }
