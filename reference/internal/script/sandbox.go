package script

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"github.com/evictbench/evictbench/reference/internal/number"
)

const (
	maxCallDepth   = 1000
	maxStackValues = 1 << 16
)

// sandbox is a Lua state that serves script after script. Scripts see its
// globals and libraries through read-only views, so none leaves a trace.
type sandbox struct {
	state   *lua.LState
	globals *lua.LTable
	views   map[*lua.LTable]bool
	onError *lua.LFunction
	random  *rand.Rand
	stop    context.CancelFunc

	calling sync.Mutex // held during a command, so that abandon can wait for it
	call    func(args [][]byte, resp3 bool) []byte
	reply   replyReader

	resp3      bool // set by redis.setresp
	failedLine int
}

// keptGlobals leaves out whatever reaches files, modules or environments.
var keptGlobals = []string{
	"_VERSION", "assert", "error", "getmetatable", "ipairs", "next", "pairs", "rawequal", "rawget",
	"select", "type", "unpack", "xpcall", "coroutine", "math", "string", "table",
}

func newSandbox() *sandbox {
	l := lua.NewState(lua.Options{
		SkipOpenLibs: true, CallStackSize: maxCallDepth, MinimizeStackMemory: true,
		RegistrySize: 256, RegistryMaxSize: maxStackValues, RegistryGrowStep: 1024,
	})
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath, lua.OpenCoroutine} {
		l.Push(l.NewFunction(open))
		l.Call(0, 0)
	}
	b := &sandbox{state: l, globals: l.NewTable(), views: map[*lua.LTable]bool{}, random: rand.New(rand.NewPCG(0, 0))}
	b.onError = l.NewFunction(b.noteLine)
	b.mendLibraries()
	for _, name := range keptGlobals {
		b.globals.RawSetString(name, l.GetGlobal(name))
	}
	b.globals.RawSetString("redis", b.redisLibrary())
	b.globals.RawSetString("cjson", jsonLibrary(l))
	b.globals.RawSetString("bit", bitLibrary(l))
	b.seal()
	var ctx context.Context
	ctx, b.stop = context.WithCancel(context.Background())
	l.SetContext(ctx)
	return b
}

// abandon stops the script at its next instruction, and returns once it can
// run no more commands.
func (b *sandbox) abandon() {
	b.stop()
	b.calling.Lock()
	defer b.calling.Unlock()
}

// mendLibraries replaces the functions that would break the sandbox, or that
// in gopher-lua differ from Lua 5.1 in ways that scripts meet.
func (b *sandbox) mendLibraries() {
	l := b.state
	original := func(table lua.LValue, name string) lua.LGFunction {
		return l.GetField(table, name).(*lua.LFunction).GFunction
	}
	stringLibrary := l.GetGlobal("string").(*lua.LTable)
	l.SetFuncs(b.globals, map[string]lua.LGFunction{
		"rawset":       b.unlessView(original(l.G.Global, "rawset")),
		"setmetatable": b.unlessView(original(l.G.Global, "setmetatable")),
		"tonumber":     toNumber(original(l.G.Global, "tonumber")),
		"tostring":     toString(original(l.G.Global, "tostring")),
		"pcall":        protectedCall(original(l.G.Global, "pcall")),
		concatName:     concat,
	})
	l.SetFuncs(stringLibrary, map[string]lua.LGFunction{
		"rep":    boundedRep(original(stringLibrary, "rep")),
		"byte":   firstByte(original(stringLibrary, "byte")),
		"upper":  changeCase('a'),
		"lower":  changeCase('A'),
		"format": format,
	})
	tableLibrary := l.GetGlobal("table").(*lua.LTable)
	l.SetFuncs(tableLibrary, map[string]lua.LGFunction{"insert": b.unlessView(original(tableLibrary, "insert")), "concat": tableConcat})
	mathLibrary := l.SetFuncs(l.GetGlobal("math").(*lua.LTable), map[string]lua.LGFunction{"random": b.randomNumber, "randomseed": b.randomSeed})
	mathLibrary.RawSetString("huge", lua.LNumber(math.Inf(1)))

	// The string library is its own metatable, which would let scripts reach it.
	stringLibrary.RawSetString("__index", lua.LNil)
	l.SetMetatable(lua.LString(""), b.metatable(stringLibrary))
}

