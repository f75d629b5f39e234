package process

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/evictbench/evictbench/internal/target/safety"
)

// What a spawn: command may hold for a server that takes them only at its start.
const (
	limitPlaceholder  = "{maxmemory}"
	policyPlaceholder = "{policy}"
)

// limitUnits has the bytes in the unit of each placeholder that is for a server whose limit cannot be 0.
var limitUnits = map[string]int64{"{maxmemory:kb}": 1 << 10, "{maxmemory:mb}": 1 << 20}

var limitWithUnit = regexp.MustCompile(`\{maxmemory:[^}]*}`)

// asGoodAsNoLimit is 1 TiB, which in kb is still a 32-bit number.
const asGoodAsNoLimit = 1 << 40

// Startup is what stands for {maxmemory} and {policy}. The zero value is no limit, and noeviction.
type Startup struct {
	Maxmemory int64
	Policy    string
}

func (s Startup) replacements() []string {
	pairs := []string{limitPlaceholder, strconv.FormatInt(s.Maxmemory, 10), policyPlaceholder, cmp.Or(s.Policy, "noeviction")}
	for placeholder, unit := range limitUnits {
		pairs = append(pairs, placeholder, strconv.FormatInt(cmp.Or(s.Maxmemory, asGoodAsNoLimit)/unit, 10))
	}
	return pairs
}

func (g *Program) checkUnits() error {
	for _, placeholder := range limitWithUnit.FindAllString(strings.Join(g.Words, " "), -1) {
		if limitUnits[placeholder] == 0 {
			return safety.Refusef("there is no %s: write {maxmemory:mb} or {maxmemory:kb}, or %s for bytes", placeholder, limitPlaceholder)
		}
	}
	return nil
}

// RoundLimit returns the least limit of so many bytes or more that the command can be given.
func (g *Program) RoundLimit(bytes int64) int64 {
	for placeholder, unit := range limitUnits {
		if g.hasPlaceholder(placeholder) {
			bytes = (bytes + unit - 1) / unit * unit
		}
	}
	return bytes
}

// StartsWithLimit reports whether the command of a spawn: target has {maxmemory}, with a unit or without.
func (g *Program) StartsWithLimit() bool {
	return g.hasPlaceholder(limitPlaceholder) || g.LimitHasUnit()
}

// LimitHasUnit reports whether it has one with a unit, so that the server may take no limit in bytes.
func (g *Program) LimitHasUnit() bool { return g.hasPlaceholder("{maxmemory:") }

// StartsWithPolicy reports whether it has {policy}.
func (g *Program) StartsWithPolicy() bool { return g.hasPlaceholder(policyPlaceholder) }

// Startup returns what the server was last started with.
func (g *Program) Startup() Startup {
	if startup := g.startup.Load(); startup != nil {
		return *startup
	}
	return Startup{}
}

// RestartWith is RestartEmpty with other values, which hold for later restarts too, but not for a sibling.
func (g *Program) RestartWith(ctx context.Context, startup Startup) error {
	g.startup.Store(&startup)
	return g.RestartEmpty(ctx)
}
