package printable

import (
	"strconv"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Count writes a number with commas between its thousands.
func Count[N int | int64](n N) string { return message.NewPrinter(language.English).Sprint(n) }

// Memory writes a size as redis.conf takes it, without rounding.
func Memory(bytes int64) string {
	unit := ""
	for _, larger := range []string{"kb", "mb", "gb"} {
		if bytes == 0 || bytes%1024 != 0 {
			break
		}
		bytes, unit = bytes/1024, larger
	}
	return strconv.FormatInt(bytes, 10) + unit
}
