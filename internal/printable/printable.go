// Package printable keeps users' and servers' text from acting on a terminal.
package printable

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Line returns s on one line, with control characters, direction overrides
// and invalid UTF-8 spelt as escapes.
func Line(s string) string {
	var line strings.Builder
	for s != "" {
		r, width := utf8.DecodeRuneInString(s)
		if strconv.IsGraphic(r) && r != utf8.RuneError {
			line.WriteString(s[:width])
		} else {
			line.WriteString(strings.Trim(strconv.Quote(s[:width]), `"`))
		}
		s = s[width:]
	}
	return line.String()
}