func (b *sandbox) seal() {
	l := b.state
	b.globals.ForEach(func(name, value lua.LValue) {
		if library, ok := value.(*lua.LTable); ok {
			b.globals.RawSet(name, b.view(library))
		}
	})
	b.globals.Metatable = l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{"__index": func(l *lua.LState) int {
		l.RaiseError("Script attempted to access nonexistent global variable '%s'", l.Get(2))
		return 0
	}})
	l.Env = b.view(b.globals)
	l.G.Global = l.Env
	b.globals.RawSetString("_G", l.Env)
}

func (b *sandbox) metatable(contents *lua.LTable) *lua.LTable {
	meta := b.state.SetFuncs(b.state.NewTable(), map[string]lua.LGFunction{"__newindex": refuseWrite})
	meta.RawSetString("__index", contents)
	meta.RawSetString("__metatable", lua.LFalse)
	return meta
}

func (b *sandbox) view(contents *lua.LTable) *lua.LTable {
	view := b.state.NewTable()
	view.Metatable, b.views[view] = b.metatable(contents), true
	return view
}

func refuseWrite(l *lua.LState) int {
	l.RaiseError("Attempt to modify a readonly table")
	return 0
}

// unlessView guards a function that writes to the table that it is given. That
// must be a table, since gopher-lua would set the metatable of a whole type.
func (b *sandbox) unlessView(write lua.LGFunction) lua.LGFunction {
	return func(l *lua.LState) int {
		if b.views[l.CheckTable(1)] {
			return refuseWrite(l)
		}
		return write(l)
	}
}

func toNumber(original lua.LGFunction) lua.LGFunction {
	return func(l *lua.LState) int {
		text, isString := l.Get(1).(lua.LString)
		if !isString || l.OptInt(2, 10) != 10 {
			return original(l)
		}
		trimmed := strings.TrimSpace(string(text))
		if f, ok := number.ParseBound(trimmed); ok && trimmed != "" {
			l.Push(lua.LNumber(f))
		} else {
			l.Push(lua.LNil)
		}
		return 1
	}
}

func toString(original lua.LGFunction) lua.LGFunction {
	return func(l *lua.LState) int {
		n, isNumber := l.Get(1).(lua.LNumber)
		if !isNumber {
			return original(l)
		}
		l.Push(lua.LString(formatNumber(n)))
		return 1
	}
}

// protectedCall is pcall, which on Redis returns a command's error as text.
func protectedCall(original lua.LGFunction) lua.LGFunction {
	return func(l *lua.LState) int {
		results := original(l)
		if raised, ok := l.Get(-1).(*lua.LTable); ok && results == 2 && l.Get(-2) == lua.LFalse {
			if text, ok := raised.RawGetString("err").(lua.LString); ok {
				l.Replace(-1, text)
			}
		}
		return results
	}
}

// randomNumber is math.random, from a sequence that is the same in every run.
func (b *sandbox) randomNumber(l *lua.LState) int {
	draw, low := b.random.Float64(), 1.0
	if l.GetTop() > 1 {
		low = float64(l.CheckInt(1))
	}
	if l.GetTop() > 0 {
		high := float64(l.CheckInt(l.GetTop()))
		if high < low {
			l.ArgError(l.GetTop(), "interval is empty")
		}
		draw = low + math.Floor(draw*(high-low+1))
	}
	l.Push(lua.LNumber(draw))
	return 1
}

func (b *sandbox) randomSeed(l *lua.LState) int {
	b.random = rand.New(rand.NewPCG(uint64(l.CheckInt64(1)), 0))
	return 0
}
