package reference_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/evictbench/evictbench/reference"
)

func TestScriptsCannotReachOutside(t *testing.T) {
	for _, name := range []string{
		"os", "io", "dofile", "loadfile", "load", "loadstring", "require", "module", "package", "debug", "print", "getfenv", "setfenv", "channel",
	} {
		play(t, reference.Config{}, fmt.Sprintf(
			`EVAL "return %s" 0 => error ERR user_script:1: Script attempted to access nonexistent global variable '%[1]s'…`, name))
	}
}

func TestScriptsLeaveNoTrace(t *testing.T) {
	for _, attempt := range []string{
		"x = 1", "redis = nil", "redis.call = nil", "string.len = nil", "rawset(_G, 'x', 1)", "rawset(redis, 'call', 1)",
		"setmetatable(_G, nil)", "setmetatable('', {})", "setmetatable(1, {})", "getmetatable('').__index.len = nil",
		"('').__index.len = nil", "table.insert(_G, 1)", "coroutine.wrap(function() x = 1 end)()",
	} {
		play(t, reference.Config{}, fmt.Sprintf(`
			EVAL %q 0 => error ERR …
			EVAL "return {redis.call('PING'), ('ab'):len(), string.len('a'), #_G}" 0 => [PONG 2 1 0]`, attempt))
	}
}

func TestRunawayScriptsAreStopped(t *testing.T) {
	for _, script := range []string{
		"while true do end",
		"while true do pcall(function() while true do end end) end",
		"coroutine.wrap(function() while true do end end)()",
		"while true do redis.pcall('INCR', 'n') end",
		"local function f() return f() end f()",
		"return string.find(string.rep('a', 60), '.-.-.-.-b')",
	} {
		play(t, reference.Config{}, fmt.Sprintf(`
			CONFIG SET busy-reply-threshold 1
			EVAL %q 0 => error ERR Script stopped after busy-reply-threshold (1 ms)…
			CONFIG SET busy-reply-threshold 0
			EVAL "return 1" 0 => 1`, script))
	}
}

func TestScriptLimits(t *testing.T) {
	var numbers strings.Builder
	for n := range 10_001 {
		fmt.Fprintf(&numbers, "%d,", n)
	}
	play(t, reference.Config{}, `
		EVAL "local function f() return 1 + f() end return f()" 0 => error ERR …
		EVAL "return string.rep('x', 1e10)" 0 => error ERR user_script:1: string is over the limit…
		EVAL "local t = {} t[1] = t t[2] = t return t" 0 => error ERR script's reply nests deeper than 32…
		EVAL "local t = {} t[1] = t return cjson.encode(t)" 0 => error ERR user_script:1: Cannot serialise, excessive nesting…
		EVAL "return `+strings.Repeat(" ", 1<<20)+`" 0 => error ERR script is over the limit of 1 MiB
		EVAL "local t = {} for i = 1, 70000 do t[i] = i end return unpack(t)" 0 => error ERR stack overflow…
		EVAL "return `+strings.Repeat("{", 2000)+strings.Repeat("}", 2000)+`" 0 => error ERR Error compiling script (new function): script nests deeper than 1000
		EVAL "return {`+numbers.String()+`}" 0 => error ERR Error compiling script (new function): script has more than 10000 different…
		EVAL "local t, s = {}, ('x'):rep(2^20) for i = 1, 600 do t[i] = s end return table.concat(t)" 0 => error ERR user_script:1: string is over the limit…
		EVAL "return {ok='a\\r\\n+b'}" 0 => a  +b
		EVAL "return 1" 0 => 1`)
}

func TestOnlyLoadedScriptsStayCached(t *testing.T) {
	var others strings.Builder
	for i := range 500 {
		fmt.Fprintf(&others, "\nEVAL \"return -%d\" 0", i)
	}
	play(t, reference.Config{}, `
		SCRIPT LOAD "return 1" => "e0e1f9fabfc9d4800c877a703b823ac0578ff8db"
		EVAL "return 2" 0
		SCRIPT EXISTS 7f923f79fe76194c868d7e1d0820de36700eb649 => [1]`+others.String()+`
		EVALSHA 7f923f79fe76194c868d7e1d0820de36700eb649 0 => error NOSCRIPT…
		EVALSHA E0E1F9FABFC9D4800C877A703B823AC0578FF8DB 0 => 1`)
}

func TestAScriptsDatabaseAndProtocolAreItsOwn(t *testing.T) {
	play(t, reference.Config{}, `
		EVAL "redis.setresp(3) redis.call('SELECT', 1) return redis.call('SET', 'k', 'v')" 0 => OK
		EXISTS k => 0
		SUBSCRIBE c
		GET k => error ERR Can't execute 'get'…`)
}
