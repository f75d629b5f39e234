package captured

import (
	"slices"
	"strings"

	"github.com/evictbench/evictbench/internal/redis/commands"
)

// harmless are the commands that touch no key, of those that the table of commands does not show to be so.
var harmless = strings.Fields(`ACL ASKING COMMANDLOG DBSIZE FUNCTION KEYS LASTSAVE LATENCY LOLWUT MEMORY MODULE
	PSYNC RANDOMKEY REPLCONF SCAN SENTINEL SLOWLOG WATCH`)

// Harmless reports whether a command itself changes no key and counts as no hit or miss.
// What a script does is shown in lines of its own.
func Harmless(name string) bool {
	c := commands.Lookup(name)
	if slices.Contains(harmless, name) || c != nil && c.Is(commands.Script|commands.Channels) {
		return true
	}
	return c != nil && !c.Is(commands.Reads|commands.Writes) && c.Keys == commands.Layout{}
}

// Invalid follows the name of a command that the server refused.
const Invalid = " (invalid)"

// AcrossSample follows the name of a command of which only some keys are in a sample.
const AcrossSample = " (across the sample)"
