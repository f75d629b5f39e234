package script

import (
	"fmt"
	"math"
	"math/bits"

	lua "github.com/yuin/gopher-lua"
)

// bitLibrary is the table named bit, which works on 32 bits.
func bitLibrary(l *lua.LState) *lua.LTable {
	return l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{
		"tobit":   unary(func(a uint32) uint32 { return a }),
		"bnot":    unary(func(a uint32) uint32 { return ^a }),
		"bswap":   unary(bits.ReverseBytes32),
		"band":    folding(func(a, b uint32) uint32 { return a & b }),
		"bor":     folding(func(a, b uint32) uint32 { return a | b }),
		"bxor":    folding(func(a, b uint32) uint32 { return a ^ b }),
		"lshift":  shifting(func(a uint32, by int) uint32 { return a << by }),
		"rshift":  shifting(func(a uint32, by int) uint32 { return a >> by }),
		"arshift": shifting(func(a uint32, by int) uint32 { return uint32(int32(a) >> by) }),
		"rol":     shifting(bits.RotateLeft32),
		"ror":     shifting(func(a uint32, by int) uint32 { return bits.RotateLeft32(a, -by) }),
		"tohex":   toHex,
	})
}

func checkBits(l *lua.LState, position int) uint32 {
	return uint32(truncate(math.RoundToEven(float64(l.CheckNumber(position)))))
}

func pushBits(l *lua.LState, n uint32) int {
	l.Push(lua.LNumber(int32(n)))
	return 1
}

func unary(op func(uint32) uint32) lua.LGFunction {
	return func(l *lua.LState) int { return pushBits(l, op(checkBits(l, 1))) }
}

func folding(op func(a, b uint32) uint32) lua.LGFunction {
	return func(l *lua.LState) int {
		result := checkBits(l, 1)
		for i := 2; i <= l.GetTop(); i++ {
			result = op(result, checkBits(l, i))
		}
		return pushBits(l, result)
	}
}

func shifting(op func(a uint32, by int) uint32) lua.LGFunction {
	return func(l *lua.LState) int { return pushBits(l, op(checkBits(l, 1), int(checkBits(l, 2)%32))) }
}

// toHex takes a negative number of digits to ask for capitals.
func toHex(l *lua.LState) int {
	digits, layout := min(max(l.OptInt(2, 8), -8), 8), "%08x"
	if digits < 0 {
		digits, layout = -digits, "%08X"
	}
	l.Push(lua.LString(fmt.Sprintf(layout, checkBits(l, 1))[8-digits:]))
	return 1
}
