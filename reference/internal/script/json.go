package script

import (
	"encoding/json"
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const maxJSONDepth = 1000

// jsonLibrary is the part of cjson that scripts commonly use: encode, decode and null.
func jsonLibrary(l *lua.LState) *lua.LTable {
	null := l.NewUserData()
	library := l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{
		"encode": func(l *lua.LState) int {
			l.Push(lua.LString(appendJSON(l, nil, l.CheckAny(1), 0)))
			return 1
		},
		"decode": func(l *lua.LState) int {
			text := l.CheckString(1)
			if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
				l.RaiseError("%v", err)
			}
			l.Push(decodeJSON(l, json.NewDecoder(strings.NewReader(text)), null))
			return 1
		},
	})
	library.RawSetString("null", null)
	return library
}

// decodeJSON reads valid JSON token by token, so that an object's fields keep their order.
func decodeJSON(l *lua.LState, in *json.Decoder, null lua.LValue) lua.LValue {
	token, err := in.Token()
	if err != nil {
		l.RaiseError("%v", err)
	}
	switch token := token.(type) {
	case string:
		return lua.LString(token)
	case float64:
		return lua.LNumber(token)
	case bool:
		return lua.LBool(token)
	case json.Delim:
		table := l.CreateTable(0, 0)
		for in.More() {
			if first := decodeJSON(l, in, null); token == '[' {
				table.Append(first)
			} else {
				table.RawSet(first, decodeJSON(l, in, null))
			}
		}
		_, _ = in.Token()
		return table
	}
	return null
}

func appendJSON(l *lua.LState, dst []byte, value lua.LValue, depth int) []byte {
	switch v := value.(type) {
	case lua.LString:
		return appendJSONString(dst, string(v))
	case lua.LNumber:
		if math.IsInf(float64(v), 0) || math.IsNaN(float64(v)) {
			l.RaiseError("Cannot serialise number: must not be NaN or Inf")
		}
		return append(dst, formatNumber(v)...)
	case lua.LBool:
		return append(dst, v.String()...)
	case *lua.LNilType, *lua.LUserData:
		return append(dst, "null"...)
	case *lua.LTable:
		if depth == maxJSONDepth || l.Context() != nil && l.Context().Err() != nil {
			l.RaiseError("Cannot serialise, excessive nesting (%d)", depth+1)
		}
		return appendJSONTable(l, dst, v, depth+1)
	}
	l.RaiseError("Cannot serialise %s: type not supported", value.Type())
	return nil
}

// appendJSONTable writes an array if the keys are 1 to n, and otherwise an object.
func appendJSONTable(l *lua.LState, dst []byte, table *lua.LTable, depth int) []byte {
	keys := 0
	table.ForEach(func(_, _ lua.LValue) { keys++ })
	isArray := keys > 0 && keys == table.Len()
	brackets := "{}"
	if isArray {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for key, value := table.Next(lua.LNil); key != lua.LNil; key, value = table.Next(key) {
		if !isArray {
			dst = append(appendJSONString(dst, key.String()), ':')
		}
		dst = appendJSON(l, dst, value, depth)
		if keys--; keys > 0 {
			dst = append(dst, ',')
		}
	}
	return append(dst, brackets[1])
}

// appendJSONString passes bytes that are not UTF-8 through, as cjson does and
// encoding/json does not.
func appendJSONString(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for _, c := range []byte(text) {
		switch i := strings.IndexByte("\"\\/\b\f\n\r\t", c); {
		case i >= 0:
			dst = append(dst, '\\', `"\/bfnrt`[i])
		case c < ' ' || c == 0x7f:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
